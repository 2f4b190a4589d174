import json

import pytest

from relis_gym import Cluster, RelisError
from relis_gym.readers.source import decode
from tests.helpers import STORY
from tests.readers.helpers import MILL, sentences, zipped

A, B, C, D = MILL


TEXT = "\n".join(STORY)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_text_as_people_save_it(tmp_path, encoding, line_end):
    path = tmp_path / "NOTE.TXT"
    assert sentences(path, TEXT.replace("\n", line_end).encode(encoding)) == STORY
    assert Cluster.from_paths(path).documents[0].text == TEXT


def test_no_break_spaces_are_spaces(tmp_path):
    assert sentences(tmp_path / "a.txt", TEXT.replace(" ", "\xa0")) == STORY


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Stary młyn w dolinie zamknięto w poniedziałek po dziewięćdziesięciu latach."),
        ("cp1251", "Старая мельница закрылась в понедельник."),
        ("cp932", "工場は月曜日に閉鎖されました。"),
        ("cp1252", f"{A} {B} It had lost £9,000 a month."),
        ("cp1252", "The farmers don’t like the new plant in Brindle."),
        ("cp1252", f"{A} {B} They took ½ of them, or 5 µg."),
        ("koi8-r", "Старая мельница закрылась в понедельник."),
        ("iso2022-jp", f"{A * 20} 工場は月曜日に閉鎖されました。"),
        ("utf-32", A),
    ],
)
def test_other_encodings(encoding, text):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", [A, TEXT, "磨坊", "é", "+AGE- ~{a~}" + A * 9000 + "é"], ids=len)
def test_utf8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("encoding", ["mac-roman", "cp437", "cp850", "cp1252"])
def test_excels_csv_for_macintosh_and_ms_dos(tmp_path, encoding):
    rows = ["Le café était très bon, mais la crème brûlée était froide.", "Die Tür ist schön."]
    line_end = "\r" if encoding == "mac-roman" else "\r\n"
    table = line_end.join(["id,text", *(f'{n},"{row}"' for n, row in enumerate(rows))])
    assert sentences(tmp_path / "a.csv", table.encode(encoding)) == rows


@pytest.mark.parametrize("saved_as", ["cp1252", "utf-8", "utf-16"])
def test_a_label_holds_unless_the_text_was_saved_again_as_unicode(saved_as):
    assert decode("A naïve résumé.".encode(saved_as), "latin1") == "A naïve résumé."


def test_a_terminals_colours_go(tmp_path):
    assert sentences(tmp_path / "a.txt", f"\x1b[32m{A}\x1b[0m {B} {C} {D}") == MILL


def test_soft_hyphens_go(tmp_path):
    assert sentences(tmp_path / "a.txt", A.replace("ninety", "nine\xadty")) == [A]


def test_utf8_with_a_stray_byte_is_refused_and_not_garbled():
    with pytest.raises(RelisError, match="damaged byte at offset 30"):
        decode("At the café they don’t pay ".encode() + b"\xa35.")


@pytest.mark.parametrize("sign", ["50 µg", "½ cup", "¥900", "2\xa0kg", "30°C", "§ 4", "9 m²", "©"])
def test_windows_wins_any_doubt(sign):
    assert decode(f"Write {sign} on it.".encode("cp1252")) == f"Write {sign} on it."
    table = f"id,text\n1,{A}\n2,Write {sign} on it.\n"
    assert decode(table.encode("cp1252"), is_table=True) == table


def test_a_windows_table_with_one_curly_quote(tmp_path):
    text = "The farmers don’t like it."
    assert sentences(tmp_path / "a.csv", f'id,text\r\n1,"{text}"\r\n'.encode("cp1252")) == [text]


def test_a_macintosh_table_with_one_curly_quote(tmp_path):
    rows = [A, "The farmers don’t like it.", B]
    assert sentences(tmp_path / "a.csv", "\r".join(["text", *rows]).encode("mac-roman")) == rows


@pytest.mark.parametrize("charset", ["ISO-8859-15", "macintosh", "ibm858"])
def test_a_page_keeps_the_charset_that_it_declares(tmp_path, charset):
    page = f"<meta charset={charset}><p>A crêpe costs €4 at the mill."
    found = sentences(tmp_path / "a.html", page.encode(charset), encoding="cp1251")
    assert found == ["A crêpe costs €4 at the mill."]


PRICE = "A sack of oats costs €9 at the mill."  # which nothing but a name tells from "¤9"
WRITTEN = {
    "a.txt": PRICE,
    "a.md": f"# Oats\n\n{PRICE}",
    "a.html": f"<p>{PRICE}",
    "a.csv": f"id,text\n1,{PRICE}",
    "a.xls": f"id\ttext\n1\t{PRICE}",
    "b.xls": f"<table><tr><th>id<th>text<tr><td>1<td>{PRICE}</table>",
    "a.jsonl": f'{{"text": "{PRICE}"}}',
    "a.srt": f"1\n00:00:01,000 --> 00:00:04,000\n{PRICE}\n",
    "a.eml": f"From: ann@example.org\n\n{PRICE}",
}


@pytest.mark.parametrize("encoding", ["iso-8859-15", "utf-16-be"])
@pytest.mark.parametrize("name", WRITTEN)
def test_a_named_encoding_holds(tmp_path, name, encoding):
    archive = zipped({name: WRITTEN[name].encode(encoding)})
    assert sentences(tmp_path / "a.zip", archive, encoding=encoding) == [PRICE]


def test_a_named_encoding_misreads_nothing_silently(tmp_path, caplog):
    path = tmp_path / "a.txt"
    for marked in ("utf-8-sig", "utf-16", "utf-32"):
        assert sentences(path, PRICE.encode(marked), encoding="cp1250") == [PRICE]
    assert not caplog.text
    sentences(path, PRICE, encoding="cp1252")
    assert "as cp1252, though it looks like UTF-8" in caplog.text
    with pytest.raises(RelisError, match="as utf-8, it has a damaged byte at offset 21"):
        sentences(path, PRICE.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("name", ["klingon", "base64", "", "a\0", 1252])
def test_an_unknown_encoding_is_refused(tmp_path, name):
    with pytest.raises(RelisError, match="unknown encoding"):
        sentences(tmp_path / "a.txt", A, encoding=name)


def test_the_encoding_of_documents_and_of_what_is_known(tmp_path, relis):
    new, known = tmp_path / "new.txt", tmp_path / "known.txt"
    new.write_bytes(f"{PRICE} {A}".encode("latin9"))
    known.write_bytes(PRICE.encode("latin9"))
    assert PRICE in relis("summarize", new, "--encoding", "latin9").out
    assert "oats" not in relis("summarize", new, "--encoding", "latin9", "--known", known).out


@pytest.mark.parametrize("name", ["corpus/oats/a.txt", "corpus.csv"])
def test_a_batch_is_done_again_under_another_encoding(tmp_path, relis, name):
    path, out = tmp_path / name, tmp_path / "out.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(("documents\n" * name.endswith("csv") + PRICE).encode("latin9"))
    for encoding, sign in (("cp1252", "¤"), ("latin9", "€")):
        relis("batch", tmp_path / name.split("/")[0], "--out", out, "--encoding", encoding)
        assert json.loads(out.read_bytes())["summary"] == PRICE.replace("€", sign)


def test_a_windows_table_of_prices_in_euros():
    table = "id,text\n" + '1,"It costs €6 a head."\n' * 40
    assert decode(table.encode("cp1252"), is_table=True) == table
