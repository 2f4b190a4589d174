"""OpenDocument text and slides, RTF and EPUB."""

import pytest

from relis_gym import RelisError
from tests.readers.helpers import MILL, cited, read, sentences, structure, zipped

A, B, C, D = MILL
NAMESPACES = " ".join(
    f'xmlns:{name}="urn:{name}"'
    for name in ["office", "text", "style", "fo", "draw", "svg", "presentation", "table"]
)
STYLES = {
    "struck": 'style:text-line-through-style="solid"',
    "hidden": 'text:display="none"',
    "white": 'fo:color="#ffffff"',
    "raised": 'style:text-position="super 58%"',
    "symbol": 'style:font-name="Symbol"',
    "skipped": 'presentation:visibility="hidden"',
}


def open_document(body, **parts):
    styles = "".join(
        f'<style:style style:name="{name}"><style:text-properties {setting}/></style:style>'
        for name, setting in STYLES.items()
    )
    content = f"<office:d {NAMESPACES}>{styles}<office:body>{body}</office:body></office:d>"
    return zipped({"content.xml": content, **parts})


def span(style, text):
    return f'<text:span text:style-name="{style}">{text}</text:span>'


def frame(text, y=0, kind="outline"):
    box = f"<draw:text-box><text:p>{text}</text:p></draw:text-box>"
    return f'<draw:frame svg:y="{y}cm" presentation:class="{kind}">{box}</draw:frame>'


@pytest.mark.parametrize(
    ("middle", "shown"),
    [
        *((span(style, "12") + "40", "40") for style in ("struck", "hidden", "white")),
        ("10" + span("raised", "4"), "10⁴"),
        (span("symbol", "p"), "π"),
        (f"40<text:note><text:note-body><text:p>{B}</text:p></text:note-body></text:note>", "40"),
        (f"40<office:annotation><text:p>{B}</text:p></office:annotation>", "40"),
        ("40<text:tab/>big<text:line-break/>old", "40 big old"),
        ("&lt;b&gt;", "<b>"),
    ],
    ids=range(9),
)
def test_open_document_text_reads_as_it_is_shown(tmp_path, middle, shown):
    file = open_document(f"<text:p>The mill sold {middle} sacks.</text:p>")
    assert sentences(tmp_path / "a.odt", file) == [f"The mill sold {shown} sacks."]


def test_open_document_structure(tmp_path):
    body = f"""<text:tracked-changes><text:p>{C}</text:p></text:tracked-changes>
    <text:h text:outline-level="1">Mills</text:h>
    <text:table-of-content><text:p>{D}</text:p></text:table-of-content>
    <text:p>{A[:20]}{frame(B)}{A[20:]}</text:p>
    <text:list><text:list-item><text:p>Open a museum</text:p></text:list-item></text:list>"""
    cluster = read(tmp_path / "a.odt", open_document(body))
    assert [sentence.text for sentence in cluster.sentences] == [A, B, "Open a museum"]
    assert structure(cluster) == [("Mills", False)] * 2 + [("Mills", True)]


def test_open_document_slides(tmp_path):
    notes = f"<presentation:notes>{frame(C, kind='notes')}</presentation:notes>"
    shapes = frame(B, 10) + frame(A, 9) + frame("Mills", 1, "title") + frame(D, 20, "footer")
    body = f"""<office:presentation><draw:page draw:style-name="skipped">{frame(D)}</draw:page>
    <draw:page>{shapes}{frame(span("white", D))}{notes}</draw:page></office:presentation>"""
    cluster = read(tmp_path / "a.odp", open_document(body))
    assert cited(cluster) == [(text, "#slide=2") for text in (A, B, C)]
    assert cluster.documents[0].title == "Mills"


RTF = (
    r"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0 Arial;}{\f1\fcharset204 Arial;}"
    r"{\f2\fcharset2{\*\panose 05}Symbol;}{\f3\fcharset128 Gothic;}}"
    r"{\colortbl;\red255\green255\blue255;}{\stylesheet{Normal;}{\s1 heading 1;}{\s2 toc 1;}}"
    r"{\info{\author Ann Vale}}{\header Page one.}"
)


