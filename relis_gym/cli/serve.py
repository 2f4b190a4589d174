"""`relis serve`: the whole job on one local page."""

import secrets
import socket
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import replace
from threading import Event
from typing import Any

from relis_gym.agents import Agent
from relis_gym.cli import say
from relis_gym.cli.arguments import (
    add_llm,
    add_paths,
    add_request,
    agent_from,
    at_least,
    request_from,
)
from relis_gym.cli.summarize import read_cluster
from relis_gym.pages import server
from relis_gym.pages.app import create_app, secret_digest
from relis_gym.pages.folder import Folder
from relis_gym.pages.workspace import Workspace
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import exclusive


def add_arguments(parser: ArgumentParser) -> None:
    """The flags of `relis serve`."""
    add_paths(parser)
    add = parser.add_argument
    add("--port", type=at_least(0), default=0, metavar="N", help="to listen on (any free one)")
    add("--save", metavar="FILE", help="keep your choices here; the same command resumes")
    add_request(parser, sentences=False)
    add("--reward", default="default", metavar="NAME|FILE", help="as for summarize (default)")
    add("--agent", default="td", choices=["td", "llm"], help="what chooses the sentences (td)")
    add_llm(parser)


def run(arguments: Namespace) -> None:
    """Serve the page until the user stops it."""
    serve(arguments, agent=agent_from(arguments))
    say(f"stopped; your choices are in {arguments.save}" if arguments.save else "stopped")


def serve(
    arguments: Namespace, *, agent: Agent | str = "td", answers_only: bool = False, **opening: Any
) -> Workspace:
    """Return at Ctrl-C. `opening` are choices for the page to open with."""
    request = request_from(arguments)
    save = arguments.save
    folder = Folder(lambda: read_cluster(arguments), arguments.paths, save)
    options = {name: getattr(arguments, name) for name in ("reward", "seed", "save")}
    with exclusive(save) if save else nullcontext():
        workspace = Workspace(
            folder.cluster, request, agent=agent, answers_only=answers_only, **options
        )
        workspace.stored = replace(workspace.stored, choices=replace(workspace.choices, **opening))
        app = create_app(workspace, folder, list(_flags(arguments)))
        secret = secrets.token_urlsafe(16)
        with _listen(arguments.port, workspace.stored.port) as listener:
            workspace.remember_address(listener.getsockname()[1], secret_digest(secret))
            with suppress(KeyboardInterrupt):
                server.run(app, listener, f"/{secret}/", _announce, until=Event())
    return workspace


def _flags(arguments: Namespace) -> Iterator[str]:
    """The options that were given, as far as `summarize` needs them and the page has no say."""
    parser = ArgumentParser()
    add_request(parser)
    for name, default in (vars(parser.parse_args([])) | {"reward": "default"}).items():
        value = getattr(arguments, name, default)
        if value != default and name not in ("words", "query"):
            flag = f"--{name.replace('_', '-')}"
            for one in value if isinstance(value, list) else [value]:
                yield flag if one is True else f"{flag}={one}"


def _listen(port: int, last_port: int) -> socket.socket:
    """The last port is the best of the free ones, since a tab may still be open there."""
    with suppress(RelisError):
        return server.listen(port or last_port)
    return server.listen(port)


def _announce(address: str) -> None:
    say(f"open {address} and press Ctrl-C here when you are done")
