import os
import subprocess
import zipfile

import pytest

from relis_gym import RelisError, read_corpus
from relis_gym.readers import READERS, Document
from relis_gym.support.limits import FILE_SIZE, SENTENCES, UNPACKED_SIZE
from tests.helpers import RELIS, STORY, TIMEOUT, run_python
from tests.readers.helpers import sentences

TEXT = "\n".join(STORY)


@pytest.mark.parametrize(
    ("name", "content", "column", "cause"),
    [
        ("a.csv", "pros,cons\nGood coffee.,Slow waiter.\n", None, "--column: 'pros', 'cons'"),
        ("a.csv", "id,body\n1,Fine.\n", "text", "no column 'text'"),
        ("a.csv", 'id,body\n1,"Never closed.\n2,Fine.\n', None, "row 2 is not valid CSV"),
        ("a.jsonl", '{"a": "Fine."}\n{oops\n', None, "line 2 is not valid JSON"),
        ("a.dat", bytes(range(256)), None, "binary"),
        ("a.pdf", "%PDF-1.4 and no more", None, "damaged"),
        ("a.docx", "not a zip", None, "damaged"),
        ("a.doc", "x", None, "old Word files are not supported; save it as .docx"),
        ("a.pst", "x", None, "save the mail as .eml"),
        ("a.msg", "x", None, "not an Outlook message"),
        ("a.zip", "x", None, "not a zip archive"),
        ("a.rtf", "Words.", None, "not an RTF file"),
        ("a.xlsx", "not a zip", None, "damaged, or not a workbook"),
        ("a.pptx", b"\xd0\xcf\x11\xe0", None, "password"),
        ("a.eml", "Only a note.", None, "not mail"),
        ("a.srt", "Only a note.", None, "no cues"),
        ("a.txt", " \n", None, "no text"),
    ],
)
def test_unreadable_files_name_their_cause(tmp_path, name, content, column, cause):
    with pytest.raises(RelisError, match=cause):
        sentences(tmp_path / name, content, column=column)


def test_a_bad_file_is_named_and_the_rest_goes_on(tmp_path, relis, link):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "a.txt").write_text(TEXT, "utf-8")
    link(tmp_path).rename(tmp_path / "deep" / "loop")
    (tmp_path / ".hidden").write_text("A hidden file must never be read by anybody.")
    (tmp_path / "broken.pdf").write_text("no")
    result = relis("summarize", tmp_path, "--format", "json", "--scores")
    assert [sentence["text"] for sentence in result.json()["all_sentences"]] == STORY
    assert "broken.pdf" in result.err
    assert relis("summarize", tmp_path, "--strict").failed_with("broken.pdf")


def test_standard_input_in_an_ascii_locale():
    variables = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    out = subprocess.check_output(
        [*RELIS, "summarize", "-"], input=TEXT.encode("cp1252"), env=variables, timeout=TIMEOUT
    )
    assert STORY[0] in out.decode()


def write_oversized(path):
    if path.name == "huge.txt":
        with path.open("wb") as file:
            file.truncate(100 * FILE_SIZE.most)
    elif path.name == "many.txt":
        path.write_text("Go on. " * (SENTENCES.most + 2000))
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("word/document.xml", bytes(UNPACKED_SIZE.most + 1))


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("huge.txt", FILE_SIZE),
        ("bomb.zip", UNPACKED_SIZE),
        ("bomb.docx", UNPACKED_SIZE),
        ("many.txt", SENTENCES),
    ],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, name, limit):
    write_oversized(tmp_path / name)
    capped = ["bash", "-c", 'ulimit -d 600000; OPENBLAS_NUM_THREADS=1 exec "$@"', "-", *RELIS]
    done = subprocess.run(
        [*capped, "summarize", tmp_path / name], capture_output=True, text=True, timeout=TIMEOUT
    )
    assert done.returncode == 1
    assert f"{limit.name} limit of {limit.most:,}" in done.stderr


def test_duc_markup(tmp_path):
    (tmp_path / "any" / "d61a").mkdir(parents=True)
    article = """<DOC><HL>No headline.</HL><LP>Oats &AMP; rye &UR; rose.;    Mills shut.</LP>
    <TEXT><P><s num="1"> Bread is dear .</s></P><TABLE>1 2</TABLE></TEXT>
    <TEXT>A & B\nagreed.</TEXT>"""
    for name in ("X-1", "X-1~"):
        (tmp_path / "any" / "d61a" / name).write_text(article)
    (tmp_path / "D061.M.100.A.B.html").write_text(
        '<a name="1">[1]</a> <a href="#1" id=1>Oats rose.</a>'
    )
    (tmp_path / "D061.M.200.A.B.html").write_text("Too long.")
    (cluster,) = read_corpus(tmp_path)
    assert (
        cluster.text(range(len(cluster.sentences)))
        == "Oats & rye rose. Mills shut. Bread is dear. A & B agreed."
    )
    assert (cluster.id, cluster.references) == ("d61a", ("Oats rose.",))


@pytest.mark.parametrize(
    ("year", "expected"), [(2001, (30, 308, 89)), (2002, (59, 567, 116)), (2004, (50, 500, 200))]
)
def test_duc_has_the_papers_sizes(duc, year, expected):
    clusters = read_corpus(duc / f"duc{year}")
    documents = sum(len(cluster.documents) for cluster in clusters)
    assert (len(clusters), documents, sum(len(c.references) for c in clusters)) == expected


def test_references_in_a_cluster_folder_are_not_documents(tmp_path):
    (tmp_path / "cafe" / "references").mkdir(parents=True)
    for name, text in zip(("a.txt", "reference-1.txt", "references/b.txt"), STORY, strict=True):
        (tmp_path / "cafe" / name).write_text(text, "utf-8")
    (cluster,) = read_corpus(tmp_path)
    assert ([d.text for d in cluster.documents], list(cluster.references)) == (STORY[:1], STORY[1:])


def test_a_reader_can_be_added(tmp_path, monkeypatch):
    monkeypatch.setitem(READERS, ".rtf", lambda source: [Document(TEXT, source.name)])
    assert sentences(tmp_path / "a.rtf", "x") == STORY


def test_plain_text_imports_no_other_readers_library(tmp_path):
    (tmp_path / "a.txt").write_text(TEXT, "utf-8")
    libraries = "lxml mammoth markdown_it pptx pypdfium2 python_calamine trafilatura"
    code = f"""
import sys, relis_gym
relis_gym.summarize(relis_gym.Cluster.from_paths({str(tmp_path)!r}))
print([name for name in {libraries!r}.split() if name in sys.modules])"""
    assert run_python(code) == "[]"
