import json
import re
import shutil
from threading import Event

import pytest

from relis_gym.pages.server import create_app
from relis_gym.tuning import Tuner
from tests.helpers import FLOOD, running

MARKUP = "The flood wall said <img src=x onerror=alert(1)> and <b>{{ 7 * 7 }}</b> today."


@pytest.fixture
def documents(tmp_path):
    folder = shutil.copytree(FLOOD, tmp_path / "documents")
    for path in list(folder.iterdir()):
        path.write_text(f"{path.read_text()}\n{MARKUP}")
        path.rename(folder / f"<i>{path.name}")
    return folder


def check_page(page, sentences):
    assert MARKUP in page.locator("aside").inner_text()
    assert page.locator("img, b, i").count() == 0
    for item in page.locator(sentences).all():
        item.locator("a").click()
        assert page.locator("mark:target").inner_text() == item.locator("p").inner_text()
    for width in (360, 1400):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_report(relis, documents, tmp_path, page):
    report = tmp_path / "report.html"
    report.write_text(relis("summarize", documents, "--format", "html").out, "utf-8")
    page.goto(report.as_uri())
    assert page.locator(".sentences li").count() >= 3
    check_page(page, ".sentences li")
    for item in page.locator(".sentences li").all():
        concept = item.locator(".concept").first.inner_text()
        assert concept in item.locator("p").inner_text()
    assert page.locator("svg polyline").count() == 2
    assert page.requests == [report.as_uri()]


def test_tuning_by_keyboard(documents, tmp_path, page):
    save = tmp_path / "answers.json"
    with running("tune", documents, "--web", "--save", save, "--format", "json") as process:
        address = next(
            m[0] for line in process.stderr if (m := re.search(r"http://127\.0\.0\.1:\d+/", line))
        )
        page.goto(address)
        check_page(page, ".pair li")
        assert page.locator(".differs").count() >= 1
        for key, question in (("a", 2), ("s", 3), ("u", 2), ("b", 3)):
            page.keyboard.press(key)
            page.get_by_text(f"Question {question} of 10").wait_for()
        assert [answer["choice"] for answer in json.loads(save.read_text())["answers"]] == [
            "a",
            "b",
        ]
        page.keyboard.press("f")
        page.get_by_role("heading", name="Finished").wait_for()
        summary = json.loads(process.stdout.read())["summary"]
        assert summary == " ".join(page.locator("#best p").all_inner_texts())
        assert process.wait() == 0
    assert all(url.startswith(address) for url in page.requests)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_strangers_and_stale_pages_change_nothing(example, headers):
    tuner = Tuner(example)
    client = create_app(tuner, 10, Event()).test_client()
    form = {
        "choice": "a",
        "token": re.search(r'name="token" value="(.*?)"', client.get("/").text)[1],
    }
    assert client.get("/", headers=headers).status_code == 403
    assert client.post("/answer", data=form, headers=headers).status_code == 403
    assert not tuner.answers
    for _ in range(2):
        client.post("/answer", data=form)
    assert len(tuner.answers) == 1
