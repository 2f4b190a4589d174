"""Questions, the way back to earlier ones, and long work."""

import time
from threading import Event

import pytest

from relis_gym.output.wording import CLOSEST
from relis_gym.pages import app
from relis_gym.reward_models import make_reward
from relis_gym.summarizing.summary import NOT_FOUND, UNCERTAIN
from relis_gym.support.progress import progress
from tests.helpers import TIMEOUT
from tests.pages.browsing import (
    ask,
    check_access,
    downloads,
    is_on_screen,
    press,
    sentences,
    settled,
    shown,
    title_of_downloads,
    visit,
)

COST = "What will the new wall cost?"
SHELTER = "Where did residents shelter?"


class Slow:
    """A user's reward that takes its time over a query, and says how far it is."""

    def __init__(self):
        self.may_end = Event()

    def bind(self, cluster, words):
        with progress("Thinking it over", total=4) as advance:
            advance(1)
            while cluster.query and not self.may_end.wait(0.05):
                advance(0)
        return make_reward("concepts-v2").bind(cluster, words)


@pytest.fixture
def slow():
    reward = Slow()
    yield reward
    reward.may_end.set()


def test_the_answer_comes_first_in_its_passage(site, page, models):
    ask(visit(page, site.start()), query="How many people were treated for injuries?")
    answer = "Nobody was killed, but eleven people were treated for cold and minor injuries."
    assert sentences(page)[0] == shown(page, ".passage .quote") == answer
    assert shown(page, ".passage .around").endswith("1,400 residents from their homes.")
    assert is_on_screen(page.locator(".passage"))
    assert title_of_downloads(page) == ("answer.md", "# Answer", "Answer")
    press(page, "Copy")
    assert "1,400" not in page.evaluate("navigator.clipboard.readText()")
    check_access(page)


def test_not_found_and_uncertain_are_said_everywhere(site, page, models, monkeypatch):
    ask(visit(page, site.start()), query="How many goals did the mayor score in the cup final?")
    closest = sentences(page, "#closest")
    assert (shown(page, "h1"), sentences(page), len(closest)) == ("Not found", [], 3)
    for text in (shown(page), *downloads(page)):
        assert all(part in text for part in (NOT_FOUND, CLOSEST, closest[0][:25]))
    check_access(page)
    press(page, "Compare")
    assert (shown(page, "h1"), shown(page, "[data-status]")) == ("Nothing to compare", NOT_FOUND)

    monkeypatch.setattr("relis_gym.summarizing.summary.UNCERTAIN_BELOW", 1.0)
    ask(page, query=COST)
    assert shown(page, "h1") == "Possible answer"
    assert all(UNCERTAIN in text for text in (shown(page), *downloads(page)))


def test_each_question_keeps_its_own_choices_and_is_one_click_away(site, page, save):
    visit(page, site.start(save=save, reward="concepts-v2"))
    general = sentences(page)
    ask(page, query=COST)
    press(page, "Remove")
    press(page, "Keep", nth=-1)
    about_cost = sentences(page)
    ask(page, query=SHELTER)
    assert page.locator(".kept, .set-aside").count() == 0
    press(visit(page, site.start(save=save, reward="concepts-v2")), COST)
    assert (page.input_value("#query"), sentences(page)) == (COST, about_cost)
    press(page, "Main points")
    assert sentences(page) == general
    assert page.locator(".earlier button").all_inner_texts() == [COST, SHELTER]


@pytest.fixture(params=["chromium", "firefox"])
def tab(request):
    """A browser's way to open an address, evaluate an expression, and reload."""
    if request.param == "chromium":
        page = request.getfixturevalue("page")
        return page.goto, page.evaluate, page.reload
    firefox = request.getfixturevalue("firefox")
    return firefox.navigate, lambda code: firefox.execute_script(f"return {code}"), firefox.refresh


