import csv
import io
import json
import os
import subprocess
import zipfile

import docx
import pytest
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from relis_gym import Cluster, RelisError, read_corpus
from relis_gym.support.limits import FILE_SIZE, SENTENCES, UNPACKED_SIZE
from tests.helpers import RELIS, STORY

TEXT = "\n".join(STORY)


def sentences(path, content=None, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [sentence.text for sentence in Cluster.from_paths(path, **options).sentences]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_text_as_people_save_it(tmp_path, encoding, line_end):
    path = tmp_path / "NOTE.TXT"
    assert sentences(path, TEXT.replace("\n", line_end).encode(encoding)) == STORY
    assert Cluster.from_paths(path).documents[0].text == TEXT


def test_no_break_spaces_are_spaces(tmp_path):
    assert sentences(tmp_path / "a.txt", TEXT.replace(" ", "\xa0")) == STORY


def test_markdown_keeps_only_prose(tmp_path):
    linked = STORY[0].replace("café", "[**café**](x)")
    page = f"""---\ntitle: Not this.\n---\n# Nor this heading\n\n{linked}

```\nprint("Not code.")\n```\n\n| Not | tables |\n|---|---|\n| A cell. | Another. |

- {STORY[1]}[^1]

## References\n\nVale, A. Not a citation.\n\n## Later\n\n{STORY[2]}\n\n[^1]: Not a footnote.\n"""
    assert sentences(tmp_path / "a.MD", page) == STORY


@pytest.mark.parametrize("wrapper", ["article", "main", "div class='page has-sidebar'"])
def test_html_keeps_only_the_article(tmp_path, wrapper):
    page = f"""<title>No.</title><script>var no = 1;</script><nav>Home</nav><header>Site</header>
    <div class="cookie-banner"><p>We use cookies.</p></div><ul><li><a href="/">A link.</a></ul>
    <{wrapper}><h1>Heading</h1><p>{STORY[0].replace("é", "&eacute;")}<p hidden>Hidden.</p>
    <table><tr><td>A cell.</table><div>{STORY[1]}<br><br>{STORY[2].replace("dawn", "<b>da</b>wn")}
    </div></{wrapper.split()[0]}><footer>Imprint.</footer>"""
    assert sentences(tmp_path / "a.html", page) == STORY


def test_word_keeps_only_the_body(tmp_path):
    document = docx.Document()
    document.add_heading("A heading that reads like a sentence.")
    for sentence in STORY:
        document.add_paragraph(sentence)
    document.add_table(1, 1).cell(0, 0).text = "A cell."
    document.add_heading("Bibliography")
    document.add_paragraph("Vale, A. A citation.")
    document.save(tmp_path / "a.docx")
    assert sentences(tmp_path / "a.docx") == STORY


def write_pdf(path, pages, **options):
    registerFont(TTFont("Vera", "Vera.ttf"))  # it comes with ReportLab, and has ligatures
    canvas = Canvas(str(path), initialFontName="Vera", **options)
    for number, lines in enumerate(pages, 1):
        if lines:
            canvas.drawString(72, 800, "Harbour Gazette, a running header")
            canvas.drawString(300, 40, str(number))
        for row, line in enumerate(lines):
            canvas.setFontSize(18 if line.startswith("#") else 12)
            canvas.drawString(72, 740 - 16 * row, line.lstrip("#"))
        canvas.showPage()
    canvas.save()
    return path


def test_pdf_is_mended_and_cites_pages(tmp_path):
    first = [
        "#Harbour news",
        "The well-known café at the harbour re-",
        "opened on Friday. Fishermen, who are well-",
        "known for rising early, queued outside the",
    ]
    second = [
        "door for the \ufb01rst pot of coffee.",
        "Repairs to the kitchen cost the owner dearly.",
        "#References",
        "Vale, A. A citation that is long.",
    ]
    cluster = Cluster.from_paths(write_pdf(tmp_path / "a.pdf", [first, second]))
    assert [(s.text, s.source.partition("#")[2]) for s in cluster.sentences] == [
        ("The well-known café at the harbour reopened on Friday.", "page=1"),
        (
            "Fishermen, who are well-known for rising early, queued outside the door "
            "for the first pot of coffee.",
            "page=1",
        ),
        ("Repairs to the kitchen cost the owner dearly.", "page=2"),
    ]


def test_a_footer_of_one_chapter_goes_and_numbered_sentences_stay(tmp_path):
    body = [f"Crews mended {number} boats on that day." for number in range(12)]
    pages = [
        [text] + ["The footer of a chapter"] * (number < 2) for number, text in enumerate(body)
    ]
    assert sentences(write_pdf(tmp_path / "a.pdf", pages)) == body


def test_scanned_and_locked_pdfs_are_named_as_such(tmp_path):
    with pytest.raises(RelisError, match="scanned"):
        sentences(write_pdf(tmp_path / "a.pdf", [[]]))
    with pytest.raises(RelisError, match="password"):
        sentences(write_pdf(tmp_path / "b.pdf", [STORY], encrypt="secret"))


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("above", [[], [["Exported reviews"], []], [["Reviews", "", ""]]])
@pytest.mark.parametrize("column", [None, "REVIEW"])
def test_csv_as_spreadsheets_save_it(tmp_path, delimiter, above, column):
    buffer = io.StringIO()
    rows = [[i, "4,5", text] for i, text in enumerate(STORY)]
    csv.writer(buffer, delimiter=delimiter).writerows(
        [*above, ["id", "stars", "review"], *rows, []]
    )
    assert sentences(tmp_path / "a.csv", buffer.getvalue(), column=column) == STORY
    last = Cluster.from_paths(tmp_path / "a.csv").sentences[-1]
    assert last.source.endswith(f"a.csv#row={len(above) + 4}")


def test_json_lines(tmp_path):
    lines = "\n\n".join(json.dumps({"id": i, "body": text}) for i, text in enumerate(STORY))
    assert sentences(tmp_path / "a.jsonl", lines) == STORY


@pytest.mark.parametrize(
    ("name", "content", "column", "cause"),
    [
        ("a.csv", "pros,cons\nGood coffee.,Slow waiter.\n", None, "--column: 'pros', 'cons'"),
        ("a.csv", "id,body\n1,Fine.\n", "text", "no column 'text'"),
        ("a.csv", 'id,body\n1,"Never closed.\n2,Fine.\n', None, "row 2 is not valid CSV"),
        ("a.jsonl", '{"a": "Fine."}\n{oops\n', None, "line 2 is not valid JSON"),
        ("a.txt", "“Café” ".encode() + b"\xfa", None, "UTF-8 with a damaged or foreign byte"),
        ("a.png", bytes(range(256)), None, "binary"),
        ("a.pdf", "%PDF-1.4 and no more", None, "damaged"),
        ("a.docx", "not a zip", None, "damaged"),
        ("a.txt", " \n", None, "no text"),
    ],
)
def test_unreadable_files_name_their_cause(tmp_path, name, content, column, cause):
    with pytest.raises(RelisError, match=cause):
        sentences(tmp_path / name, content, column=column)


def test_a_bad_file_is_named_and_the_rest_goes_on(tmp_path, relis):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "a.txt").write_text(TEXT, "utf-8")
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    (tmp_path / ".hidden").write_text("A hidden file must never be read by anybody.")
    (tmp_path / "broken.pdf").write_text("no")
    result = relis("summarize", tmp_path, "--format", "json")
    assert result.json()["summary"] == " ".join(STORY)
    assert "broken.pdf" in result.err
    assert relis("summarize", tmp_path, "--strict").failed_with("broken.pdf")


def test_standard_input_in_an_ascii_locale():
    variables = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    out = subprocess.check_output(
        [*RELIS, "summarize", "-"], input=TEXT.encode("cp1252"), env=variables
    )
    assert STORY[0] in out.decode()


def write_oversized(path):
    if path.name == "huge.txt":
        with path.open("wb") as file:
            file.truncate(100 * FILE_SIZE.most)
    elif path.name == "many.txt":
        path.write_text("Go on.\n\n" * (SENTENCES.most + 1))
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("word/document.xml", bytes(UNPACKED_SIZE.most + 1))


@pytest.mark.parametrize(
    ("name", "limit"),
    [("huge.txt", FILE_SIZE), ("bomb.docx", UNPACKED_SIZE), ("many.txt", SENTENCES)],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, name, limit):
    write_oversized(tmp_path / name)
    capped = ["bash", "-c", 'ulimit -d 600000; OPENBLAS_NUM_THREADS=1 exec "$@"', "-", *RELIS]
    done = subprocess.run([*capped, "summarize", tmp_path / name], capture_output=True, text=True)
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
