import io
import zipfile

import docx
import pytest

from tests.helpers import STORY
from tests.readers.helpers import MILL, cited, read, sentences, structure

A, B, C, D = MILL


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


NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs, settings=""):
    content = "".join(part if part.startswith("<") else run(part) for part in runs)
    return f"<w:p><w:pPr>{settings}</w:pPr>{content}</w:p>"


def control(content, settings=""):
    return f"<w:sdt><w:sdtPr>{settings}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


def word_file(body, *replacements):
    document, blank, file = docx.Document(), io.BytesIO(), io.BytesIO()
    document.styles.add_style("Guidance", 1).font.hidden = True
    document.core_properties.author = "Ann Vale"
    document.save(blank)
    with zipfile.ZipFile(blank) as parts, zipfile.ZipFile(file, "w") as archive:
        for name in parts.namelist():
            part = parts.read(name)
            if name == "word/document.xml":
                part = f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>".encode()
            for old, new in replacements:
                part = part.replace(old, new)
            archive.writestr(name, part)
    return file.getvalue()


RAISED = '<w:vertAlign w:val="superscript"/>'


@pytest.mark.parametrize(
    ("middle", "shown"),
    [
        (f"<w:del><w:r><w:delText>12</w:delText></w:r></w:del><w:ins>{run('40')}</w:ins>", "40"),
        (f"<w:moveFrom>{run('12')}</w:moveFrom><w:moveTo>{run('40')}</w:moveTo>", "40"),
        (run("12", "<w:vanish/>") + run("40", '<w:vanish w:val="0"/>'), "40"),
        (run("12", "<w:strike/>") + run("13", "<w:dstrike/>") + run("40"), "40"),
        (run("40", "<w:rPrChange><w:rPr><w:strike/></w:rPr></w:rPrChange>"), "40"),
        (run("40") + '<w:r><w:footnoteReference w:id="2"/></w:r>', "40"),
        (run("10") + run("4", RAISED), "10⁴"),
        (control(control(run("40"))) + control(run("Click"), "<w:showingPlcHdr/>"), "40"),
        (f'<w:fldSimple w:instr="REF n">{run("40")}</w:fldSimple>', "40"),
        (
            f"<w:smartTag>{run('40')}</w:smartTag><w:r><w:noBreakHyphen/></w:r>{run('odd')}",
            "40‑odd",
        ),
        (run("40") + '<w:r><w:br w:type="page"/></w:r>' + run("big"), "40 big"),
        (run("for") + "<w:r><w:softHyphen/></w:r>" + run("ty"), "forty"),
        (
            f"<w:r><w:ruby><w:rt>{run('し')}</w:rt><w:rubyBase>{run('四')}</w:rubyBase></w:ruby></w:r>",
            "四",
        ),
        (
            f"<m:oMath><m:f><m:num>{math('n+1')}</m:num><m:den><m:sSup><m:e>{math(2)}</m:e>"
            f"<m:sup>{math(3)}</m:sup></m:sSup></m:den></m:f></m:oMath>",
            "(n+1)/2³",
        ),
    ],
    ids=range(14),
)
def test_a_sentence_reads_as_it_is_shown(tmp_path, middle, shown):
    file = word_file(paragraph("The mill sold ", middle, " sacks."))
    assert sentences(tmp_path / "a.docx", file) == [f"The mill sold {shown} sacks."]


BOX = f"<w:txbxContent>{paragraph(B)}</w:txbxContent>"


@pytest.mark.parametrize(
    "body",
    [
        paragraph(A[:20], f"<w:r><w:drawing>{BOX}</w:drawing></w:r>", A[20:]),
        paragraph(
            A,
            f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{BOX}</w:drawing></mc:Choice>"
            f"<mc:Fallback><w:pict>{BOX}</w:pict></mc:Fallback></mc:AlternateContent></w:r>",
        ),
        paragraph(A[:20], settings="<w:rPr><w:del/></w:rPr>") + paragraph(A[20:]) + paragraph(B),
        paragraph(A) + paragraph(C, settings='<w:pStyle w:val="Guidance"/>') + paragraph(B),
        control(control(paragraph(A))) + f"<w:customXml>{paragraph(B)}</w:customXml>",
        f"<w:tbl><w:tr><w:tc>{paragraph('Item 1')}</w:tc><w:tc>{paragraph(A)}</w:tc></w:tr>"
        f"<w:tr><w:trPr><w:del/></w:trPr><w:tc>{paragraph(C)}</w:tc></w:tr></w:tbl>{paragraph(B)}",
    ],
    ids=range(6),
)
def test_prose_is_found_wherever_it_stands(tmp_path, body):
    assert sentences(tmp_path / "a.docx", word_file(body)) == [A, B]


STRICT = (
    (
        b"schemas.openxmlformats.org/wordprocessingml/2006/",
        b"purl.oclc.org/ooxml/wordprocessingml/",
    ),
    (b"schemas.openxmlformats.org/officeDocument/2006/", b"purl.oclc.org/ooxml/officeDocument/"),
)
MACRO = (
    (b"openxmlformats-officedocument.wordprocessingml.document", b"ms-word.document.macroEnabled"),
)