def test_back_and_reload_show_what_the_tab_showed(site, tab):
    def after(code, query):
        evaluate(f"void ({code})")
        while evaluate(
            f"{one}('[aria-busy]') !== null || {one}('#query').defaultValue !== {query!r}"
        ):
            time.sleep(0.1)
        fields = "[...document.querySelectorAll('input')].map(i => [i.value, i.checked])"
        return evaluate(f"[{fields}, {one}('#best').textContent]")

    def asking(query, words):
        typed = f"{one}('#query').value = {query!r}, {one}('#words').value = {words}"
        return after(f"{typed}, {one}('#update').click()", query)

    (navigate, evaluate, reload), one = tab, "document.querySelector"
    navigate(site.start(reward="concepts-v2"))
    after("0", "")
    after(f"{one}('.files input').click()", "")
    first, second = asking(COST, 60), asking(SHELTER, 40)
    assert first != second
    assert after("history.back()", COST) == first
    assert after("history.forward()", SHELTER) == second
    site.workspace.change(query="the question of another tab")
    evaluate(f"{one}('#query').value = 'never asked'")
    reload()
    assert after("0", SHELTER) == second
    assert after("history.back()", COST) == first


def test_a_question_waits_while_the_length_is_changed(site, page):
    visit(page, site.start(reward="concepts-v2"))
    page.fill("#query", "half a ques")
    for words, key in ((60, "Tab"), (40, "Enter")):
        page.fill("#words", str(words))
        page.keyboard.press(key)
        settled(page)
        assert (site.workspace.choices.words, site.workspace.choices.query) == (words, None)
        assert page.input_value("#query") == "half a ques"


def test_one_click_leads_from_the_length_to_its_download(site, page):
    visit(page, site.start(reward="concepts-v2"))
    page.fill("#words", "60")
    with page.expect_response("**/ask?*"):  # which comes while the button is held down
        page.hover("#download")
        page.mouse.down()
    page.mouse.up()
    settled(page)
    assert page.locator("#as-md").is_visible()

    held = []
    page.route("**/ask?*", lambda route: held.append(route))
    page.fill("#words", "25")
    with page.expect_request("**/ask?*"):
        page.click("#download")
    page.click("#as-md")
    with page.expect_download() as started:
        held[0].continue_()
    markdown = started.value.path().read_text("utf-8")
    assert markdown.count("\n- ") == len(sentences(page)) == 1


def test_long_work_shows_progress_and_can_be_stopped(site, page, slow):
    visit(page, site.start(reward=slow))
    general = sentences(page)
    page.fill("#query", COST)
    page.keyboard.press("Enter")
    page.get_by_text("Thinking it over").wait_for()
    assert page.locator("#progress progress").get_attribute("value") == "0.25"
    page.locator(".source").first.click()
    assert page.locator("mark:target").inner_text() == general[0]
    assert (
        general[0][:20]
        in page.request.get(page.locator(".menu a").first.evaluate("a => a.href")).text()
    )
    press(page, "Stop")
    assert (shown(page, "#notice"), sentences(page)) == (
        "Nothing was changed. You stopped it.",
        general,
    )
    assert page.input_value("#query") == COST


def test_a_choice_made_while_waiting_is_about_what_was_shown(site, page, slow):
    visit(page, site.start(reward=slow))
    page.fill("#query", COST)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Keep").first.click()
    slow.may_end.set()
    settled(page)
    assert (page.input_value("#query"), page.locator(".kept").count()) == (COST, 0)
    press(page, "Main points")
    assert page.locator(".kept").count() == 1


def test_a_page_that_is_opened_during_long_work_is_not_blank(site, page, slow, monkeypatch):
    monkeypatch.setattr(app, "_PATIENCE", 0.1)
    page.goto(site.start(reward=slow, query=COST), timeout=1000 * TIMEOUT)
    page.get_by_text("Thinking it over").wait_for()
    page.fill("#query", "the next ques")
    slow.may_end.set()
    settled(page)
    assert any("15 million" in text for text in sentences(page))
    assert page.input_value("#query") == "the next ques"
