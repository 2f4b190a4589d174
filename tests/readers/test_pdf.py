import textwrap

import pytest
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from relis_gym import Cluster, RelisError
from tests.helpers import STORY, run_python
from tests.readers.helpers import MILL, cited, read, sentences

A, B, C, D = MILL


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


def test_blank_and_locked_pdfs_are_named_as_such(tmp_path):
    with pytest.raises(RelisError, match="blank"):
        sentences(write_pdf(tmp_path / "a.pdf", [[]]))
    with pytest.raises(RelisError, match="password"):
        sentences(write_pdf(tmp_path / "b.pdf", [STORY], encrypt="secret"))


def draw(path, *pages, turn=0, shown=0):
    """A page is a list of (x, y, pieces), and a piece is text or (text, font, size, rise)."""
    canvas = Canvas(str(path), pagesize=(800, 800))
    for page in pages:
        canvas.setPageRotation(shown)
        canvas.translate(400, 400)
        canvas.rotate(turn)
        canvas.translate(-400, -400)
        for x, y, *pieces in page:
            line = canvas.beginText(x, y)
            for piece in pieces:
                text, font, size, rise = (
                    (piece, "Helvetica", 10, 0) if isinstance(piece, str) else piece
                )
                line.setFont(font, size)
                line.setRise(rise)
                line.textOut(text)
            line.setRise(0)
            canvas.drawText(line)
        canvas.showPage()
    canvas.save()
    return path


def column(text, x=50, y=700, size=10, width=36):
    lines = textwrap.wrap(text, width)
    return [(x, y - 1.2 * size * n, (line, "Helvetica", size, 0)) for n, line in enumerate(lines)]


def two_columns(order):
    lines = textwrap.wrap(" ".join(MILL), 36)
    left = [(50, 700 - 12 * n, line) for n, line in enumerate(lines[:5])]
    right = [(240, 700 - 12 * n, line) for n, line in enumerate(lines[5:])]
    across = sorted(left + right, key=lambda line: -line[1])
    title = (50, 740, ("The last days of the water mill at Oakham", "Helvetica", 18, 0))
    return [title, *{"down": left + right, "across": across, "right first": right + left}[order]]


@pytest.mark.parametrize("order", ["down", "across", "right first"])
@pytest.mark.parametrize(
    ("turn", "shown"), [(0, 0), (0, 90), (90, 90), (90, 0), (180, 0), (270, 90)]
)
def test_columns_on_any_page(tmp_path, order, turn, shown):
    cluster = read(draw(tmp_path / "a.pdf", two_columns(order), turn=turn, shown=shown))
    assert [sentence.text for sentence in cluster.sentences] == MILL
    assert cluster.documents[0].title == "The last days of the water mill at Oakham"


@pytest.mark.parametrize(
    ("pieces", "shown"),
    [
        ([("the program MillLedger Classic", "Courier", 10, 0)], "the program MillLedger Classic"),
        (["1,200, 1,350, 1,410, 1,500 and 1,720"], "1,200, 1,350, 1,410, 1,500 and 1,720"),
        (
            ["a stock of 10", ("4", "Helvetica", 7, 4), " sacks of oats"],
            "a stock of 10⁴ sacks of oats",
        ),
        (["the ledger", ("12", "Helvetica", 7, 4), " of the miller"], "the ledger of the miller"),
        (
            [("a line in rather smaller type than most", "Helvetica", 8, 0)],
            "a line in rather smaller type than most",
        ),
    ],
)
def test_no_line_is_lost_from_a_sentence(tmp_path, pieces, shown):
    page = [
        (50, 700, "The audit of the mill found that"),
        (50, 688, *pieces),
        (50, 676, "must not be trusted."),
    ]
    assert sentences(draw(tmp_path / "a.pdf", page + column(A, y=640))) == [
        f"The audit of the mill found that {shown} must not be trusted.",
        A,
    ]


@pytest.mark.parametrize(
    ("head", "tail", "word"),
    [
        ("long-", "serving", "long-serving"),
        ("family-", "owned", "family-owned"),
        ("net-", "worked", "networked"),
        ("tradi-", "tional", "traditional"),
        ("up-to-", "date", "up-to-date"),
        ("40-", "year", "40-year"),
        ("short-", "and long-term", "short- and long-term"),
    ],
)
def test_a_compound_keeps_its_hyphen(tmp_path, head, tail, word):
    page = [(50, 700, f"The council praised the {head}"), (50, 688, f"{tail} mills.")]
    assert sentences(draw(tmp_path / "a.pdf", page)) == [f"The council praised the {word} mills."]


