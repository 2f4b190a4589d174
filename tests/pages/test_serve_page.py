import json
import signal
import sys
from pathlib import Path
from queue import Queue
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from relis_gym import Cluster, Request, summarize
from relis_gym.output.sharing import Sharing
from relis_gym.pages.serve_app import create_app, secret_digest
from relis_gym.pages.workspace import Workspace
from tests.helpers import FLOOD, TIMEOUT, running
from tests.pages.browsing import (
    address_of,
    check_sources,
    is_on_screen,
    press,
    sentences,
    settled,
    slow_double_click,
)

ROOT = "/a-secret/"


def app_of(cluster, **options):
    workspace = Workspace(cluster, Request(readable=True), **options)
    workspace.remember_address(0, secret_digest("a-secret"))
    return create_app(workspace, Sharing.of(cluster), "flood")


def ask(page, **fields):
    for name, value in fields.items():
        page.fill(f"#{name}", str(value))
    page.keyboard.press("Enter")
    settled(page)


def mark_read(page, *names):
    page.get_by_text("Already read").click()
    for name in names:
        page.get_by_role("checkbox", name=name).click()
    settled(page)
    page.click(".name")


def state(page):
    fields = page.locator("input").evaluate_all("all => all.map(i => [i.value, i.checked])")
    return page.locator("main").text_content(), fields


def test_asking_keeping_and_removing(documents, servers, page):
    cluster = Cluster.from_paths(documents)
    page.goto(servers.start(app_of(cluster), ROOT))
    assert " ".join(sentences(page)) == summarize(cluster).text
    check_sources(page, page.locator("#best li").last)
    ask(page, query="the <b>new</b> wall", words=80)
    before = sentences(page)
    assert " ".join(before) == summarize(cluster, query="the <b>new</b> wall", words=80).text

    slow_double_click(page, page.get_by_role("button", name="Remove").first, 400)
    assert before[0] not in sentences(page)
    assert page.locator(".fresh").count() >= 1
    page.get_by_text("Removed sentences (1)").click()
    press(page, "Put back")
    assert sentences(page) == before

    press(page, "Keep", nth=-1)
    ask(page, query="", words=len(before[-1].split()))
    assert sentences(page) == before[-1:]
    ask(page, words=3)
    assert "over the budget of 3" in page.get_by_role("alert").inner_text()
    assert sentences(page) == before[-1:]
    press(page, "Kept")
    ask(page, words=100)
    assert " ".join(sentences(page)) == summarize(cluster).text


def test_files_already_read(example, servers, page):
    page.goto(servers.start(app_of(example), ROOT))
    names = [document.source for document in example.documents]
    mark_read(page, *names[:2])
    unread = Cluster.from_documents(example.documents[2:])
    assert " ".join(sentences(page)) == summarize(unread, known=example.documents[:2]).text
    mark_read(page, *names[2:])
    assert "Every file is marked as read" in page.get_by_role("alert").inner_text()
    assert page.locator("input:checked").count() == 4


def test_briefing_copy_and_download(example, servers, page):
    page.goto(servers.start(app_of(example), ROOT))
    press(page, "Copy")
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == summarize(example).text

    press(page, "Briefing")
    page.select_option("#by", "document")
    settled(page)
    ask(page, words=40)
    assert page.locator(".group").count() == 5
    removed = sentences(page, ".group")[-1]
    press(page, "Remove", nth=-1)
    shown = sentences(page, ".group")
    assert removed not in shown
    press(page, "Copy")
    page.get_by_role("button", name="Copied").wait_for()
    results = [page.evaluate("navigator.clipboard.readText()")]
    for label, name in (("Markdown", "briefing.md"), ("Web page with sources", "briefing.html")):
        page.click("#download")
        with page.expect_download() as download:
            page.get_by_role("link", name=label).click()
        assert download.value.suggested_filename == name
        results.append(download.value.path().read_text("utf-8"))
    assert all(text[:25] in result for text in shown if '"' not in text for result in results)
    assert not any("a-secret" in result for result in results)


