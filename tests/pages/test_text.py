"""Users' text is shown as it stands, in its own direction."""

from reportlab.pdfgen.canvas import Canvas

from relis_gym import Cluster
from relis_gym.text.document import Document, Passage
from tests.pages.browsing import check_access, downloads, press, sentences, shown, visit, write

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


def test_a_quotation_does_not_turn_its_sentence_around(site, page, tmp_path):
    english = "The banner read «مرحبا بكم في مدينتنا الجميلة», «شكرا لكم جميعا» all week."
    hebrew = "הריצו sudo apt install python3 python3-pip לפני ההתקנה."
    visit(page, site.start(write(tmp_path / "notes", a_txt=english, b_txt=hebrew), readable=False))
    page.set_viewport_size({"width": 900, "height": 657})  # at which no sentence is wrapped
    for kind in (".quote", "mark"):
        first, second = (page.locator(kind, has_text=word) for word in ("banner", "sudo"))
        assert runs_left_to_right(first, "banner", "بكم", "مرحبا", "شكرا", "week")
        assert runs_left_to_right(second, "לפני", "sudo", "install", "הריצו")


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


def test_minutes_name_their_speakers_everywhere(site, page, tmp_path):
    turns = [
        ("Mira Oake", "The slipway crane failed its yearly inspection last week."),
        ("Tom Brack", "I suggest that we hire a mobile crane for the spring."),
        ("Mira Oake", "We have decided to hire a mobile crane until the repair is finished."),
        ("Tom Brack", "I will send the order for the new cable by Friday."),
    ]
    cues = [
        f"00:0{n}:00.000 --> 00:0{n}:09.000\n<v {who}>{said}" for n, (who, said) in enumerate(turns)
    ]
    visit(page, site.start(write(tmp_path / "board", call_vtt="\n\n".join(["WEBVTT", *cues]))))
    press(page, "Minutes")
    assert page.locator(".group h2").all_inner_texts() == ["Decisions", "Actions", "Open questions"]
    assert "None found" in page.locator(".group").last.inner_text()
    scope = page.locator(".group li", has_text="by Friday").locator(".scope").inner_text()
    assert scope.startswith("Tom Brack")
    assert page.locator(".speaker").all_inner_texts() == [who for who, _ in turns]
    press(page, "Copy")
    for text in (page.evaluate("navigator.clipboard.readText()"), *downloads(page)):
        assert all(part in text for part in ("Decisions", "Tom Brack", "00:03:00", turns[3][1]))
    check_access(page)


def test_recognised_text_says_so_everywhere(site, page):
    text = "The ferry company will run four extra crossings on market days."
    scan = Document(text, "scan.pdf", passages=(Passage(0, recognised=True),))
    visit(page, site.start(read=lambda: Cluster.from_documents([scan])))
    for text in (shown(page, "#best"), *downloads(page)):
        assert "recognised" in text.lower()
