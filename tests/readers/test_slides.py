import pptx
from lxml import etree
from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_THEME_COLOR

from tests.readers.helpers import MILL, cited, read, sentences, structure

A, B, C, D = MILL


def text_box(shapes, text, top):
    frame = shapes.add_textbox(0, top, 100, 100).text_frame
    frame.text = text
    return frame.paragraphs[0]


def test_slides_are_read_from_top_to_bottom_with_their_notes(tmp_path):
    deck = pptx.Presentation()
    title, hidden, points, free = (
        deck.slides.add_slide(deck.slide_layouts[n]) for n in (5, 1, 1, 6)
    )
    title.shapes.title.text = "Mills"
    hidden.placeholders[1].text = "Nobody sees this."
    hidden.element.set("show", "0")
    points.shapes.title.text = "Plans"
    points.placeholders[1].text = "Open a museum\vin spring\nKeep the wheel"
    points.notes_slide.notes_text_frame.text = A
    row = free.shapes.add_table(1, 2, 0, 900, 100, 100).table.rows[0]
    row.cells[0].text, row.cells[1].text = "Q1", C
    text_box(free.shapes.add_group_shape().shapes.add_group_shape().shapes, B, 500)
    line = text_box(free.shapes, "It sold 10", 0)
    for text, name, value in [
        ("4", "baseline", "30000"),
        (" old", "strike", "sngStrike"),
        (" sacks", "b", "1"),
    ]:
        run = line.add_run()
        run.text = text
        run.font._element.set(name, value)
    deck.save(tmp_path / "a.pptx")
    cluster = read(tmp_path / "a.pptx")
    assert cited(cluster) == [
        ("Open a museum in spring", "#slide=3"),
        ("Keep the wheel", "#slide=3"),
        (A, "#slide=3"),
        ("It sold 10⁴ sacks", "#slide=4"),
        (B, "#slide=4"),
        (C, "#slide=4"),
    ]
    assert cluster.documents[0].title == "Mills"
    assert structure(cluster)[1:4] == [("Plans", True), ("Plans", False), (None, True)]


def test_a_box_with_an_equation_or_a_sign_is_read(tmp_path):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    line = text_box(shapes, "The dose is ", 0)
    math = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
    formula = etree.SubElement(etree.SubElement(line._p, "m"), f"{math}oMath")
    etree.SubElement(formula, f"{math}t").text = "2x"
    for text, font in [(" m", "Symbol"), ("g.", "Arial")]:
        run = line.add_run()
        run.text, run.font.name = text, font
    text_box(shapes, " ", 0)
    compatibility = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
    boxes = [shape.element for shape in shapes]
    both = etree.SubElement(boxes[0].getparent(), f"{compatibility}AlternateContent")
    for form, box in zip(("Choice", "Fallback"), boxes, strict=True):
        etree.SubElement(both, compatibility + form).append(box)
    deck.save(tmp_path / "a.pptx")
    assert sentences(tmp_path / "a.pptx") == ["The dose is 2x μg."]


def test_what_the_audience_cannot_see_is_not_read(tmp_path):
    deck = pptx.Presentation()
    white, dark, banner = (deck.slides.add_slide(deck.slide_layouts[6]) for _ in range(3))
    dark.background.fill.solid()
    dark.background.fill.fore_color.rgb = RGBColor(0, 0, 80)
    banner.shapes.add_shape(1, 0, 0, 500, 500)
    for slide, text in [(white, C), (dark, A), (banner, B)]:
        text_box(slide.shapes, text, 0).runs[
            0
        ].font.color.theme_color = MSO_THEME_COLOR.BACKGROUND_1
    text_box(white.shapes, D, deck.slide_height + 10)
    deck.save(tmp_path / "a.pptx")
    assert sentences(tmp_path / "a.pptx") == [A, B]


def test_a_body_without_an_index_is_no_title(tmp_path):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    title, body = slide.placeholders
    title.text = "Mills"
    body.text = A
    body.element.ph.attrib.clear()
    title.element.addprevious(body.element)
    deck.save(tmp_path / "a.pptx")
    cluster = read(tmp_path / "a.pptx")
    assert cited(cluster) == [(A, "#slide=1")]
    assert cluster.documents[0].title == "Mills"
