"""What each form of the page changes in the choices that its tab showed.

A form names a change and never a whole state, so it spares what another tab did, and does no harm
if it arrives twice. `RelisError` says why one did nothing.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from flask import abort
from werkzeug.datastructures import MultiDict

from relis_gym.pages.folder import current_files, sources_among
from relis_gym.pages.rendering import key
from relis_gym.pages.workspace import Workspace
from relis_gym.pages.workspace_file import ROUNDS, Choices, Mark
from relis_gym.reward_models.preferences import CHOICES, Answer
from relis_gym.reward_models.preferences.matching import (
    WrittenAnswer,
    digests_of,
    holds_for,
    query_name,
    texts_from_json,
)
from relis_gym.summarizing.summary import Summary
from relis_gym.support.errors import RelisError
from relis_gym.tuning import Tuner

Form = MultiDict[str, str]
Changes = dict[str, Any]

MORE_ROUNDS = 5
_OF_A_TAB = ("view", "query", "words", "by")  # the other choices are shared by all tabs


def tab_state(choices: Choices) -> str:
    """What a tab shows, as the query string that its forms and downloads carry."""
    return urlencode({name: getattr(choices, name) or "" for name in _OF_A_TAB}, errors="replace")


def tab_changes(form: Form) -> Changes:
    """Those of a tab's own choices that the form sets."""
    changes: Changes = {name: form[name] for name in _OF_A_TAB if name in form}
    if "query" in changes:
        changes["query"] = " ".join(form["query"].split()) or None
    if "words" in changes:
        changes["words"] = form.get("words", type=int) or form["words"]
    return changes


def _show(workspace: Workspace, choices: Choices, form: Form) -> Changes:
    no_question = {"query": None} if form.get("view") == "minutes" else {}
    return tab_changes(form) | no_question


def _ask(workspace: Workspace, choices: Choices, form: Form) -> Changes:
    changes = tab_changes(form)
    if changes.get("query", choices.query) != choices.query and choices.view != "briefing":
        changes["view"] = "summary"
    return changes


def _mark_read(workspace: Workspace, choices: Choices, form: Form) -> Changes:
    """Identical files are ticked together. One that is away stays marked until it is back."""
    ticked = set(form.getlist("file"))
    changed = ticked ^ set(form.getlist("was"))
    # A tick is for the words that its tab had, and not for any that have been written since.
    current = current_files(workspace.cluster)
    files = {key(f"{source}{file.words}"): file for source, file in current.items()}
    named, added = (
        sources_among([files[name] for name in names if name in files], workspace.cluster)
        for names in (changed, changed & ticked)
    )
    others = [file for file in choices.read if file.name not in named]
    read = (*others, *(file for source, file in current.items() if source in added))
    return {"read": read, "everything": choices.everything and not added}


def _follow_news(workspace: Workspace, choices: Choices, form: Form) -> Changes:
    """Show everything, the unread files, or only what has come since the files were last seen."""
    show = form.get("show")
    if show in ("everything", "unread"):
        return {"everything": show == "everything"}
    seen = tuple(current_files(workspace.cluster).values())
    if show != "new" or digests_of(seen) <= digests_of(choices.seen):
        return {"seen": seen}
    read = tuple(dict.fromkeys(choices.read + choices.seen))
    return {"seen": seen, "read": read, "everything": False}


def _decide_sentence(workspace: Workspace, choices: Choices, form: Form) -> Changes:
    decision = next((name for name in ("keep", "remove", "release") if name in form), None)
    if decision is None:
        abort(400, "say which sentence to keep, remove or release")
    query = form.get("asked", choices.query)  # a later question may have overtaken this form
    named = [mark for mark in choices.marks if key(mark.text) == form[decision]]
    ended = [mark for mark in named if mark.lapsed or holds_for(mark.query, query)]
    marks = tuple(mark for mark in choices.marks if mark not in ended)
    if decision == "release":
        return {"marks": marks}
    for sentence in workspace.cluster.sentences:
        if key(sentence.text) == form[decision]:
            mark = Mark(sentence.text, decision == "keep", query_name(query))
            return {"marks": (*marks, mark)}
    raise RelisError("that sentence is no longer in the documents")


