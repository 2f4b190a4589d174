"""`relis tune`: in the terminal, as a line protocol, or on a local page."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext

from relis_gym.cli import say
from relis_gym.cli.arguments import add_format, add_paths, add_request, at_least, request_from
from relis_gym.cli.summarize import read_cluster
from relis_gym.output.text import as_text, wrapped
from relis_gym.summarizing.summary import Summary
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import exclusive
from relis_gym.text.display import json_line, printable
from relis_gym.tuning import Tuner

_PROMPT = "Which is better? [a], [b], [s]kip, [u]ndo or [f]inish: "
_REPLIES = {
    **{reply: name for name in ("a", "b", "skip", "undo", "finish") for reply in (name, name[0])},
    "1": "a",
    "2": "b",
    "q": "finish",
    "quit": "finish",
}


def add_arguments(parser: ArgumentParser) -> None:
    """The flags of `relis tune`."""
    add_paths(parser)
    add_request(parser, sentences=False)
    add_format(parser, "text", "json")
    add = parser.add_argument
    rewards = "one in coverage form: a name, a saved file or MODULE:NAME (default)"
    add("--reward", default="default", metavar="NAME|FILE", help=rewards)
    add("--rounds", type=at_least(0), default=10, metavar="N", help="questions in all (10)")
    add("--save", metavar="FILE", help="keep the answers here; the same command resumes")
    add("--web", action="store_true", help="ask on the page of serve, at Compare")
    add("--port", type=at_least(0), default=0, metavar="N", help="for --web (any free one)")


def run(arguments: Namespace) -> None:
    """Ask for preferences, and print the summary that follows from them."""
    summary = _ask_on_page(arguments) if arguments.web else _ask_in_terminal(arguments)
    print(json_line(summary.to_dict()) if arguments.format == "json" else as_text(summary))


def _ask_on_page(arguments: Namespace) -> Summary:
    from relis_gym.cli.serve import serve

    workspace = serve(arguments, answers_only=True, view="compare", rounds=arguments.rounds)
    return workspace.tuner(workspace.choices).summary()


def _ask_in_terminal(arguments: Namespace) -> Summary:
    if "-" in arguments.paths:
        raise RelisError("tune reads your answers from standard input, so give documents as files")
    request = request_from(arguments)
    cluster = read_cluster(arguments)
    with exclusive(arguments.save) if arguments.save else nullcontext():
        options = {name: getattr(arguments, name) for name in ("reward", "seed", "save")}
        tuner = Tuner(cluster, request=request, **options)
        if tuner.answers:
            say(f"resuming after {len(tuner.answers)} saved answers")
        _converse(tuner, arguments.rounds, as_json=arguments.format == "json")
    return tuner.summary()


def _converse(tuner: Tuner, rounds: int, *, as_json: bool) -> None:
    while len(tuner.answers) < rounds:
        pair = tuner.question()
        if pair is None:
            say("these documents allow no other summary to compare with")
            return
        if as_json:
            print(json_line({"a": pair[0].text, "b": pair[1].text}), flush=True)
        else:
            _show(pair, f"Question {len(tuner.answers) + 1} of {rounds}")
        reply = _read_reply(prompt=not as_json)
        if reply == "finish":
            break
        if reply == "undo":
            tuner.undo()
        elif reply is not None:  # otherwise ask again, so that a program is never left waiting
            tuner.answer(reply)
    if not as_json:
        print("\nYour summary\n", file=sys.stderr)


def _show(pair: tuple[Summary, Summary], title: str) -> None:
    colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    lines = ["", f"{title} (+ marks a sentence that the other summary lacks)"]
    for name, summary, other in (("A", *pair), ("B", *pair[::-1])):
        lines += ["", f"{name} ({summary.words} words)"]
        for sentence in summary.sentences:
            shared = sentence.index in other.indices
            text = wrapped(printable(sentence.text), "    " if shared else "  + ")
            lines.append(f"\x1b[{2 if shared else 1}m{text}\x1b[0m" if colour else text)
    print("\n".join([*lines, ""]), file=sys.stderr)


def _read_reply(*, prompt: bool) -> str | None:
    if prompt:
        print(_PROMPT, end="", file=sys.stderr, flush=True)
    line = sys.stdin.buffer.readline().decode("utf-8-sig", "replace")
    reply = _REPLIES.get(line.strip().strip('"').lower()) if line else "finish"
    if reply is None:
        say(f"{line.strip()[:40]!r} is not an answer: give a, b, skip, undo or finish")
    return reply
