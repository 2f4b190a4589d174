import csv
import gzip
import json
import lzma
import os
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relis_gym import RelisError, read_corpus
from relis_gym.data import lines
from relis_gym.data.corpus import scan_corpus
from relis_gym.support.limits import Limit
from tests.helpers import STORY, read_rows, write_rows

ROW = {
    "id": "café",
    "documents": [STORY[0], f'{STORY[1]}\n\n{STORY[2]} It\'s "good".'],
    "references": ["The café is back."],
    "query": "cost, in €",
    "known": ["The café is shut."],
    "budget": 25,
}
LINE = f"{json.dumps(ROW, ensure_ascii=False)}\n"


def as_row(cluster):
    return {
        "id": cluster.id,
        "documents": [document.text for document in cluster.documents],
        "references": list(cluster.references),
        "query": cluster.query,
        "known": [document.text for document in cluster.known],
        "budget": cluster.budget,
    }


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows([rows[0], *(row.values() for row in rows)])
    return path


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
@pytest.mark.parametrize(
    ("encoding", "end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")],
)
def test_json_lines_however_they_are_saved(tmp_path, pack, encoding, end):
    (tmp_path / "c.jsonl.gz").write_bytes(pack(f"\n{LINE}\n".replace("\n", end).encode(encoding)))
    assert list(map(as_row, read_corpus(tmp_path / "c.jsonl.gz"))) == [ROW]


def test_a_damaged_line_spoils_only_its_own_row(tmp_path):
    lines = [LINE.replace('"café"', f'"{n}"').encode() for n in range(3)]
    (tmp_path / "c").write_bytes(lines[0] + lines[1].replace(b"refit", b're"\xfffit') + lines[2])
    assert [bool(entry.problem) for entry in scan_corpus(tmp_path / "c")] == [False, True, False]


@pytest.mark.parametrize("pack", [gzip.compress, lzma.compress])
def test_an_archive_that_is_damaged_or_unpacks_too_far_is_named(tmp_path, pack, monkeypatch):
    monkeypatch.setattr(lines, "FILE_SIZE", Limit("file size", 10_000, "bytes"))
    for data, cause in (
        (pack(LINE.encode())[:-9], "cut short"),
        (pack(b"x" * 20_000), "line 1 of .* size limit"),
        (pack(b"\n" * 20_000), "size limit"),
        (pack("x".encode("utf-16-le") * 20_000), "size limit"),
    ):
        (tmp_path / "c").write_bytes(data)
        with pytest.raises(RelisError, match=cause):
            read_corpus(tmp_path / "c")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        *(({"budget": bad}, '"budget" on line 2') for bad in (0, -5, 1.5, True, "many", [], 10**6)),
        ({"query": " "}, "line 2: the query is empty"),
        ({"query": 7}, "query must be a string"),
        ({"known": [1]}, '"known" on line 2 must be a list'),
        ({"documents": "One."}, '"documents" on line 2 must be a list'),
        ({"id": None}, 'line 2 has no "id"'),
        ({"id": "café"}, "used twice"),
    ],
)
def test_a_bad_row_names_its_cause(tmp_path, change, cause):
    with pytest.raises(RelisError, match=cause):
        read_corpus(write_rows(tmp_path / "c", [ROW, ROW | {"id": "b"} | change]))


@pytest.mark.parametrize(("write", "name"), [(write_rows, "c.json"), (write_csv, "c.csv")])
def test_exports_of_multi_news_and_cnn_daily_mail(tmp_path, write, name):
    multi_news = {"document": f"{STORY[0]} \n \n ||||| {STORY[1]} |||||", "summary": "– Back."}
    first, second = read_corpus(write(tmp_path / name, [multi_news] * 2))
    assert (first.id, second.id, second.references) == ("1", "2", ("– Back.",))
    assert as_row(first)["documents"] == STORY[:2]
    cnn = {"article": STORY[0], "highlights": "Café back .\nRefit done .", "id": "0a1"}
    (cluster,) = read_corpus(write(tmp_path / name, [cnn]))
    assert (cluster.id, cluster.references) == ("0a1", (cnn["highlights"],))