@pytest.mark.parametrize(
    ("middle", "shown"),
    [
        *((rf"{{\{word} 12}}40", "40") for word in ("v", "strike", "deleted", "cf1", "footnote")),
        (r"\strike 12\strike0 40", "40"),
        (r"10{\super 4}", "10⁴"),
        (r"\'a34 \{a\} <b>", "£4 {a} <b>"),
        (r"{\f1\'f1\'ee\'f0\'ee\'ea} {\f3\'8e\'6c}", "сорок 四"),
        (r"\u8805\'3f{\uc2\u22235\'8e\'6c}\u-10179?\u-8704?", "≥四😀"),
        (r"5 {\f2 m}g", "5 μg"),
        (r'{\field{\*\fldinst SYMBOL 179 \\f "Symbol"}{\fldrslt}}5', "≥5"),
        (r'{\field{\*\fldinst{HYPERLINK "https://example.org"}}{\fldrslt 40}}', "40"),
        (r"{\pict\bin3 }}{}4" "\r\n0", "40"),
    ],
    ids=range(14),
)
def test_rtf_reads_as_it_is_shown(tmp_path, middle, shown):
    file = rf"{RTF}The mill sold {middle} sacks.\par}}"
    assert sentences(tmp_path / "a.rtf", file) == [f"The mill sold {shown} sacks."]


def test_rtf_structure_under_any_name(tmp_path):
    box = rf"{{\shp{{\*\shpinst{{\sp{{\sn a}}{{\sv 1}}}}{{\shptxt {A}\par}}}}}}"
    body = rf"\s1 Mills\par\pard\s2 {D}\par\pard {B[:9]}{box}{B[9:]}\par{{\listtext 1.\tab}}Sell it"
    for name in ("a.rtf", "a.txt"):
        cluster = read(tmp_path / name, f"{RTF}{body}}}")
        assert [sentence.text for sentence in cluster.sentences] == [A, B, "Sell it"]
        assert structure(cluster)[1:] == [("Mills", False), ("Mills", True)]
        assert cluster.documents[0].author == "Ann Vale"


def book(**more):
    head = '<head><title/><link rel="stylesheet" href="../s.css"/></head>'
    note = f'<aside epub:type="footnote"><p>{D}</p></aside>'
    package = """<package><title>The mill</title><manifest><item id="b" href="t/b%20c.xhtml"/>
    <item id="a" href="t/a.xhtml"/><item id="n" href="n.xhtml" properties="nav"/></manifest>
    <spine><itemref idref="n"/><itemref idref="a"/><itemref idref="b"/></spine></package>"""
    parts = {
        "META-INF/container.xml": '<c><rootfile full-path="o/p.opf"/></c>',
        "o/p.opf": package,
        "o/s.css": ".gone { display: none }",
        "o/n.xhtml": f"<p>{C}</p>",
        "o/t/b c.xhtml": f'<html>{head}<p>{B}<a epub:type="noteref">1</a></p>{note}</html>',
        "o/t/a.xhtml": f'<html>{head}<h1>One</h1><p>{A}</p><p class="gone">{C}</p></html>',
    }
    return zipped(parts | more)


def test_a_book_is_read_in_the_order_of_its_spine(tmp_path):
    cluster = read(tmp_path / "a.epub", book())
    assert cited(cluster) == [(A, "#section=1"), (B, "#section=2")]
    assert cluster.documents[0].title == "The mill"


LOCK = {"META-INF/encryption.xml": '<e><CipherReference URI="o/t/a.xhtml"/></e>'}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.epub", book(**LOCK), "DRM"),
        ("a.epub", zipped({"a.xml": ""}), "not an EPUB"),
        ("a.odt", open_document("", **{"META-INF/manifest.xml": "encryption-data"}), "password"),
        ("a.odp", b"PK", "not an OpenDocument"),
        ("a.rtf", RTF + "{" * 5000, "too deep"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, name, content, cause):
    with pytest.raises(RelisError, match=cause):
        read(tmp_path / name, content)