def test_a_sentence_runs_past_a_footnote_a_header_and_a_table(tmp_path):
    first = [
        *column(f"{A} {B} The council hopes to turn the old"),
        (
            50,
            100,
            ("1", "Helvetica", 6, 3),
            ("This is a note that nobody needs.", "Helvetica", 8, 0),
        ),
        (50, 780, "1 HISTORY"),
        (500, 780, "1"),
    ]
    second = [
        (50, 780, "2 PLANS"),
        (500, 780, "2"),
        (50, 720, "Year"),
        (150, 720, "Sacks"),
        (50, 708, "Last year"),
        (150, 708, "Forty"),
        (50, 680, "Table 1: The sacks that the mill sold."),
        *column(f"building into a museum by the spring. {D}", y=640),
    ]
    pages = ["#page=1"] * 3 + ["#page=2"]
    assert cited(read(draw(tmp_path / "a.pdf", first, second))) == list(
        zip(MILL, pages, strict=True)
    )


def test_large_and_small_print_are_prose_too(tmp_path):
    page = column(A, size=16) + column(f"{B} {C}", y=600) + column(D, y=500, size=7)
    assert sentences(draw(tmp_path / "a.pdf", page)) == MILL


@pytest.mark.parametrize(
    ("font", "size"), [("Helvetica", 18), ("Helvetica-Bold", 14), ("Helvetica-Bold", 12)]
)
def test_a_heading_stays_apart_from_text_that_starts_in_lower_case(tmp_path, font, size):
    texts = ["eMill is the name of the new system that weighs every sack of oats.", B, C]
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.setFont(font, size)
    canvas.drawString(50, 716, "New systems")
    canvas.setFont("Helvetica", 12)
    for row, text in enumerate(texts):
        canvas.drawString(50, 700 - 14 * row, text)
    canvas.save()
    assert sentences(tmp_path / "a.pdf") == texts


