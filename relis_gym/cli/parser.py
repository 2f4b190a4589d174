"""The commands. Each is a module here with `add_arguments(parser)` and `run(arguments)`."""

from argparse import ArgumentParser
from importlib import import_module
from typing import Any, NoReturn

from relis_gym.text.display import printable
from relis_gym.version import __version__

COMMANDS = {
    "summarize": "summarise documents",
    "serve": "ask, edit and compare summaries on a local page",
    "models": "show or fetch the models that match by meaning",
    "batch": "summarise every cluster of a corpus",
    "train": "learn a reward from references or from judgements",
    "evaluate": "score summaries against references",
    "tune": "fit a summary to your preferences",
    "experiment": "reproduce a table or run a benchmark",
}


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"relis: error: {printable(message)} (see {self.prog} --help)\n")


class _CommandParser(_Parser):
    """Imports its command only once it is chosen, so that none waits for the others."""

    def __init__(self, *, command: str, **options: Any) -> None:
        super().__init__(**options)
        self._command = command

    def parse_known_args(self, *arguments: Any, **options: Any) -> Any:
        if self.get_default("run") is None:
            module = import_module(f"{__package__}.{self._command}")
            module.add_arguments(self)
            self.set_defaults(run=module.run, command=self._command)
        return super().parse_known_args(*arguments, **options)


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="relis", description="Extractive summaries by reinforcement learning.")
    parser.add_argument("--version", action="version", version=f"relis-gym {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=_CommandParser)
    for name, purpose in COMMANDS.items():
        description = f"{purpose[0].upper()}{purpose[1:]}."
        commands.add_parser(name, command=name, help=purpose, description=description)
    return parser
