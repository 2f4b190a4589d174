"""Serve a page to this machine's own browser, and to nobody else."""

import logging
import os
import secrets
import socket
import sys
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from urllib.parse import urljoin, urlsplit

from flask import Flask, Response, abort, g, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from relis_gym.pages.rendering import render
from relis_gym.support.errors import RelisError

LOOPBACK = "127.0.0.1"
_LARGEST_FORM = 2**22  # bytes, which is room to mark 100,000 files as read
_WAKE = 0.25  # seconds; on Windows, Ctrl-C cannot interrupt a wait that has no end

_STRANGER = (
    "Only a tab that you open yourself, on this computer, may use this page. "
    "Copy the address from the terminal into the browser's address bar."
)
_NO_PAGE = "There is nothing at this address. Open the one that the terminal shows."
_HEADINGS = {403: "This page is private", 404: "No such page"}


def local_app() -> Flask:
    """An app that refuses other hosts and sites. A link may lead to its secret address."""
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=_LARGEST_FORM, MAX_FORM_MEMORY_SIZE=_LARGEST_FORM)

    @app.before_request
    def refuse_strangers() -> None:
        g.nonce = secrets.token_urlsafe()
        # Checking the host defeats DNS rebinding; checking the origin, other sites' forms.
        own_host = urlsplit(request.host_url).hostname in {LOOPBACK, "localhost"}
        own_origin = request.origin in {None, request.host_url.rstrip("/")}
        own_site = request.headers.get("Sec-Fetch-Site", "none") in {"none", "same-origin"}
        by_link = request.method == "GET" and request.headers.get("Sec-Fetch-Mode") == "navigate"
        if not (own_host and own_origin and (own_site or by_link)):
            abort(403, _STRANGER)

    @app.after_request
    def forbid_outside_content(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = (
            f"default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-{g.nonce}'; "
            "connect-src 'self'; img-src data:; form-action 'self'; "
            "frame-ancestors 'none'; base-uri 'none'"
        )
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        response = app.make_response(error.get_response())  # which keeps headers such as Allow
        heading = _HEADINGS.get(response.status_code, "That did not work")
        cause = _NO_PAGE if response.status_code in {404, 405} else error.description
        response.set_data(render("error.html", heading=heading, cause=cause, root=g.get("root")))
        return response

    return app


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    try:
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise RelisError(f"cannot listen on port {port}: {error}") from error


def run(
    app: Flask, listener: socket.socket, root: str, announce: Callable[[str], None], until: Event
) -> None:
    """Serve `app`, whose page is at the path `root`, until the event is set."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    port = listener.getsockname()[1]
    address = f"http://{LOOPBACK}:{port}{root}"
    server = make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
    with entrance(app, address) if sys.stderr.isatty() else nullcontext() as for_browser:
        serving = Thread(target=server.serve_forever, args=(_WAKE,), daemon=True)
        serving.start()
        try:
            announce(address)
            if for_browser:
                open_in_browser(for_browser)
            while not until.wait(_WAKE):
                pass
        finally:
            server.shutdown()
            serving.join()  # it closes the socket last, and a restart needs the port


# Open the page in a browser. Other accounts can read its command line, so no secret goes there.

_CONNECTIONS = Path("/proc/net/tcp")  # where Linux lists each with its account
_ESTABLISHED = "01"
_USED = (
    "This address opens the page once, for the account that started it. "
    "Open the one that the terminal shows."
)


@contextmanager
def entrance(app: Flask, address: str) -> Iterator[str]:
    """An address that leads this account to `address`, and is of no use to any other.

    On Linux it is a ticket, since a browser there may be in a sandbox that hides our files.
    """
    if _CONNECTIONS.exists():
        yield urljoin(address, _ticket(app, address))
        return
    with TemporaryDirectory(prefix="relis-", ignore_cleanup_errors=True) as private:
        forward = Path(private, "open.html")
        forward.write_text(render("forward.html", address=address), "utf-8")
        yield forward.as_uri()


def open_in_browser(address: str) -> None:
    """Open the address, without waiting for the browser."""
    # With some browsers, `open` returns only when their window closes.
    Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def _ticket(app: Flask, address: str) -> str:
    path = f"/open-{secrets.token_urlsafe(16)}"
    unused = [address]

    @app.get(path)
    def redeem() -> ResponseReturnValue:
        ports = int(request.environ["REMOTE_PORT"]), int(request.environ["SERVER_PORT"])
        if not unused or _account_of(*ports) != os.getuid():
            abort(403, _USED)
        return redirect(unused.pop(), 303)

    return path


def _account_of(client_port: int, server_port: int) -> int | None:
    ends = [f"0100007F:{port:04X}" for port in (client_port, server_port)]  # on 127.0.0.1
    for line in _CONNECTIONS.read_text().splitlines():
        _, local, remote, state, _, _, _, account, *_ = line.split()
        if [local, remote] == ends and state == _ESTABLISHED:
            return int(account)
    return None