def test_struck_invisible_and_slanted_text_goes(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.drawString(50, 700, "The sale of the mill is not agreed by the council.")
    start = 50 + canvas.stringWidth("The sale of the mill is ")
    canvas.line(start, 703.5, start + canvas.stringWidth("not"), 703.5)
    canvas.line(50, 698, 120, 698)  # an underline
    canvas.drawString(50, 600, B, mode=3)
    canvas.rotate(45)
    canvas.drawString(400, 100, "DRAFT", mode=0)
    canvas.save()
    assert sentences(tmp_path / "a.pdf") == ["The sale of the mill is agreed by the council."]


def test_large_print_is_struck_by_a_thicker_line_and_not_by_a_highlight(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.setFontSize(24)
    canvas.rect(50, 703, 200, 8, stroke=0, fill=1)
    canvas.drawString(50, 700, "The sale of the mill is not agreed by the council.")
    start = 50 + canvas.stringWidth("The sale of the mill is ")
    canvas.setLineWidth(1.5)
    canvas.line(start, 707, start + canvas.stringWidth("not"), 707)
    canvas.save()
    assert sentences(tmp_path / "a.pdf") == ["The sale of the mill is agreed by the council."]


def test_a_file_that_is_mostly_footnotes_says_so(tmp_path, caplog):
    page = (
        column(f"{A} {B}")
        + column(f"1 {C} {D}", y=100, size=8)[:3]
        + column(f"2 {A}", y=50, size=7)
    )
    assert sentences(draw(tmp_path / "a.pdf", page)) == [A, B]
    assert "of the prose of" in caplog.text


def test_threads_may_read_at_once(tmp_path):
    path = draw(tmp_path / "a.pdf", two_columns("down"))
    code = f"""
from concurrent.futures import ThreadPoolExecutor
from relis_gym.readers import read_paths
print(len(set(ThreadPoolExecutor(8).map(lambda _: read_paths([{str(path)!r}])[0], range(80)))))"""
    assert run_python(code) == "1"


def test_only_text_that_shows_against_its_ground_is_read(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.setFillColor("navy")
    canvas.rect(40, 690, 500, 30, stroke=0, fill=1)
    for y, ink, text in [(700, "white", A), (650, "white", C), (600, "black", B), (550, "red", D)]:
        canvas.setFillColor(ink)
        canvas.drawString(50, y, text)
    canvas.setFillColor("white")
    canvas.rect(40, 540, 500, 30, stroke=0, fill=1)
    canvas.setFillColor("black")
    canvas.drawString(50, 500, "We paid Tarn Holdings in May.")
    start = 50 + canvas.stringWidth("We paid ")
    canvas.rect(start - 1, 496, canvas.stringWidth("Tarn Holdings") + 2, 15, stroke=0, fill=1)
    canvas.setFontSize(1)
    canvas.drawString(50, 450, C)
    canvas.setFontSize(12)
    canvas.setFillAlpha(0)
    canvas.drawString(50, 400, D)
    canvas.save()
    assert sentences(tmp_path / "a.pdf") == [A, B, "We paid █ in May."]


def test_a_form_is_read_with_its_answers(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    for y, label in [(700, "What happened?"), (600, "The mill is safe."), (560, "It is insured.")]:
        canvas.drawString(70, y, label)
    form = canvas.acroForm
    form.checkbox(x=50, y=598, size=12)
    form.checkbox(x=50, y=558, size=12, checked=True)
    form.textfield(value=A, x=70, y=640, width=400, height=50, fieldFlags="multiline", maxlen=0)
    form.textfield(value=B, x=70, y=500, annotationFlags="hidden")
    canvas.save()
    ticks = ["☐ The mill is safe.", "☒ It is insured."]
    assert sentences(tmp_path / "a.pdf") == ["What happened?", A, *ticks]


@pytest.mark.parametrize("slope", [0.012, -0.03])
def test_a_tilted_text_layer_has_no_exponents(tmp_path, slope):
    canvas, text = Canvas(str(tmp_path / "a.pdf")), f"{A} It had sold 640 sacks at a rate of 12."
    for row, line in enumerate(textwrap.wrap(text, 80)):
        x = 50
        for word in line.split():
            canvas.drawString(x, 700 - 15 * row + slope * x, f"{word} ", mode=3)
            x += canvas.stringWidth(f"{word} ")
    canvas.save()
    (document,) = read(tmp_path / "a.pdf").documents
    assert document.text == text
    assert document.passage_at(0).recognised


@pytest.mark.parametrize(
    "title",
    [
        *("(anonymous)", "about:blank", "Untitled document", "Microsoft Word - Document1"),
        *("PowerPoint Presentation", "minutes_v2.docx", "https://example.org/a", "Scan 0012"),
    ],
)
def test_a_placeholder_is_no_title(tmp_path, title):
    for stated, expected in [(title, None), ("Untitled works of 1920", "Untitled works of 1920")]:
        canvas = Canvas(str(tmp_path / "a.pdf"))
        canvas.setTitle(stated)
        canvas.drawString(50, 700, A)
        canvas.save()
        (document,) = read(tmp_path / "a.pdf").documents
        assert (document.title, document.author) == (expected, None)


def test_a_coloured_ground_takes_no_visible_character(tmp_path):
    registerFont(UnicodeCIDFont("STSong-Light"))  # which the file does not hold
    canvas, text = Canvas(str(tmp_path / "a.pdf")), "Set max_size to 'l|1' - or 5*, I'd say."
    canvas.setFillColor("navy")
    canvas.rect(0, 0, 600, 800, stroke=0, fill=1)
    canvas.setFillColor("white")
    canvas.drawString(50, 700, text)
    canvas.setFillColor("yellow")
    canvas.setFont("STSong-Light", 12)
    canvas.drawString(50, 600, "水车停了。")
    canvas.save()
    assert sentences(tmp_path / "a.pdf") == [text, "水车停了。"]


def test_a_space_that_only_the_ink_shows_is_kept(tmp_path):
    font = TTFont("WideK", "VeraIt.ttf")
    font.face.charWidths[ord("k")] += 330
    registerFont(font)
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.setFont("WideK", 10)
    canvas.drawString(72, 700, "The bankwould checkeach sackof oats.")
    for place, name in enumerate(["Times-Roman", "Times-Italic", "Helvetica"]):
        canvas.setFont(name, 10)
        canvas.drawString(72, 688 - 12 * place, "Bakers like working weekly.", charSpace=place / 2)
    canvas.save()
    found = sentences(tmp_path / "a.pdf")
    assert found == [
        "The bank would check each sack of oats.",
        *["Bakers like working weekly."] * 3,
    ]


def test_a_bold_heading_is_no_part_of_its_sentence(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    text = canvas.beginText(72, 700)
    text.setFont("Times-Roman", 10)
    text.textLines(textwrap.wrap(C, 50))
    text.setFont("Times-Bold", 10)
    text.textOut("Closure ")
    text.setFont("Times-Roman", 10)
    text.textLines(textwrap.wrap(f"{A} {B}", 50))
    canvas.drawText(text)
    canvas.save()
    cluster = read(tmp_path / "a.pdf")
    assert [sentence.text for sentence in cluster.sentences] == [C, A, B]
    assert cluster.documents[0].passage_at(cluster.sentences[1].start).heading == "Closure"
