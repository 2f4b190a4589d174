"""Who can open the page, and what a bad request does."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from queue import Queue
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from relis_gym.pages import server
from tests.helpers import FLOOD, TIMEOUT, running
from tests.pages.browsing import ROOT, address_of, ask, press, sentences, shown, tick, visit

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def opened(monkeypatch, site):
    """What the browser is told to open."""
    arguments = Queue()
    monkeypatch.setattr("webbrowser.open", arguments.put)

    def start():
        monkeypatch.setattr("sys.stderr.isatty", lambda: True)
        site.start()
        argument = arguments.get(timeout=TIMEOUT)
        assert ROOT.strip("/") not in argument
        return argument

    return start


@on_linux
def test_the_browser_needs_no_file_and_its_ticket_works_once(opened, site, page):
    ticket = opened()
    assert ticket.startswith("http://127.0.0.1:")
    assert visit(page, ticket).url == site.address
    assert page.request.get(ticket).status == 403


@on_linux
def test_the_ticket_is_of_no_use_to_another_account(opened, site, page):
    if os.getuid():
        pytest.skip("only root can act as another account")
    ticket = urlsplit(opened())
    script = f"""exec 3<>/dev/tcp/127.0.0.1/{ticket.port}
        printf 'GET {ticket.path} HTTP/1.0\\r\\nHost: {ticket.netloc}\\r\\n\\r\\n' >&3; cat <&3"""
    reply = subprocess.run(["bash", "-c", script], user=65534, capture_output=True, text=True)
    assert "once, for the account that started it" in reply.stdout
    assert visit(page, ticket.geturl()).url == site.address


def test_elsewhere_the_secret_goes_by_a_private_file(opened, site, page, monkeypatch, tmp_path):
    monkeypatch.setattr(server, "_CONNECTIONS", tmp_path / "absent")
    argument = opened()
    folder = Path(url2pathname(urlsplit(argument).path)).parent
    assert sys.platform == "win32" or folder.stat().st_mode & 0o077 == 0
    page.goto(argument, wait_until="commit")
    page.wait_for_selector("#best")
    assert page.url == site.address
    site.stop()
    assert not folder.exists()


def test_a_killed_server_resumes_with_a_new_secret_and_honours_the_old(page, save):
    with running("serve", FLOOD, "--save", save) as process:
        visit(page, address := address_of(process))
        tick(page, "fictional-1-flood.txt")
        ask(page, words=70)
        press(page, "Keep")
        before = shown(page, "#page")
    with running("serve", FLOOD, "--save", save) as process:
        second = visit(page.context.new_page(), new_address := address_of(process))
        assert shown(second, "#page") == before
        removed = sentences(page)[-1]
        press(page, "Remove", nth=-1)
        assert removed not in sentences(page)
        if sys.platform != "win32":
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=TIMEOUT) == 0
            assert save.stat().st_mode & 0o777 == 0o600
    assert address != new_address
    assert urlsplit(new_address).path.strip("/") not in save.read_text()


def test_nothing_shows_without_the_secret(site):
    site.start()
    for path in ("/", "/guess/", "/guess/summary.md", "/guess/progress", "/summary.md", "/é/"):
        response = site.app.test_client().get(path, follow_redirects=True)
        assert (response.status_code, "the terminal shows" in response.text) == (403, True)
        assert "Marrow" not in response.text


def test_strangers_are_told_what_to_do_and_change_nothing(site):
    site.start()
    client = site.app.test_client()
    for headers in (
        {"Host": "other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "cors"},
    ):
        assert "Copy the address" in client.get(ROOT, headers=headers).text
        assert client.post(f"{ROOT}ask", data={"words": 50}, headers=headers).status_code == 403
    assert site.workspace.choices.words == 100


@pytest.mark.parametrize(
    ("path", "form", "cause"),
    [
        ("ask", {"query": "", "words": "many"}, "whole number"),
        ("ask", {"query": "", "words": "2"}, "Nothing fits"),
        ("ask", {"query": "?!", "words": "50"}, "query is empty"),
        ("view", {"view": "other"}, "Unknown view"),
        ("view?words=-1", {}, "at least 1"),
        ("sentence", {"keep": "0"}, "no longer in the documents"),
        ("answer", {"choice": "maybe"}, "choice must be"),
        ("answer", {"choice": "a", "token": "x"}, "not recorded"),
    ],
)
def test_a_bad_form_is_explained_and_changes_nothing(site, save, path, form, cause):
    site.start(save=save)
    before = save.read_bytes()
    assert cause in site.app.test_client().post(ROOT + path, data=form, follow_redirects=True).text
    assert save.read_bytes() == before
