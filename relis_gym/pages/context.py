"""What the page's template is given."""

import json
import shlex
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.grouping.columns import by_column, column_names
from relis_gym.grouping.parts import is_table
from relis_gym.output.csv import as_csv
from relis_gym.output.markdown import as_markdown
from relis_gym.output.wording import Result, Sharing, heading, parts_of
from relis_gym.pages.actions import MORE_ROUNDS, comparison_context, decisive, tab_state
from relis_gym.pages.folder import Folder, current_files, sources_among
from relis_gym.pages.rendering import InWords, key, result_context, sources_context
from relis_gym.pages.report import render_report
from relis_gym.pages.workspace import Workspace
from relis_gym.summarizing.group import Group

# What a tab showed, kept so that it can be passed on whatever has changed since.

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


# The template's variables.

_ROWS_AT_FIRST = 30  # of a theme; the page fetches the others when its bar is opened


def controls_context(workspace: Workspace, folder: Folder) -> dict[str, Any]:
    """All but the result, so it needs no long work."""
    choices = workspace.choices
    cluster = workspace.cluster
    files = current_files(cluster)
    familiar = sources_among(choices.seen + choices.read, cluster)
    return sources_context(cluster, folder.sharing) | {
        "name": folder.name,
        "version": folder.version,
        "choices": choices,
        "tab": tab_state(choices),
        "views": _views(cluster, choices.view),
        "kept": set(choices.kept),
        "answered": decisive(choices.own_answers),
        "files": files,
        "read": sources_among(choices.read, cluster),
        "news": [source for source in files if source not in familiar],
        "has_read": any(file.name in files for file in choices.read),
        "groupings": dict.fromkeys(["topic", "document", *_useful_columns(cluster), choices.by]),
        "saved": workspace.save and ("answer" if workspace.answers_only else "change"),
        "warnings": [folder.problem] if folder.problem else [],
    }


def page_context(
    workspace: Workspace, folder: Folder, shown: Shown, flags: Sequence[str]
) -> dict[str, Any]:
    """The controls, and the result of the current choices."""
    context = controls_context(workspace, folder)
    choices = workspace.choices
    result = workspace.result(choices)
    if result is None:
        return context | {"state": "all read"}
    compared = []
    if choices.view == "compare":
        tuner = workspace.tuner(choices)
        untuned = workspace.untuned(choices)
        context |= comparison_context(tuner, untuned, choices.rounds)
        context |= {"more": MORE_ROUNDS, "command": _command(workspace, folder, flags)}
        compared = [s for side in context["pair"] or () for s in side.sentences] + context["lost"]
    return (
        context
        | result_context(result, folder.sharing, compared)
        | {
            "state": "result",
            "warnings": context["warnings"] + workspace.warnings(),
            "shown": shown.add(result, folder.sharing),
            "downloads": DOWNLOADS,
            "rows_at_first": _ROWS_AT_FIRST,
            "copied": json.dumps(as_copied(result)),
        }
    )


def _views(cluster: Cluster, current: str) -> dict[str, str]:
    views = {"summary": "Summary", "briefing": "Themes" if is_table(cluster) else "Briefing"}
    has_agenda = len(layout(cluster).headings) > len(cluster.documents) + 1  # beyond the titles
    if current == "minutes" or (cluster.language == "en" and (has_agenda or _has_people(cluster))):
        views["minutes"] = "Minutes"
    return views | {"compare": "Compare"}


@once_per_cluster
def _useful_columns(cluster: Cluster) -> list[str]:
    """Not one such as an id, which would make a group of every row."""
    values = {name: by_column(cluster, name)[1] for name in column_names(cluster)}
    return [name for name, own in values.items() if len(own) < len(cluster.documents)]


@once_per_cluster
def _has_people(cluster: Cluster) -> bool:
    documents = [document for document in cluster.documents if document.row is None]
    return any(d.author or any(passage.speaker for passage in d.passages) for d in documents)


def _command(workspace: Workspace, folder: Folder, flags: Sequence[str]) -> str:
    """How to get the summary on show in a terminal."""
    file = "workspace.json" if workspace.answers_only else workspace.save or "workspace.json"
    options = [*flags, f"--workspace={file}", f"--words={workspace.choices.words}"]
    options += [f"--query={workspace.choices.query}"] if workspace.choices.query else []
    return shlex.join(["relis", "summarize", *(folder.paths or ["--example"]), *options])
