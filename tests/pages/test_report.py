import pypdfium2
import pytest

from relis_gym import Cluster, summarize
from relis_gym.pages.reasons import reasons
from relis_gym.pages.report import render_report
from tests.pages.browsing import check_sources, sentences


@pytest.fixture
def report(relis, page, tmp_path):
    def show(*arguments):
        path = tmp_path / "report.html"
        path.write_text(relis("summarize", *arguments, "--format", "html").out, "utf-8")
        page.goto(path.as_uri())
        return path.read_text("utf-8")

    return show


def test_a_summary_to_forward(report, page, documents, tmp_path):
    (documents / "broken.pdf").write_text("no PDF")
    html = report(documents)
    assert str(tmp_path) not in html
    assert '<meta name="generator" content="relis-gym">' in html
    assert "broken.pdf" in page.locator(".skipped").inner_text()
    assert not {"td", "agent's", "episodes"} & set(page.locator("main").inner_text().split())
    items = page.locator(".sentences > li")
    check_sources(page, items.last)
    for item in items.all():
        assert item.locator(".concept").first.inner_text() in item.locator("p").inner_text()
    page.locator(".sentences").select_text()
    assert page.evaluate("String(getSelection())").split() == " ".join(sentences(page, "")).split()

    printed = pypdfium2.PdfDocument(page.pdf(landscape=True))
    text = "".join(sheet.get_textpage().get_text_range() for sheet in printed)
    paragraphs = page.locator(".sentences p, .document p").all_inner_texts()
    assert len(printed) > 1
    assert all(paragraph.split()[-1] in text for paragraph in paragraphs)


def test_a_briefing_has_titles_sizes_and_counts(report, page, tmp_path):
    rows = [f"1,The kettle lid leaks hot water {when}." for when in ("daily", "often", "now")]
    rows += ["5,The kettle boils a whole litre very quickly.", "5,Its cable is long and sturdy."]
    (tmp_path / "reviews.csv").write_text("\n".join(["stars,review", *rows]))
    report(tmp_path / "reviews.csv", "--by", "stars")
    leaks = page.locator(".group", has_text="leaks")
    assert page.locator(".group").count() == 2
    assert "3 of 5 rows" in leaks.locator("header").inner_text()
    leaks.get_by_text("3 of 3 rows make this point").first.click()


def test_hebrew_runs_right_to_left_after_a_latin_word(page):
    text = "NASA שיגרה היום לוויין חדש למסלול.\f\u202bהלוויין יצלם את הים במשך שנה.\u202c"
    page.set_content(render_report(summarize(text, language="he", readable=False)))
    shown = page.locator(".sentences p, .document p")
    assert set(shown.evaluate_all("all => all.map(p => getComputedStyle(p).direction)")) == {"rtl"}
    assert "\ufffd" not in page.content()


def test_reasons_are_whole_words_that_say_something():
    texts = [
        "The U.S. sent us at least 9,000 sandbags.",
        "O'Neill's co-ordinator took the sandbags.",
    ]
    summary = summarize(Cluster.from_sentences([texts]), keep=[0, 1])
    first, second = (reason.adds for reason in reasons(summary).values())
    assert "sandbags" in first
    assert not {"us", "least", "The"} & set(first)
    assert second == ["O'Neill's", "co-ordinator"]


def test_a_very_long_document_is_abridged():
    filler = " ".join(f"Entry {n} of the ledger lists sacks of grain." for n in range(3000))
    cluster = Cluster.from_texts(f"The mill closed on Friday after a fire. {filler}")
    html = render_report(summarize(cluster, reward="icsi", words=8, keep=[0]))
    assert "characters left out" in html
    assert len(html) < len(filler) / 2
