"""Comparing pairs on a page, where an answer may come late, twice or from another tab."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from relis_gym.pages.rendering import key
from relis_gym.reward_models.answers import Answer
from relis_gym.reward_models.preferences.written import WrittenAnswer, texts_from_json
from relis_gym.summarizing.summary import Summary
from relis_gym.support.errors import RelisError
from relis_gym.tuning import Tuner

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
