"""The input of every reward, environment and agent: documents on one topic."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from relis_gym.readers import read_paths
from relis_gym.support.arrays import Ints, frozen
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import SENTENCES, TEXT_SIZE
from relis_gym.support.storage import PathLike
from relis_gym.text.bibliography import without_bibliography
from relis_gym.text.document import Document, Sentence, normalise_lines
from relis_gym.text.languages import check_language, detect_language
from relis_gym.text.ngrams import NGrams, index_ngrams
from relis_gym.text.repeats import first_copies
from relis_gym.text.sentences import Found, split_sentences
from relis_gym.text.speakers import between_labels
from relis_gym.text.structure import with_structure
from relis_gym.text.words import count_collapsed

T = TypeVar("T")

_PACKAGE = Path(__file__).parents[1]
# Inside the package once it is installed, and beside it in a checkout.
EXAMPLE = (_PACKAGE if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent) / "examples"
_NO_WORDS = "there are no sentences to summarise: the input holds no words"


@dataclass(frozen=True, eq=False, repr=False)
class Cluster:
    """Documents, their sentences in order, and reference summaries if there are any.

    A cluster is immutable. Make one with `from_texts`, `from_paths` or `from_sentences`.
    """

    documents: tuple[Document, ...]
    sentences: tuple[Sentence, ...]
    language: str
    references: tuple[str, ...] = ()
    id: str = field(default="cluster", kw_only=True)
    # Files that could not be read, each with the reason.
    skipped: tuple[tuple[str, str], ...] = field(default=(), kw_only=True)
    # What a corpus or a request asks of these documents.
    query: str | None = field(default=None, kw_only=True)
    known: tuple[Document, ...] = field(default=(), kw_only=True)
    budget: int | None = field(default=None, kw_only=True)  # words

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str] | str,
        references: Iterable[str] | None = None,
        *,
        language: str | None = None,
        id: str = "cluster",
    ) -> "Cluster":
        """One document per text. The language is detected unless it is given."""
        return cls.from_documents(as_documents(texts), references, language=language, id=id)

    @classmethod
    def from_paths(
        cls,
        paths: Iterable[PathLike] | PathLike,
        references: Iterable[str] | None = None,
        *,
        language: str | None = None,
        column: str | None = None,
        strict: bool = False,
        id: str = "cluster",
    ) -> "Cluster":
        """Read files and folders. An unreadable file is logged and skipped, unless `strict`.

        `column` names the text column of CSV and JSON Lines files.
        """
        listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        skipped: dict[str, str] = {}
        documents = read_paths(listed, column=column, strict=strict, on_skip=skipped.__setitem__)
        cluster = cls.from_documents(documents, references, language=language, id=id)
        return replace(cluster, skipped=tuple(skipped.items()))

    @classmethod
    def from_documents(
        cls,
        documents: Iterable[Document],
        references: Iterable[str] | None = None,
        *,
        language: str | None = None,
        id: str = "cluster",
    ) -> "Cluster":
        documents = tuple(documents)
        language = _checked_language(documents, language)
        documents = tuple(with_structure(document, language) for document in documents)
        sentences: list[Sentence] = []
        for number, document in enumerate(documents):
            for text, start, end in _split(document, language):
                if text[0].isalnum() or any(map(str.isalnum, text)):
                    sentences.append(Sentence(text, document.source_at(start), start, end, number))
                    SENTENCES.check(len(sentences), "the input")
        if not sentences:
            raise RelisError(_NO_WORDS)
        return cls(documents, tuple(sentences), language, _strings(references, "reference"), id=id)

    @classmethod
    def from_sentences(
        cls,
        documents: Iterable[Iterable[str]],
        references: Iterable[str] | None = None,
        *,
        language: str | None = None,
        id: str = "cluster",
    ) -> "Cluster":
        """One list of sentences per document. None is split, joined or left out."""
        split = _sentence_lists(documents)
        SENTENCES.check(sum(map(len, split)), "the input")
        joined = as_documents([" ".join(texts) for texts in split])
        language = _checked_language(joined, language)
        sentences = []
        for number, (document, texts) in enumerate(zip(joined, split, strict=True)):
            start = 0
            for text in texts:
                sentences.append(Sentence(text, document.source, start, start + len(text), number))
                start += len(text) + 1
        if not any(map(str.isalnum, chain.from_iterable(s.text for s in sentences))):
            raise RelisError(_NO_WORDS)
        references = _strings(references, "reference")
        return cls(tuple(joined), tuple(sentences), language, references, id=id)

    @classmethod
    def example(cls) -> "Cluster":
        """Five fictional reports of a flood, with two model-written references."""
        references = [path.read_text("utf-8") for path in sorted(EXAMPLE.glob("reference*"))]
        documents = [
            Document(path.read_text("utf-8"), path.name) for path in sorted(EXAMPLE.glob("flood/*"))
        ]
        return cls.from_documents(documents, references, id="example")

    def asked(
        self, *, query: str | None = None, known: "Known" = (), budget: int | None = None
    ) -> "Cluster":
        """The same documents for a reader with this query, who has read the `known` texts."""
        check_query(query)
        twin = replace(self, query=query, known=as_known(known), budget=budget or self.budget)
        vars(twin).update(vars(self) | vars(twin), _derived=self._derived)
        return twin

    def derived(self, analyse: Callable[["Cluster"], T]) -> T:
        """`analyse(self)`, computed once for all queries. It must read the documents alone."""
        if analyse not in self._derived:
            self._derived[analyse] = analyse(self)
        return self._derived[analyse]

    @cached_property
    def _derived(self) -> dict[Any, Any]:
        return {}

    @property
    def ngrams(self) -> NGrams:
        return self.derived(_ngrams)

    @property
    def first_copy(self) -> Ints:
        """For each sentence, the first one with the same text."""
        return self.derived(_first_copy)

    @cached_property
    def lengths(self) -> Ints:
        """The number of words in each sentence."""
        return frozen(np.array([count_collapsed(sentence.text) for sentence in self.sentences]))

    @cached_property
    def document_of(self) -> Ints:
        return frozen(np.array([sentence.document for sentence in self.sentences]))

    @cached_property
    def positions(self) -> Ints:
        """Each sentence's place in its document, from 1."""
        openings = np.searchsorted(self.document_of, self.document_of)
        return frozen(np.arange(len(self.sentences)) - openings + 1)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the sentences and their documents, which moving the files leaves alone."""
        digest = hashlib.sha256()
        for sentence in self.sentences:
            digest.update(f"{sentence.document} {sentence.text}\n".encode(errors="surrogatepass"))
        return digest.hexdigest()[:32]

    def text(self, summary: Iterable[int]) -> str:
        return " ".join(self.sentences[index].text for index in summary)

    def __repr__(self) -> str:
        sizes = f"{len(self.documents)} documents, {len(self.sentences)} sentences"
        return f"<Cluster {self.id!r}: {sizes}, {len(self.references)} references>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "Cluster":
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the arrays, which are quicker to rebuild than to send."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


Known = Cluster | Iterable[str | Document] | str | None


def _split(document: Document, language: str) -> Iterator[Found]:
    """No sentence runs on from one speaker's turn into the next."""
    text = without_bibliography(document.text)
    if not any(passage.speaker for passage in document.passages):
        return split_sentences(text, language)
    return (
        (sentence, offset + start, offset + end)
        for offset, limit in between_labels(document.text)
        for sentence, start, end in split_sentences(text[offset:limit], language)
    )


