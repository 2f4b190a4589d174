"""Open the page in a browser. Other accounts can read its command line, so no secret goes there."""

import os
import secrets
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from urllib.parse import urljoin

from flask import Flask, abort, redirect, request
from flask.typing import ResponseReturnValue

from relis_gym.pages.rendering import render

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
    # With some browsers, `open` returns only when their window closes.
    Thread(target=webbrowser.open, args=(address,), daemon=True).start()


def _ticket(app: Flask, address: str) -> str:
    path, unused = f"/open-{secrets.token_urlsafe(16)}", [address]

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
