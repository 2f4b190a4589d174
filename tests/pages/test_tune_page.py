import json
from threading import Event
from urllib.parse import urlsplit

import pytest

from relis_gym.output.sharing import Sharing
from relis_gym.pages.tune_app import create_app
from relis_gym.tuning import Tuner
from tests.helpers import TIMEOUT, running
from tests.pages.browsing import (
    address_of,
    check_sources,
    is_on_screen,
    press,
    sentences,
    settled,
    slow_double_click,
    token_of,
)


def app_of(tuner, rounds=10):
    return create_app(tuner, rounds, Event(), Sharing.of(tuner.task.cluster))


def choices(tuner):
    return [answer.choice for answer in tuner.answers]


def test_a_sitting_by_keyboard(documents, tmp_path, page):
    save = tmp_path / "answers.json"
    with running("tune", documents, "--web", "--save", save, "--format", "json") as process:
        page.goto(address_of(process))
        assert page.locator(".pair h2").all_inner_texts() == ["A", "B"]
        assert all(map(is_on_screen, page.locator("form button").all()))
        page.keyboard.press("PageDown")
        page.wait_for_function("() => scrollY > 0")
        check_sources(page, page.locator("#b .differs").first)
        for key, question in (("a", 2), ("s", 3), ("f", 3), ("u", 2)):
            page.keyboard.press(key)
            settled(page)
            assert f"Question {question} of 10" in page.locator("form").inner_text()
        page.dispatch_event("body", "keydown", {"key": "נ", "code": "KeyB"})
        settled(page)
        assert [answer["choice"] for answer in json.loads(save.read_text())["answers"]] == [
            "a",
            "b",
        ]

        page.keyboard.press("f")
        page.keyboard.press("Enter")
        assert process.wait(timeout=TIMEOUT) == 0
        summary = json.loads(process.stdout.read())["summary"]
    page.wait_for_selector(".finished")
    page.reload()
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert " ".join(sentences(page)) == page.evaluate("navigator.clipboard.readText()") == summary


def test_a_slow_double_click_counts_once(example, servers, page):
    tuner = Tuner(example)
    page.goto(servers.start(app_of(tuner)))
    slow_double_click(page, page.locator("#choice-a"), 350)
    slow_double_click(page, page.locator("#choice-b"), 450)
    assert choices(tuner) == ["a", "b"]
    slow_double_click(page, page.locator("#choice-undo"), 400)
    assert choices(tuner) == ["a"]


def test_answers_after_a_restart_and_from_a_second_tab(example, servers, page, tmp_path):
    address = servers.start(app_of(Tuner(example, save=tmp_path / "mine.json")))
    page.goto(address)
    press(page, "Choose A")
    servers.close()
    press(page, "Skip")
    assert "relis is not running" in page.get_by_role("alert").inner_text()

    tuner = Tuner(example, save=tmp_path / "mine.json")
    servers.start(app_of(tuner), port=urlsplit(address).port)
    second = page.context.new_page()
    second.goto(address)
    press(page, "Choose B")
    assert not page.locator("#notice").inner_text()
    press(second, "Choose A")
    assert "not recorded" in second.get_by_role("alert").inner_text()
    assert choices(tuner) == ["a", "b"]
    assert sentences(second, "#a") == sentences(page, "#a")


def test_the_released_routes(example):
    tuner, finished = Tuner(example), Event()
    client = create_app(tuner, 1, finished, Sharing.of(example)).test_client()

    def post(choice, token=None):
        form = {"choice": choice, "token": token or token_of(client.get("/"))}
        with client.post("/answer", data=form) as response:
            return response.status_code, response.location

    first = client.get("/")
    assert '<form method="post" action="/answer">' in first.text
    assert '<button name="choice" value="a"' in first.text
    assert post("maybe") == (400, None)
    assert [post("a", token_of(first)) for _ in range(2)] == [(303, "/")] * 2
    assert [post("b"), post("finish", "stale")] == [(303, "/")] * 2
    assert (choices(tuner), finished.is_set()) == (["a"], False)
    assert (post("finish"), finished.is_set()) == ((200, None), True)


def test_an_answer_that_cannot_be_saved_is_explained(example, tmp_path):
    tuner = Tuner(example, save=tmp_path / "mine.json")
    client = app_of(tuner).test_client()
    (tmp_path / "mine.json").unlink()
    (tmp_path / "mine.json").mkdir()
    response = client.post("/answer", data={"choice": "a", "token": token_of(client.get("/"))})
    assert (response.status_code, tuner.answers) == (409, [])
    assert "it is a folder" in response.text
    assert "Back to the page" in response.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"},
    ],
)
def test_strangers_are_told_what_to_do_and_change_nothing(example, headers):
    tuner = Tuner(example)
    client = app_of(tuner).test_client()
    form = {"choice": "a", "token": token_of(client.get("/"))}
    shown = client.get("/", headers=headers)
    assert (shown.status_code, "Copy the address" in shown.text) == (403, True)
    assert client.post("/answer", data=form, headers=headers).status_code == 403
    assert not tuner.answers
