import shutil
from contextlib import ExitStack
from queue import Queue
from threading import Event, Thread

import pytest

from relis_gym.pages import server
from tests.helpers import FLOOD, TIMEOUT
from tests.pages.browsing import MARKUP


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * TIMEOUT)
    with sync_playwright() as playwright:
        arguments = ["--disable-quic", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=chromium, args=arguments)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A small laptop's tab, which must raise no error and ask no other machine for anything."""
    permissions = ["clipboard-read", "clipboard-write"]
    context = browser.new_context(viewport={"width": 1366, "height": 657}, permissions=permissions)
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


class Servers(ExitStack):
    """Serves apps from this process. `close` stops them, and frees their ports."""

    def start(self, app, root="/", *, port=0, until=None):
        listener, until, addresses = server.listen(port), until or Event(), Queue()

        def run():
            with listener:
                server.run(app, listener, root, addresses.put, until)

        thread = Thread(target=run, daemon=True)
        thread.start()
        self.callback(thread.join, TIMEOUT)
        self.callback(until.set)
        return addresses.get(timeout=TIMEOUT)


@pytest.fixture
def servers(monkeypatch):
    monkeypatch.setattr(server, "_WAKE", 0.02)
    monkeypatch.setattr("webbrowser.open", lambda address: None)
    with Servers() as servers:
        yield servers
