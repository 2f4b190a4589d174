"""One self-contained page: a summary or a briefing, why each sentence is there, and the sources."""

from collections.abc import Iterator

from relis_gym.output.wording import Result, Sharing, listed, parts_of
from relis_gym.pages.rendering import render, result_context
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import Summary


def render_report(result: Result, *, sharing: Sharing | None = None) -> str:
    """The HTML of one self-contained page."""
    parts = parts_of(result)
    why = {index: reason for part in parts for index, reason in reasons(part).items()}
    cluster = parts[0].cluster
    context = result_context(result, sharing or Sharing.of(cluster))
    known_files = list(dict.fromkeys(document.source for document in cluster.known))
    return render(
        "report.html", reasons=why, known=listed(known_files, context["place"]), **context
    )


# Why each sentence is in a summary, in words that a reader can check against the documents.


def reasons(summary: Summary) -> dict[int, str | None]:
    """The reason for each sentence, or None if it is simply a main point."""
    own = summary.summary if isinstance(summary, Group) else summary
    if own is None or getattr(summary, "kind", "") == "minutes":  # whose headings are the reasons
        return {}
    return dict(zip(summary.indices, _roles(own), strict=True))


def _roles(summary: Summary) -> Iterator[str | None]:
    rules = summary.task.rules
    cluster = summary.cluster
    needed = {at for index in summary.indices for at in range(index - rules.needs[index], index)}
    for index in summary.indices:
        if index in summary.task.request.keep:
            yield "Kept by choice"
        elif theme := next((t for t in summary.themes if index in t.sentences), None):
            is_title = theme.point.is_title(cluster.sentences[index].text)
            yield "The most typical of its theme" if is_title else f"Typical of “{theme.title}”"
        elif index in needed:
            yield "The next sentence refers to it"
        elif cluster.query:
            yield "Chosen for the question"
        else:
            yield "Chosen for what is new" if cluster.known else None