@pytest.mark.parametrize("as_cell", [json.dumps, str, lambda texts: str(np.array(texts))])
@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")]
)
def test_csv_holds_all_that_json_does(tmp_path, as_cell, encoding, delimiter):
    row = {name: as_cell(cell) if isinstance(cell, list) else cell for name, cell in ROW.items()}
    bare = dict.fromkeys(row, "") | {"id": "bare", "documents": STORY[0]}
    full, plain = read_corpus(
        write_csv(tmp_path / "c.csv", [row, bare], encoding, delimiter=delimiter)
    )
    assert as_row(full) == ROW
    assert (plain.query, plain.budget, plain.known, plain.references) == (None, None, (), ())


@pytest.mark.parametrize(("write", "name"), [(write_rows, "c.jsonl"), (write_csv, "c.csv")])
def test_columns_can_be_named(tmp_path, relis, write, name):
    path = write(tmp_path / name, [{"url": "u", "Body": STORY[0], "gist": "The café reopened."}])
    with pytest.raises(RelisError, match=r"'Body', 'gist'.*--columns"):
        read_corpus(path)
    with pytest.raises(RelisError, match="no column 'question'"):
        read_corpus(path, columns={"documents": "body", "query": "question"})
    columns = "--columns", "id=url,documents=body", "--columns", "references=gist"
    relis("batch", path, "--out", tmp_path / "out", *columns)
    assert read_rows(tmp_path / "out")[0]["id"] == "u"
    assert "ROUGE-1  100.00" in relis("evaluate", tmp_path / "out", path, *columns).out
    assert relis("evaluate", path, path, "--columns", "text=body").failed_with("the roles are")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("c.json", json.dumps([ROW]), "not JSON Lines"),
        ("c.json", json.dumps(ROW, indent=2), "not JSON Lines"),
        ("c.parquet", "PAR1\0", "Parquet"),
        ("c.csv", 'id,text\n1,"Never closed.\n2,Lost.\n', "row 2 of .* not valid CSV"),
        ("c.csv", "id,text\n1,Bread, milk.\n", "more cells than the header"),
        ("c.csv", "body,kind\nLost.,article\nFound.,note\n", "its columns are 'body'"),
        ("c.csv", "text,budget\nOne or a thousand.,1.000\n", "not '1.000'"),
        ("c.csv", "id,text\n", "no clusters"),
    ],
)
def test_a_file_that_is_no_corpus_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(RelisError, match=cause):
        read_corpus(tmp_path / name)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_in_a_cluster_folder_is_left_out(tmp_path):
    (tmp_path / "mill").mkdir()
    (tmp_path / "mill" / "a.txt").write_text(STORY[0])
    for name in ("pipe.txt", "reference.txt"):
        os.mkfifo(tmp_path / "mill" / name)
    (entry,) = scan_corpus(tmp_path)
    assert (entry.files, entry.reference_files) == ((tmp_path / "mill" / "a.txt",), ())


PIECES = [
    *"{}[]\",;:\\\n\r\0' 1",
    "\n",
    "|||||",
    '"id":',
    '"documents":',
    "text",
    "budget",
    "é",
    "nan",
]


@given(st.lists(st.sampled_from(PIECES)), st.sampled_from(["", "text,budget\n", '{"document":']))
def test_any_table_gives_clusters_or_our_own_error(tmp_path_factory, pieces, opening):
    path = tmp_path_factory.getbasetemp() / ("fuzz.csv" if "," in opening else "fuzz.jsonl")
    path.write_bytes((opening + "".join(pieces)).encode())
    with suppress(RelisError):
        assert all(cluster.sentences for cluster in read_corpus(path))
