"""`relis serve`: the whole job on one local page."""

import secrets
import socket
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event

from relis_gym.cli import say
from relis_gym.cli.arguments import add_paths, add_request, at_least, request_from
from relis_gym.cli.summarize import read_cluster
from relis_gym.output.sharing import Sharing
from relis_gym.pages import server
from relis_gym.pages.serve_app import create_app, secret_digest
from relis_gym.pages.workspace import Workspace
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import exclusive, real_path


def add_arguments(parser: ArgumentParser) -> None:
    add_paths(parser)
    add = parser.add_argument
    add("--port", type=at_least(0), default=0, metavar="N", help="to listen on (any free one)")
    add("--save", metavar="FILE", help="keep your choices here; the same command resumes")
    add_request(parser, sentences=False)
    add("--reward", default="default", metavar="NAME|FILE", help="as for summarize (default)")


def run(arguments: Namespace) -> None:
    request, cluster, save = request_from(arguments), read_cluster(arguments), arguments.save
    if save:  # which may lie among the documents, and is not one that could not be read
        others = (file for file in cluster.skipped if real_path(file[0]) != real_path(save))
        cluster = replace(cluster, skipped=tuple(others))
    with exclusive(save) if save else nullcontext():
        options = {name: getattr(arguments, name) for name in ("reward", "seed", "save")}
        _serve(Workspace(cluster, request, **options), arguments.paths, arguments.port)
    say(f"stopped; your choices are in {save}" if save else "stopped")


def _serve(workspace: Workspace, paths: list[str], port: int) -> None:
    """Return at Ctrl-C."""
    app = create_app(workspace, Sharing.of(workspace.cluster, paths), _name(paths))
    secret = secrets.token_urlsafe(16)
    with _listen(port, workspace.stored.port) as listener:
        with suppress(RelisError):  # the page names the cause, beside the means to mend it
            workspace.result(workspace.choices)  # any compiling is not behind a blank page
        workspace.remember_address(listener.getsockname()[1], secret_digest(secret))
        with suppress(KeyboardInterrupt):
            server.run(app, listener, f"/{secret}/", _announce, until=Event())


def _listen(port: int, last_port: int) -> socket.socket:
    """The last port is the best of the free ones, since a tab may still be open there."""
    with suppress(RelisError):
        return server.listen(port or last_port)
    return server.listen(port)


def _name(paths: list[str]) -> str:
    if len(paths) != 1 or paths == ["-"]:
        return "Your documents" if paths else "The example"
    return Path(paths[0]).resolve().name


def _announce(address: str) -> None:
    say(f"open {address} and press Ctrl-C here when you are done")