def _ngrams(cluster: Cluster) -> NGrams:
    return index_ngrams([sentence.text for sentence in cluster.sentences], cluster.language)


def _checked_language(documents: Sequence[Document], language: str | None) -> str:
    """The language that was given or else is detected, once the size is known to be safe."""
    TEXT_SIZE.check(sum(len(document.text) for document in documents), "the input")
    language = language or detect_language([document.text for document in documents])
    check_language(language)
    return language


def _sentence_lists(documents: Iterable[Iterable[str]]) -> list[list[str]]:
    lists = []
    for number, given in enumerate(documents if isinstance(documents, Iterable) else [None], 1):
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise RelisError('give a list of sentences per document, such as [["One.", "Two."]]')
        texts = [" ".join(normalise_lines(text).split()) for text in _strings(given, "sentence")]
        if "" in texts:
            raise RelisError(f"sentence {texts.index('') + 1} of document {number} is empty")
        lists.append(texts)
    return lists


def _first_copy(cluster: Cluster) -> Ints:
    return frozen(first_copies(cluster.sentences))


def check_query(query: object) -> None:
    if query is not None and not isinstance(query, str):
        raise RelisError(f"the query must be a string, not {type(query).__name__}")
    if query is not None and not any(map(str.isalnum, query)):
        raise RelisError("the query is empty: give the words to look for, or leave it out")


def as_known(known: Known) -> tuple[Document, ...]:
    if isinstance(known, Cluster):
        return known.documents
    if isinstance(known, Iterable) and not isinstance(known, str | Mapping):
        known = tuple(known)
        if all(isinstance(document, Document) for document in known):
            return known  # type: ignore[return-value]
    texts = _strings(known, "known document")  # type: ignore[arg-type]
    return tuple(as_documents(texts))


def as_documents(texts: Iterable[str] | str) -> list[Document]:
    return [
        Document(normalise_lines(text), f"document {number}")
        for number, text in enumerate(_strings(texts, "document"), 1)
    ]


def _strings(texts: Iterable[str] | str | None, kind: str) -> tuple[str, ...]:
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