def _answer(workspace: Workspace, choices: Choices, form: Form) -> Changes:
    choice = form.get("choice", "")
    token = form.get("token", "")
    if choice == "more":
        return {"rounds": decisive(choices.own_answers) + MORE_ROUNDS}
    if choice == "finish":
        return {"rounds": decisive(choices.own_answers)}
    if choice not in (*CHOICES, "undo", "forget"):
        abort(400, "choice must be a, b, skip, undo, finish, more or forget")
    if choice == "forget":
        return {"answers": (), "rounds": ROUNDS}
    if is_recorded(choice, token, choices.answers):
        return {}
    tuner = workspace.tuner(choices)
    record(choice, token, form.get("pair", "[]"), tuner)
    return {"view": "compare", "answers": tuner.written}


ACTIONS: dict[str, Callable[[Workspace, Choices, Form], Changes]] = {
    "ask": _ask,
    "view": _show,
    "read": _mark_read,
    "news": _follow_news,
    "sentence": _decide_sentence,
    "answer": _answer,
}


def act(action: str, workspace: Workspace, tab: Form, form: Form) -> None:
    """Apply a form to the workspace, starting from what its tab showed."""
    shown = tab_changes(tab)
    changes = ACTIONS[action](workspace, replace(workspace.choices, **shown), form)
    workspace.change(**shown | changes)


# Comparing pairs on a page, where an answer may come late, twice or from another tab.

_STALE = "another tab has changed the answers since, and this is the present pair"


def decisive(answers: Iterable[WrittenAnswer | Answer]) -> int:
    """The number of answers, without the skips."""
    return sum(answer.choice != "skip" for answer in answers)


def _key(value: Any) -> str:
    return key(json.dumps(value))


def _texts(pair: Sequence[Summary] | None) -> list[list[str]]:
    return [[side.cluster.sentences[index].text for index in side.indices] for side in pair or ()]


def _pair_key(sides: Iterable[Iterable[str]]) -> str:
    return _key([sorted(side) for side in sides])


def token_of(tuner: Tuner) -> str:
    """Names the pair and the answers before it, by their content: a restart leaves it alone."""
    return f"{len(tuner.written)}-{_pair_key(_texts(tuner.question()))}-{_key(tuner.written)}"


def is_recorded(choice: str, token: str, answers: Sequence[WrittenAnswer]) -> bool:
    """Whether this very choice came before, as it has if only its reply was lost."""
    if choice == "undo":
        return token.startswith(f"{len(answers) + 1}-")
    return any(
        answer.choice == choice and token.startswith(f"{number}-{_pair_key(answer[:2])}-")
        for number, answer in enumerate(answers)
    )


def record(choice: str, token: str, shown: str, tuner: Tuner) -> None:
    """A choice is about the pair that was `shown`, though the files may have changed since."""
    _, pair, answers = token_of(tuner).split("-")
    if choice != "undo" and f"-{pair}-" in token:
        tuner.answer(choice)
    elif not token.endswith(f"-{answers}"):
        raise RelisError(_STALE)
    elif choice == "undo":
        tuner.undo()
    else:
        try:
            a, b = map(texts_from_json, json.loads(shown))
        except (ValueError, TypeError) as error:
            raise RelisError("the answer names no pair") from error
        blank = WrittenAnswer.of(Answer((), (), choice), tuner.task.cluster, tuner.task.reward)
        tuner.replay([*tuner.written, blank._replace(a=a, b=b)])


def comparison_context(tuner: Tuner, untuned: Summary, rounds: int) -> dict[str, Any]:
    """The present pair or, at the end, None; and what the answers have changed."""
    best = tuner.summary() if tuner.answers else untuned
    before, after = ({s.text for s in summary.sentences} for summary in (untuned, best))
    return {
        "pair": tuner.question() if decisive(tuner.answers) < rounds else None,
        "pair_texts": json.dumps(_texts(tuner.question())),
        "has_more": tuner.question() is not None,
        "token": token_of(tuner),
        "gained": [s for s in best.sentences if s.text not in before],
        "lost": [s for s in untuned.sentences if s.text not in after],
    }
