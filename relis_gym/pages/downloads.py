"""What a tab showed, kept so that it can be passed on whatever has changed since."""

import json
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

from relis_gym.output.csv import as_csv
from relis_gym.output.markdown import as_markdown
from relis_gym.output.sharing import Sharing
from relis_gym.output.wording import Result, heading, parts_of
from relis_gym.pages.rendering import InWords, key
from relis_gym.pages.report import render_report
from relis_gym.summarizing.group import Group

_KEPT = 8  # results, each of which holds its documents


class Download(NamedTuple):
    label: str
    media_type: str
    write: Callable[..., str]


DOWNLOADS = {
    "html": Download("Web page with sources", "text/html", render_report),
    "md": Download("Markdown", "text/markdown", as_markdown),
    "csv": Download("Spreadsheet (CSV)", "text/csv", as_csv),
}


def as_copied(result: Result) -> str:
    """The sentences alone, with any label or note that they would mislead without."""
    passages = []
    for part in parts_of(result):
        title = heading(part) if isinstance(part, Group) else None
        quotes = (f"[{s.scope}] {s.text}" if s.scope else s.text for s in part.sentences)
        passages.append("\n".join(filter(None, [title, part.note, " ".join(quotes)])))
    return "\n\n".join(passages)


class Shown:
    """The latest results, each under a name that its content gives it."""

    def __init__(self) -> None:
        self._results: OrderedDict[str, tuple[Result, Sharing]] = OrderedDict()

    def add(self, result: Result, sharing: Sharing) -> str:
        parts = parts_of(result)
        cited = [(s.source, s.start, s.support) for p in parts for s in p.sentences + p.closest]
        name = key(json.dumps([parts[0].cluster.query, as_copied(result), cited]))
        self._results[name] = result, InWords(*sharing)
        self._results.move_to_end(name)
        if len(self._results) > _KEPT:
            self._results.popitem(last=False)
        return name

    def get(self, name: str) -> tuple[Result, Sharing] | None:
        return self._results.get(name)
