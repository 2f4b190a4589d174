"""One self-contained page: a summary or a briefing, why each sentence is there, and the sources."""

from relis_gym.output.sharing import Sharing
from relis_gym.output.wording import Result, listed, parts_of
from relis_gym.pages.reasons import reasons
from relis_gym.pages.rendering import render, result_context


def render_report(result: Result, *, sharing: Sharing | None = None) -> str:
    parts = parts_of(result)
    why = {index: reason for part in parts for index, reason in reasons(part).items()}
    cluster = parts[0].cluster
    context = result_context(result, sharing or Sharing.of(cluster))
    known_files = list(dict.fromkeys(document.source for document in cluster.known))
    return render(
        "report.html", reasons=why, known=listed(known_files, context["place"]), **context
    )
