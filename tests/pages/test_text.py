"""Users' text is shown as it stands, in its own direction."""

from reportlab.pdfgen.canvas import Canvas

from tests.pages.browsing import press, sentences, shown, visit, write

HEBREW = "NASA שיגרה היום לוויין חדש למסלול סביב כדור הארץ."
HEBREW += " הלוויין יצלם את הים במשך שנה שלמה ויעביר את התמונות לחוקרים."
ENGLISH = "The sign at the gate said שלום to every visitor that day."
# Where a word begins on the screen.
LEFT_EDGE = """(element, word) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (!walker.nextNode().data.includes(word));
    const range = new Range(), start = walker.currentNode.data.indexOf(word);
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, start + word.length);
    return range.getBoundingClientRect().left;
}"""


def runs_left_to_right(element, *words):
    edges = [element.evaluate(LEFT_EDGE, word) for word in words]
    return edges == sorted(edges)


def test_each_text_and_label_keeps_its_direction(site, page, tmp_path):
    folder = write(tmp_path / "תיק", news_txt=HEBREW, סקר_csv=f"id,comment\n1,{ENGLISH}\n")
    visit(page, site.start(folder, readable=False))
    assert site.workspace.cluster.language == "he"
    english = page.locator(".sentences > li", has_text="The sign")
    for place in (english.locator("p"), page.locator("mark", has_text="The sign")):
        assert runs_left_to_right(place, "sign", "שלום", "every")
    assert runs_left_to_right(english.locator(".source"), "סקר", "csv", "row", "2")
    assert runs_left_to_right(page.locator(".quote", has_text="NASA"), "היום", "שיגרה", "NASA")
    english.get_by_role("button", name="Remove").click()
    page.get_by_text("Removed sentences").click()
    assert runs_left_to_right(page.locator("#removed li span"), "sign", "שלום", "every")


def test_markup_in_a_plain_column_is_quoted_as_it_stands(site, page, tmp_path):
    texts = [
        "The booking form breaks when I type <br> in the name.",
        "The receipt prints &amp; in place of the sign.",
        "The showers on the quay are clean and always hot.",
    ]
    rows = "".join(f"{number},{text}\n" for number, text in enumerate(texts))
    visit(page, site.start(write(tmp_path / "survey", rows_csv=f"id,comment\n{rows}")))
    assert sorted(sentences(page)) == texts


def test_a_placeholder_title_gives_way_to_the_file_name(site, page, tmp_path):
    texts = {"(anonymous)": "The ferry will run daily.", "about:blank": "The mill was sold."}
    for number, (title, text) in enumerate(texts.items()):
        canvas = Canvas(str(tmp_path / f"report-{number}.pdf"))
        canvas.setTitle(title)
        canvas.drawString(72, 720, text)
        canvas.save()
    press(visit(page, site.start(tmp_path)), "Briefing")
    page.select_option("#by", "document")
    page.locator(".group h2", has_text="report-1").wait_for()
    assert "report-0.pdf, page 1" in shown(page)
    assert not any(title in shown(page, "#page") for title in texts)
