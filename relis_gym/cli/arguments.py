"""The flags that several commands share, and what they are turned into."""

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any

from relis_gym.agents import AGENTS, Agent, make_agent
from relis_gym.data.request import DEFAULT_WORDS, Request
from relis_gym.readers import read_paths
from relis_gym.readers.source import check_encoding
from relis_gym.reward_models import REWARDS
from relis_gym.support.errors import RelisError

CORPUS_HELP = "JSON Lines or CSV with a cluster per row, a folder of cluster folders, or DUC"


def at_least(minimum: int) -> Callable[[str], int]:
    """An argparse type for whole numbers from `minimum`."""

    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise ArgumentTypeError(f"must be a whole number of at least {minimum}, not {text!r}")
        return int(text)

    return parse


def job_count(text: str) -> int:
    """An argparse type for a number of processes, where -1 is every core."""
    return -1 if text == "-1" else at_least(1)(text)


def _encoding(name: str) -> str:
    try:
        check_encoding(name)
    except RelisError as error:
        raise ArgumentTypeError(error) from None
    return name


def add_common(parser: ArgumentParser, *, sentences: bool = False) -> None:
    """`--words` is None unless it is given, which leaves a corpus's own budgets in force."""
    length = parser.add_mutually_exclusive_group()
    limit = f"the word limit ({DEFAULT_WORDS}, or the budget that a corpus gives)"
    length.add_argument("--words", type=at_least(1), metavar="N", help=limit)
    if sentences:
        length.add_argument(
            "--sentences", type=at_least(1), metavar="N", help="a limit in sentences instead"
        )
    parser.add_argument("--language", metavar="CODE", help="such as en or fr (detected)")
    encoding = "of text files and tables, such as cp1250 (detected)"
    parser.add_argument("--encoding", type=_encoding, metavar="NAME", help=encoding)
    parser.add_argument(
        "--seed", type=at_least(0), default=0, metavar="N", help="the random seed (0)"
    )


def add_request(parser: ArgumentParser, *, sentences: bool = True) -> None:
    """The flags of `add_common`, and the rest of those that `request_from` reads."""
    add = parser.add_argument
    add("--query", metavar="TEXT", help="the question or subject that the summary should answer")
    add(
        "--known",
        action="append",
        default=[],
        metavar="PATH",
        help="a file or folder that you have read already; may be repeated",
    )
    add(
        "--encoder",
        metavar="NAME|FOLDER|words",
        help="the model that matches by meaning, or words for none (chosen by the languages)",
    )
    add_common(parser, sentences=sentences)
    add("--all-sentences", action="store_true", help="also use sentences that do not stand alone")
    add("--column", metavar="NAME", help="the text column of tables")
    add("--strict", action="store_true", help="stop at an unreadable file instead of skipping it")


def request_from(arguments: Namespace) -> Request:
    """The request that the flags describe, with any known files read."""
    request = Request(
        words=arguments.words,
        sentences=getattr(arguments, "sentences", None),
        readable=not arguments.all_sentences,
        query=arguments.query,
        encoder=arguments.encoder,
    )
    if not arguments.known:
        return request
    options = {name: getattr(arguments, name) for name in ("column", "encoding", "strict")}
    try:
        known = read_paths(arguments.known, own_summaries=True, **options)
    except RelisError as error:
        raise RelisError(f"--known: {error}") from error
    return request.but(known=known)


def add_reward_and_agent(parser: ArgumentParser) -> None:
    """The flags that choose what is maximised, and by what."""
    rewards = f"one of {', '.join(REWARDS)}, a saved file, or MODULE:NAME (default)"
    agents = f"one of {', '.join(AGENTS)}, a saved policy, or MODULE:NAME (td)"
    parser.add_argument("--reward", default="default", metavar="NAME|FILE", help=rewards)
    features = "your own, if the reward's file was fitted on them"
    parser.add_argument("--features", metavar="MODULE:NAME", help=features)
    parser.add_argument("--agent", default="td", metavar="NAME", help=agents)
    add_llm(parser)


def add_llm(parser: ArgumentParser) -> None:
    """The flags of the `llm` agent."""
    add = parser.add_argument_group(
        "for --agent llm; a key is read from RELIS_LLM_KEY"
    ).add_argument
    add("--llm-url", metavar="ADDRESS", help="of a chat server, such as http://localhost:11434/v1")
    add("--llm-model", metavar="NAME", help="the model's name on that server")
    add("--llm-timeout", type=at_least(1), metavar="SECONDS", help="for one reply (300)")


def agent_settings(arguments: Namespace) -> dict[str, Any]:
    """Those of the flags of `add_llm` that were given, as `make_agent` takes them."""
    flags = {name: getattr(arguments, f"llm_{name}") for name in ("url", "model", "timeout")}
    given = {name: value for name, value in flags.items() if value is not None}
    if given and arguments.agent != "llm":
        raise RelisError(f"--llm-{next(iter(given))} needs --agent llm")
    return given


def agent_from(arguments: Namespace) -> Agent | str:
    """The agent's name will do, unless it has settings."""
    settings = agent_settings(arguments)
    is_llm = arguments.agent == "llm"
    return make_agent("llm", seed=arguments.seed, **settings) if is_llm else arguments.agent


def add_paths(parser: ArgumentParser) -> None:
    """The files and folders to read, or `--example`."""
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a file, a folder, or - for standard input"
    )
    parser.add_argument("--example", action="store_true", help="use the bundled fictional reports")


def add_format(parser: ArgumentParser, *formats: str) -> None:
    """`--format`, whose default is the first of `formats`."""
    purpose = f"of the output ({formats[0]})"
    parser.add_argument("--format", choices=formats, default=formats[0], help=purpose)


class _NameColumns(Action):
    def __call__(self, parser: ArgumentParser, namespace: Namespace, text: Any, *_: Any) -> None:
        from relis_gym.data.rows import ROLES

        columns = dict(namespace.columns or {})
        for pair in text.split(","):
            role, _equals, name = map(str.strip, pair.partition("="))
            if role not in ROLES or not name:
                roles = ", ".join(ROLES)
                parser.error(f"--columns takes ROLE=NAME, not {pair!r}; the roles are {roles}")
            columns[role] = name
        namespace.columns = columns


def add_columns(parser: ArgumentParser) -> None:
    """`arguments.columns` is then the `columns` of `read_corpus` and `scan_corpus`."""
    parser.add_argument(
        "--columns",
        action=_NameColumns,
        metavar="ROLE=NAME,...",
        help="a corpus's own column names, such as documents=body,references=abstract",
    )
