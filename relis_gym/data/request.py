"""What a summary is asked to be. Every job, environment and command passes this one object on."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Protocol

from relis_gym.support.errors import RelisError, check_choice, check_count
from relis_gym.support.limits import TEXT_SIZE, WORDS
from relis_gym.text.document import Document, normalise_lines
from relis_gym.text.languages import check_language, detect_language

# What callers pass as texts, checked and turned into documents.


class HasDocuments(Protocol):
    @property
    def documents(self) -> tuple[Document, ...]: ...


class HasBudget(Protocol):
    @property
    def budget(self) -> int | None: ...


Known = HasDocuments | Iterable[str | Document] | str | None


def as_known(known: Known) -> tuple[Document, ...]:
    """Known texts, documents or a cluster, as documents."""
    if isinstance(known, Iterable) and not isinstance(known, str | Mapping):
        known = tuple(known)
        if all(isinstance(document, Document) for document in known):
            return known  # type: ignore[return-value]
    elif hasattr(known, "documents"):
        return known.documents  # type: ignore[union-attr]
    texts = as_strings(known, "known document")  # type: ignore[arg-type]
    return tuple(as_documents(texts))


def as_documents(texts: Iterable[str] | str) -> list[Document]:
    """Texts as documents that are named by their number."""
    return [
        Document(normalise_lines(text), f"document {number}")
        for number, text in enumerate(as_strings(texts, "document"), 1)
    ]


def as_sentence_lists(documents: Iterable[Iterable[str]]) -> list[list[str]]:
    """Each document's sentences, checked, with their white space collapsed."""
    lists = []
    for number, given in enumerate(documents if isinstance(documents, Iterable) else [None], 1):
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise RelisError('give a list of sentences per document, such as [["One.", "Two."]]')
        texts = [" ".join(normalise_lines(text).split()) for text in as_strings(given, "sentence")]
        if "" in texts:
            raise RelisError(f"sentence {texts.index('') + 1} of document {number} is empty")
        lists.append(texts)
    return lists


def as_strings(texts: Iterable[str] | str | None, kind: str) -> tuple[str, ...]:
    """One text or several as a tuple. An error calls each a `kind`."""
    if texts is None:
        return ()
    if isinstance(texts, Mapping):
        raise RelisError(f"each {kind} must be a string in a list: pass the dict's values")
    listed: Sequence[Any] = list(texts) if isinstance(texts, Iterable) else [texts]
    listed = [texts] if isinstance(texts, str) else listed
    for text in listed:
        if not isinstance(text, str):
            hint = "; Cluster.from_paths reads files" if isinstance(text, os.PathLike) else ""
            raise RelisError(f"each {kind} must be a string, not {type(text).__name__}{hint}")
    return tuple(listed)


def checked_language(documents: Sequence[Document], language: str | None) -> str:
    """The language that was given or else is detected, once the size is known to be safe."""
    TEXT_SIZE.check(sum(len(document.text) for document in documents), "the input")
    language = language or detect_language([document.text for document in documents])
    check_language(language)
    return language


# The request.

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

    def words_for(self, cluster: HasBudget) -> int:
        """The length that a reward is bound at, which is the limit unless `sentences` is."""
        return int(self._asked_words or cluster.budget or DEFAULT_WORDS)

    def but(self, **changes: Any) -> "Request":
        """The same request with these fields changed."""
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
    """Refuse a query that is no string, or holds no letter or digit."""
    if query is not None and not isinstance(query, str):
        raise RelisError(f"the query must be a string, not {type(query).__name__}")
    if query is not None and not any(map(str.isalnum, query)):
        raise RelisError("the query is empty: give the words to look for, or leave it out")
