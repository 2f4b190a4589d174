"""What a summary is asked to be. Every job, environment and command passes this one object on."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

from relis_gym.data.inputs import Known, as_known
from relis_gym.support.errors import RelisError, check_choice, check_count
from relis_gym.support.limits import WORDS

if TYPE_CHECKING:
    from relis_gym.data.cluster import Cluster

DEFAULT_WORDS = 100
_WORDS_PER_SENTENCE = 25  # what a reward is told to expect under a budget of sentences


@dataclass(frozen=True, kw_only=True)
class Request:
    """Where `words`, `query` or `known` is left out, the cluster's own applies, if it has one."""

    words: int | None = None
    sentences: int | None = None  # a limit that replaces `words`
    readable: bool = False  # only sentences that can be understood in a summary
    query: str | None = None
    known: Known = ()  # what the reader has read already; held as a tuple of documents
    # What matches by meaning: a name, a folder, an object with `encode`, or "words".
    encoder: Any = None  # None chooses by the job and the languages
    keep: Iterable[int] = ()  # sentences that the summary must hold; held as a tuple
    drop: Iterable[int] = ()  # and those that it must not

    def __post_init__(self) -> None:
        for name in ("words", "sentences"):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name))
        WORDS.check(self._asked_words or 0, "the budget")
        check_query(self.query)
        object.__setattr__(self, "known", as_known(self.known))
        for name in ("keep", "drop"):
            object.__setattr__(self, name, _indices(name, getattr(self, name)))
        if both := set(self.keep) & set(self.drop):
            raise RelisError(f"sentence {min(both)} is in both keep and drop")

    @property
    def _asked_words(self) -> int | None:
        return self.sentences * _WORDS_PER_SENTENCE if self.sentences else self.words

    def words_for(self, cluster: "Cluster") -> int:
        """The length that a reward is bound at, which is the limit unless `sentences` is."""
        return int(self._asked_words or cluster.budget or DEFAULT_WORDS)

    def but(self, **changes: Any) -> "Request":
        for name in changes:
            check_choice("option", name, [field.name for field in fields(self)])
        return replace(self, **changes) if changes else self


def _indices(name: str, values: Any) -> tuple[int, ...]:
    if values is None:
        return ()
    listed = list(values) if isinstance(values, Iterable) else None
    if listed is None or any(isinstance(v, bool) or not isinstance(v, Integral) for v in listed):
        raise RelisError(f"{name} must be a list of sentence indices, not {values!r}")
    return tuple(dict.fromkeys(map(int, listed)))


def check_query(query: object) -> None:
    if query is not None and not isinstance(query, str):
        raise RelisError(f"the query must be a string, not {type(query).__name__}")
    if query is not None and not any(map(str.isalnum, query)):
        raise RelisError("the query is empty: give the words to look for, or leave it out")
