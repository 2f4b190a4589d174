import os
import shutil
from contextlib import ExitStack
from queue import Queue
from threading import Event, Thread

import pytest

from relis_gym import Cluster, Request
from relis_gym.pages import server
from relis_gym.pages.app import create_app, secret_digest
from relis_gym.pages.folder import Folder
from relis_gym.pages.workspace import Workspace
from tests.helpers import FLOOD, TIMEOUT
from tests.pages.browsing import MARKUP, ROOT


def installed(*names):
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None and not os.environ.get("CI"):
        pytest.skip(f"needs {names[0]} on the PATH")
    assert program, f"{names[0]} is not installed"
    return program


@pytest.fixture(scope="package")
def browser():
    program = installed("chromium", "google-chrome")
    from playwright.sync_api import sync_playwright

    arguments = ["--disable-quic", "--disable-background-networking"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=arguments) as browser,
    ):
        yield browser


@pytest.fixture
def firefox(tmp_path):
    """The system's own Firefox, which Playwright cannot drive."""
    program = installed("firefox-esr", "firefox")
    from marionette_driver.marionette import Marionette

    with server.listen(0) as free:
        port = free.getsockname()[1]
    log = str(tmp_path / "firefox.log")
    tab = Marionette(bin=program, port=port, headless=True, gecko_log=log, workspace=str(tmp_path))
    tab.start_session()
    yield tab
    tab.cleanup()


@pytest.fixture
def page(browser):
    """A small laptop's tab, which must raise no error and ask no other machine for anything."""
    permissions = ["clipboard-read", "clipboard-write"]
    context = browser.new_context(viewport={"width": 1366, "height": 657}, permissions=permissions)
    context.set_default_timeout(1000 * TIMEOUT / 3)  # a kernel may have to be compiled
    errors, addresses = [], []
    context.on("weberror", lambda event: errors.append(event.error))
    context.on("request", lambda request: addresses.append(request.url))
    yield context.new_page()
    context.close()
    assert not errors
    assert all(address.startswith(("http://127.0.0.1:", "file:")) for address in addresses)


@pytest.fixture
def documents(tmp_path):
    """The example with markup in every file and, where the system allows it, in every name."""
    folder = shutil.copytree(FLOOD, tmp_path / "documents")
    for path in list(folder.iterdir()):
        path.write_text(f"{path.read_text()}\n{MARKUP}")
        path.rename(folder / f"{'&lt;' if path.drive else '<i>'}{path.name}")
    return folder


class Site:
    """`relis serve` in this process. Starting it again is a restart, on the same port."""

    def __init__(self):
        self._running, self._port = ExitStack(), 0

    def start(self, *paths, read=Cluster.example, reward="default", save=None, **asked):
        self.stop()
        read = (lambda: Cluster.from_paths(paths)) if paths else read
        folder = Folder(read, list(map(str, paths)), save)
        request = Request(readable=True).but(**asked)
        self.workspace = Workspace(folder.cluster, request, reward=reward, save=save)
        self.app = create_app(self.workspace, folder)
        listener = self._running.enter_context(server.listen(self._port))
        self._port, until, addresses = listener.getsockname()[1], Event(), Queue()
        self.workspace.remember_address(self._port, secret_digest(ROOT.strip("/")))
        arguments = self.app, listener, ROOT, addresses.put, until
        thread = Thread(target=server.run, args=arguments, daemon=True)
        thread.start()
        self._running.callback(thread.join, TIMEOUT)
        self._running.callback(until.set)
        self.address = addresses.get(timeout=TIMEOUT)
        return self.address

    def stop(self):
        self._running.close()

    @property
    def answers(self):
        return [answer.choice for answer in self.workspace.choices.answers]


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr(server, "_WAKE", 0.02)
    monkeypatch.setattr("webbrowser.open", lambda address: None)
    site = Site()
    yield site
    site.stop()


@pytest.fixture
def save(tmp_path):
    return tmp_path / "work.json"