@pytest.mark.parametrize(("name", "changes"), [("a.docx", STRICT), ("a.docm", MACRO), ("a", ())])
def test_other_kinds_of_word_file(tmp_path, name, changes):
    body = paragraph(A, run(B, "<w:vanish/>"))
    assert sentences(tmp_path / name, word_file(body, *changes)) == [A]


def test_structure(tmp_path):
    body = (
        paragraph("Mills", settings='<w:pStyle w:val="Title"/>')
        + paragraph(A)
        + paragraph("Plans", settings='<w:outlineLvl w:val="1"/>')
        + paragraph("Open a museum", settings='<w:pStyle w:val="ListBullet"/>')
    )
    cluster = read(tmp_path / "a.docx", word_file(body))
    assert (cluster.documents[0].title, cluster.documents[0].author) == ("Mills", "Ann Vale")
    assert structure(cluster) == [("Mills", False), ("Plans", True)]


def test_a_transcript_from_teams(tmp_path):
    turns = [("Ann Vale", "0:03", A), ("Bo Orrin", "1:10", B), ("Ann Vale", "1:02:00", C)]
    line_end = "<w:r><w:br/></w:r>"
    body = "".join(paragraph(line_end, f"{who}   {at}", line_end, said) for who, at, said in turns)
    assert cited(read(tmp_path / "a.docx", word_file(body))) == [
        (A, "#t=00:00:03 (Ann Vale)"),
        (B, "#t=00:01:10 (Bo Orrin)"),
        (C, "#t=01:02:00 (Ann Vale)"),
    ]


def test_a_clause_that_is_styled_as_a_heading_is_text(tmp_path):
    body = paragraph(f"{A} {B}", settings='<w:pStyle w:val="Heading2"/>')
    assert sentences(tmp_path / "a.docx", word_file(body)) == [A, B]


def test_much_prose_in_captions_is_reported(tmp_path, caplog):
    body = paragraph(A) + paragraph(B, settings='<w:pStyle w:val="Caption"/>')
    assert sentences(tmp_path / "a.docx", word_file(body)) == [A]
    assert "left out 49% of the prose" in caplog.text


def field(instruction, *content):
    def mark(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    opening = (
        f"{mark('begin')}<w:r><w:instrText>{instruction}</w:instrText></w:r>{mark('separate')}"
    )
    return (opening, *content), mark("end")


WHITE = '<w:color w:val="FFFFFF"/>'
NAVY = '<w:shd w:val="clear" w:fill="000080"/>'
CHECK_BOX = '<checkbox xmlns="http://schemas.microsoft.com/office/word/2010/wordml"/>'


@pytest.mark.parametrize(
    ("pieces", "shown"),
    [
        ([control(run("☐"), CHECK_BOX), " It passed."], "☐ It passed."),
        (['<w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>', " It passed."], "☐ It passed."),
        ([run("þ", '<w:rFonts w:ascii="Wingdings"/>'), " It passed."], "☑ It passed."),
        (["Take 5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g."], "Take 5 μg."),
        (["Take ", run("\uf0b3", '<w:rFonts w:ascii="Symbol"/>'), " 5."], "Take ≥ 5."),
        (["Take 10", run("4", '<w:position w:val="8"/>'), " g."], "Take 10⁴ g."),
        (["It ", run("never ", WHITE), "passed."], "It passed."),
        (["It ", run("never ", '<w:sz w:val="2"/>'), "passed."], "It passed."),
        (["It ", run("never ", WHITE + NAVY), "passed."], "It never passed."),
        (["We paid ", run("Tarn", '<w:highlight w:val="black"/>'), " once."], "We paid █ once."),
    ],
    ids=range(10),
)
def test_boxes_signs_and_colours(tmp_path, pieces, shown):
    assert sentences(tmp_path / "a.docx", word_file(paragraph(*pieces))) == [shown]


def test_white_text_on_a_shaded_ground_is_read(tmp_path):
    cell = f"<w:tc><w:tcPr>{NAVY}</w:tcPr>{paragraph(run(B, WHITE))}</w:tc>"
    table = f"<w:tbl><w:tr>{cell}</w:tr></w:tbl>"
    body = paragraph(run(A, WHITE), settings=NAVY) + table + paragraph(run(C, WHITE))
    assert sentences(tmp_path / "a.docx", word_file(body)) == [A, B]


def test_a_table_of_contents_is_no_prose(tmp_path):
    opening, end = field(' TOC \\o "1-3" ', C)
    leader = '<w:tabs><w:tab w:val="right" w:leader="dot" w:pos="8000"/></w:tabs>'
    gallery = '<w:docPartObj><w:docPartGallery w:val="Table of Contents"/></w:docPartObj>'
    reference, reference_end = field("REF a", A)
    body = (
        paragraph(*opening)
        + paragraph(D, end)
        + paragraph(*reference, reference_end)
        + paragraph(C, "<w:r><w:tab/></w:r>", "12", settings=leader)
        + control(paragraph(D), gallery)
        + paragraph(B)
    )
    assert sentences(tmp_path / "a.docx", word_file(body)) == [A, B]
