import json
import shlex
import shutil
import signal
import sys

import pytest

from relis_gym import summarize
from tests.helpers import FLOOD, TIMEOUT, running
from tests.pages.browsing import (
    address_of,
    check_sources,
    double_click,
    download,
    is_on_screen,
    press,
    sentences,
    settled,
    shown,
    tick,
    visit,
    write,
)


def compare(page, address):
    press(visit(page, address), "Compare")
    return page


def type_keys(page, keys):
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def test_compare_ends_and_its_file_is_a_reward(site, page, relis, save):
    compare(page, site.start(FLOOD, save=save))
    before = sentences(page)
    assert all(map(is_on_screen, page.locator("#comparison button").all()))
    type_keys(page, "bssu")
    assert "Pair 2 of 10" in shown(page)
    type_keys(page, "b")
    press(page, "Finish")
    after = sentences(page)
    gained, lost = sentences(page, ".gained"), sentences(page, "#lost")
    assert (set(gained), set(lost)) == (set(after) - set(before), set(before) - set(after))
    assert gained
    assert f"Your 2 answers brought in {len(gained)} sentence" in shown(page)

    command = shlex.split(shown(page, "#command"))[1:]
    for arguments in (command, ["summarize", FLOOD, "--reward", download(page, "Your answers")]):
        assert relis(*arguments, "--format", "json").json()["summary"] == " ".join(after)
    assert after[0][:25] in download(page, "Markdown").read_text("utf-8")
    press(page, "Answer 5 more")
    assert "Pair 3 of 7" in shown(page)
    press(page, "Finish")
    page.click("#start-over")
    press(page, "Forget all my answers")
    assert (sentences(page), site.answers) == (before, [])


@pytest.mark.parametrize("job", ["serve", "tune"])
def test_the_command_gives_the_summary_on_the_screen(job, page, relis, save, tmp_path, monkeypatch):
    folder = shutil.copytree(FLOOD, tmp_path / "my notes")
    known = (folder / "fictional-1-flood.txt").rename(tmp_path / "known.txt")
    options = ["--web", "--seed", 3, "--all-sentences"] if job == "tune" else []
    with running(job, folder, "--known", known, "--save", save, *options) as process:
        press(visit(page, address_of(process)), "Summary")
        tick(page, "fictional-3")
        press(page, "Remove")
        press(page, "Keep", nth=-1)
        for name in ("Compare", "Choose B", "Finish"):
            press(page, name)
        if job == "tune":  # whose file has only the answers
            with page.expect_download() as started:
                page.get_by_role("link", name="download your choices").click()
            started.value.save_as(tmp_path / started.value.suggested_filename)
            monkeypatch.chdir(tmp_path)
        command = shlex.split(shown(page, "#command"))[1:]
        assert relis(*command, "--format", "json").json()["summary"] == " ".join(sentences(page))


def test_an_answer_counts_though_a_file_has_come(site, page, tmp_path):
    folder = shutil.copytree(FLOOD, tmp_path / "notes")
    compare(page, site.start(folder))
    pair = tuple(tuple(sentences(page, side)) for side in ("#a", "#b"))
    write(folder, new_txt="A second flood hit Marrow Bridge on Sunday and destroyed the new wall.")
    (folder / "fictional-1-flood.txt").unlink()
    press(page, "Choose B")
    assert (shown(page, "#notice"), "Pair 2 of" in shown(page)) == ("", True)
    assert [answer[:3] for answer in site.workspace.choices.answers] == [(*pair, "b")]
    write(folder, newer_txt="The inquiry into the flood wall of Marrow Bridge blamed the council.")
    press(page, "Undo")
    assert (shown(page, "#notice"), site.answers) == ("", [])


def test_a_double_press_is_one_answer(site, page):
    compare(page, site.start())
    page.keyboard.press("a")
    page.wait_for_timeout(200)
    type_keys(page, "a")
    double_click(page, page.locator("#choice-b"), gap=250, apart=14)
    assert site.answers == ["a", "b"]
    double_click(page, page.locator("#choice-undo"), gap=250)
    assert site.answers == ["a"]


def test_a_lost_reply_loses_nothing_and_doubles_nothing(site, page):
    def lose_reply(route):
        route.fetch()
        route.abort()

    compare(page, site.start())
    for name, answers in (("Choose A", ["a"]), ("Choose B", ["a", "b"]), ("Undo", ["a"])):
        page.route("**/answer?*", lose_reply, times=1)
        press(page, name)
        assert (site.answers, shown(page, "#notice")) == (answers, "")
        assert f"Pair {len(answers) + 1} of" in shown(page)

    page.route("**/answer?*", lose_reply)
    press(page, "Choose B")
    page.locator("main").get_by_text("Pair 3 of").wait_for()
    assert (site.answers, shown(page, "#notice")) == (["a", "b"], "")


def test_a_tab_outlives_a_restart_and_a_stale_one_is_told(site, page, save):
    compare(page, site.start(FLOOD, save=save))
    press(page, "Choose A")
    site.stop()
    press(page, "Skip")
    assert "relis is not running" in shown(page, "#notice")
    second = visit(page.context.new_page(), site.start(FLOOD, save=save))
    page.wait_for_selector("#notice:empty", state="attached")
    settled(page)
    press(page, "Choose B")
    press(second, "Choose A")
    assert "not recorded" in shown(second, "#notice")
    assert site.answers == ["a", "b"]
    assert sentences(second, "#a") == sentences(page, "#a")


def test_an_answer_that_cannot_be_saved_does_not_count(site, page, save):
    compare(page, site.start(FLOOD, save=save))
    save.unlink()
    save.mkdir()
    press(page, "Choose A")
    assert "not recorded" in shown(page, "#notice")
    assert ("Pair 1 of" in shown(page), site.answers) == (True, [])


@pytest.mark.skipif(sys.platform == "win32", reason="needs Ctrl-C as a signal")
def test_tune_opens_the_page_at_compare(documents, save, page):
    options = "--web", "--rounds", 2, "--save", save, "--format", "json"
    with running("tune", documents, *options) as process:
        address = address_of(process)
        assert page.request.get(address.rsplit("/", 2)[0]).status == 403
        check_sources(visit(page, address), page.locator("#b .differs").first)
        type_keys(page, "as")
        page.dispatch_event("body", "keydown", {"key": "נ", "code": "KeyB"})
        settled(page)
        assert shown(page, "h1") == "That is enough to go on"
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=TIMEOUT) == 0
        assert json.loads(process.stdout.read())["summary"] == " ".join(sentences(page))
    record = json.loads(save.read_text())
    assert [answer["choice"] for answer in record["answers"]] == ["a", "skip", "b"]
    assert (record["format"], save.stat().st_mode & 0o777) == ("relis-preferences", 0o600)


def test_a_reward_that_cannot_be_tuned_still_summarises(example, site, page):
    compare(page, site.start(reward="rouge"))
    assert "exactly in coverage form" in shown(page)
    press(page, "Summary")
    assert " ".join(sentences(page)) == summarize(example, reward="rouge").text