def test_everything_outlives_a_restart_and_so_does_the_tab(page, tmp_path):
    save = tmp_path / "work.json"
    with running("serve", FLOOD, "--save", save) as process:
        address = address_of(process)
        page.goto(address)
        mark_read(page, "fictional-1-flood.txt")
        ask(page, query="flood wall", words=70)
        press(page, "Keep")
        press(page, "Remove", nth=-1)
        press(page, "Compare")
        assert all(map(is_on_screen, page.locator("form[action$=answer] button").all()))
        for name in ("Choose B", "Skip", "Undo"):
            press(page, name)
        before = state(page)
    with running("serve", FLOOD, "--save", save) as process:
        second = page.context.new_page()
        second.goto(new_address := address_of(process))
        assert state(second) == before
        press(page, "Choose A")
        assert "Pair 3" in page.locator("main").inner_text()
        press(second, "Choose B")
        assert "not recorded" in second.get_by_role("alert").inner_text()
        best = sentences(page)
        press(page, "Summary")
        assert sentences(page) == best
        if sys.platform != "win32":
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=TIMEOUT) == 0
            assert save.stat().st_mode & 0o777 == 0o600
    assert [answer["choice"] for answer in json.loads(save.read_text())["answers"]] == ["b", "a"]
    assert address != new_address
    assert urlsplit(new_address).path.strip("/") not in save.read_text()


def test_the_forms_work_without_scripts(example, servers, browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(servers.start(app_of(example), ROOT))
        removed = sentences(page)[0]
        page.get_by_role("button", name="Remove").first.click()
        page.get_by_text("Removed sentences (1)").wait_for()
        assert removed not in sentences(page)


def test_the_browser_is_given_the_secret_in_a_private_file(example, servers, page, monkeypatch):
    opened = Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    address = servers.start(app_of(example), ROOT)
    argument = opened.get(timeout=TIMEOUT)
    folder = Path(url2pathname(urlsplit(argument).path)).parent
    assert "a-secret" not in argument
    assert sys.platform == "win32" or folder.stat().st_mode & 0o077 == 0
    page.goto(argument, wait_until="commit")
    page.wait_for_selector("#best")
    assert page.url == address
    servers.close()
    assert not folder.exists()


@pytest.mark.parametrize("path", ["/", "/guess/", "/guess/summary.md", "/summary.md", "/é/"])
def test_nothing_shows_without_the_secret(example, path):
    response = app_of(example).test_client().get(path, follow_redirects=True)
    assert response.status_code == 403
    assert "the terminal shows" in response.text
    assert "Marrow" not in response.text


@pytest.mark.parametrize(
    ("path", "form", "cause"),
    [
        ("ask", {"query": "", "words": "many"}, "whole number"),
        ("ask", {"query": "", "words": "2"}, "Nothing fits"),
        ("ask", {"query": "?!", "words": "50"}, "query is empty"),
        ("view", {"view": "other"}, "Unknown view"),
        ("sentence", {"keep": "0"}, "no longer in the documents"),
    ],
)
def test_a_bad_form_is_explained_and_changes_nothing(example, tmp_path, path, form, cause):
    client = app_of(example, save=tmp_path / "work.json").test_client()
    before = (tmp_path / "work.json").read_bytes()
    assert cause in client.post(ROOT + path, data=form, follow_redirects=True).text
    assert (tmp_path / "work.json").read_bytes() == before


def test_a_reward_that_cannot_be_tuned_still_summarises(example):
    client = app_of(example, reward="rouge").test_client()
    comparing = client.post(f"{ROOT}view", data={"view": "compare"}, follow_redirects=True)
    assert "exactly in coverage form" in comparing.text
    assert "Marrow" in client.get(f"{ROOT}summary.md").text
