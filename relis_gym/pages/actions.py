"""What each form of the page does to a workspace. `RelisError` says why one did nothing."""

from collections.abc import Callable
from itertools import chain

from flask import abort
from werkzeug.datastructures import MultiDict

from relis_gym.pages.comparison import Comparison, checked_choice
from relis_gym.pages.rendering import key
from relis_gym.pages.workspace import Workspace
from relis_gym.reward_models.preferences.files import digests_of
from relis_gym.support.errors import RelisError

Form = MultiDict[str, str]


def _ask(workspace: Workspace, form: Form) -> None:
    words = form.get("words", type=int)
    workspace.change(
        query=" ".join(form["query"].split()) or None,
        words=form["words"] if words is None else words,
        by=form.get("by", workspace.choices.by),
    )


def _switch_view(workspace: Workspace, form: Form) -> None:
    workspace.change(view=form["view"])


def _mark_read(workspace: Workspace, form: Form) -> None:
    ticked, present = set(form.getlist("file")), digests_of(workspace.files.values())
    # A file that is not in the folder today stays marked, for the day that it is back.
    absent = [file for file in workspace.choices.read if not file.digests & present]
    read = [file for source, file in workspace.files.items() if key(source) in ticked]
    workspace.change(read=(*absent, *read))


def _decide_sentence(workspace: Workspace, form: Form) -> None:
    decision = next((name for name in ("keep", "remove", "release") if name in form), None)
    if decision is None:
        abort(400, "say which sentence to keep, remove or release")
    choices, wanted = workspace.choices, form[decision]
    texts = chain(choices.kept, choices.removed, (s.text for s in workspace.cluster.sentences))
    text = next((text for text in texts if key(text) == wanted), None)
    if text is None:
        raise RelisError("that sentence is no longer in the documents")
    kept = tuple(other for other in choices.kept if other != text)
    removed = tuple(other for other in choices.removed if other != text)
    workspace.change(
        kept=(*kept, text) if decision == "keep" else kept,
        removed=(*removed, text) if decision == "remove" else removed,
    )


def _answer(workspace: Workspace, form: Form) -> None:
    choice = checked_choice(form.get("choice"))
    workspace.change(view="compare")  # another tab may have left it
    tuner = workspace.tuner(workspace.choices)
    comparison = Comparison(tuner)
    comparison.check(choice, form.get("token", ""))
    comparison.apply(choice)
    workspace.change(answers=tuner.written)


ACTIONS: dict[str, Callable[[Workspace, Form], None]] = {
    "ask": _ask,
    "view": _switch_view,
    "read": _mark_read,
    "sentence": _decide_sentence,
    "answer": _answer,
}
