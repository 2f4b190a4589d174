"""What callers pass as texts, checked and turned into documents."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from relis_gym.support.errors import RelisError
from relis_gym.support.limits import TEXT_SIZE
from relis_gym.text.document import Document, normalise_lines
from relis_gym.text.languages import check_language, detect_language


class HasDocuments(Protocol):
    @property
    def documents(self) -> tuple[Document, ...]: ...


Known = HasDocuments | Iterable[str | Document] | str | None


def as_known(known: Known) -> tuple[Document, ...]:
    if isinstance(known, Iterable) and not isinstance(known, str | Mapping):
        known = tuple(known)
        if all(isinstance(document, Document) for document in known):
            return known  # type: ignore[return-value]
    elif hasattr(known, "documents"):
        return known.documents  # type: ignore[union-attr]
    texts = as_strings(known, "known document")  # type: ignore[arg-type]
    return tuple(as_documents(texts))


def as_documents(texts: Iterable[str] | str) -> list[Document]:
    return [
        Document(normalise_lines(text), f"document {number}")
        for number, text in enumerate(as_strings(texts, "document"), 1)
    ]


def as_sentence_lists(documents: Iterable[Iterable[str]]) -> list[list[str]]:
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
