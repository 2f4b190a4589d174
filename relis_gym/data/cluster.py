"""The input of every reward, environment and agent: documents on one topic."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from heapq import merge
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.request import (
    Known,
    Request,
    as_documents,
    as_sentence_lists,
    as_strings,
    checked_language,
)
from relis_gym.support.arrays import Bools, Ints, frozen
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import SENTENCES
from relis_gym.support.storage import PathLike
from relis_gym.text.bibliography import without_bibliography
from relis_gym.text.document import Document, Sentence
from relis_gym.text.ngrams import NGrams, index_ngrams
from relis_gym.text.sentences import Found, split_sentences
from relis_gym.text.speakers import between_labels
from relis_gym.text.structure import row_spans, with_structure, without_rows
from relis_gym.text.words import count_collapsed

_PACKAGE = Path(__file__).parents[1]
# Inside the package once it is installed, and beside it in a checkout.
EXAMPLE = (_PACKAGE if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent) / "examples"
_NOTHING_ASKED = Request()


class NoWordsError(RelisError):
    def __init__(
        self, cause: str = "there are no sentences to summarise: the input holds no words"
    ) -> None:
        super().__init__(cause)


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
        encoding: str | None = None,
        strict: bool = False,
        id: str = "cluster",
    ) -> "Cluster":
        """Read files and folders. An unreadable file is logged and skipped, unless `strict`.

        `column` names the text column of tables, and `encoding` the encoding of text files and
        tables, such as `"cp1250"`. Both are otherwise detected.
        """
        from relis_gym.readers import read_paths  # texts need no reader

        listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        skipped: dict[str, str] = {}
        documents = read_paths(
            listed, column=column, encoding=encoding, strict=strict, on_skip=skipped.__setitem__
        )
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
        """Documents that a reader made, or that carry their own source, date or structure."""
        documents = tuple(documents)
        language = checked_language(documents, language)
        documents = tuple(with_structure(document, language) for document in documents)
        sentences = sentences_of(documents, language)
        if not sentences:
            raise NoWordsError
        return cls(documents, sentences, language, as_strings(references, "reference"), id=id)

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
        split = as_sentence_lists(documents)
        SENTENCES.check(sum(map(len, split)), "the input")
        joined = as_documents([" ".join(texts) for texts in split])
        language = checked_language(joined, language)
        sentences = []
        for number, (document, texts) in enumerate(zip(joined, split, strict=True)):
            start = 0
            for text in texts:
                sentences.append(Sentence(text, document.source, start, start + len(text), number))
                start += len(text) + 1
        if not any(map(str.isalnum, chain.from_iterable(s.text for s in sentences))):
            raise NoWordsError
        references = as_strings(references, "reference")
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
        self, *, query: str | None = None, known: Known = (), budget: int | None = None
    ) -> "Cluster":
        """The same documents for a reader with this query, who has read the `known` texts."""
        request = Request(query=query, known=known, words=budget or self.budget)
        return self._with(request.but(encoder=self.request.encoder))

    def under(self, request: Request) -> "Cluster":
        """The cluster as rewards see it. Its own query, known texts and encoder fill any gaps."""
        asked = {name: getattr(request, name) for name in ("query", "known", "encoder")}
        given = {name: value for name, value in asked.items() if value not in (None, ())}
        return self._with(self.request.but(**given)) if given else self

    def dropping(self, sentences: Iterable[int]) -> "Cluster":
        """The cluster as a reward sees it if these sentences cannot be chosen."""
        return self._with(self.request.but(drop=sentences)) if sentences else self

    def _with(self, request: Request) -> "Cluster":
        asked = AskedCluster(**self._contents(), asked_for=request)
        vars(asked)["unasked"] = self.unasked  # so that they share what is known of the documents
        return asked

    def _contents(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Cluster)}

    @property
    def unasked(self) -> "Cluster":
        """The same documents without a request, on which analyses are kept."""
        return self

    @property
    def request(self) -> Request:
        """What is asked of it, which is nothing unless it comes from `asked` or `under`."""
        return _NOTHING_ASKED

    @property
    def query(self) -> str | None:
        """The question or topic, if there is one."""
        return self.request.query

    @property
    def known(self) -> tuple[Document, ...]:
        """The documents that the reader has read already."""
        return cast("tuple[Document, ...]", self.request.known)

    @property
    def budget(self) -> int | None:
        """The words that a corpus asks for."""
        return self.request.words

    @cached_property
    @once_per_cluster
    def ngrams(self) -> NGrams:
        """Its tokens, stems and bigrams as arrays."""
        return index_ngrams([sentence.text for sentence in self.sentences], self.language)

    @cached_property
    @once_per_cluster
    def first_copy(self) -> Ints:
        """For each sentence, the first one with the same text."""
        seen: dict[str, int] = {}
        texts = (sentence.text.casefold() for sentence in self.sentences)
        return frozen(np.array([seen.setdefault(text, i) for i, text in enumerate(texts)]))

    def copies_of(self, sentences: Iterable[int]) -> Bools:
        """For each sentence, whether it is one of these or has the same text as one."""
        return np.isin(self.first_copy, self.first_copy[list(sentences)])

    @cached_property
    @once_per_cluster
    def lengths(self) -> Ints:
        """The number of words in each sentence."""
        return frozen(np.array([count_collapsed(sentence.text) for sentence in self.sentences]))

    @cached_property
    @once_per_cluster
    def document_of(self) -> Ints:
        """The document of each sentence."""
        return frozen(np.array([sentence.document for sentence in self.sentences]))

    @cached_property
    @once_per_cluster
    def positions(self) -> Ints:
        """Each sentence's place in its document, from 1."""
        openings = np.searchsorted(self.document_of, self.document_of)
        return frozen(np.arange(len(self.sentences)) - openings + 1)

    @cached_property
    @once_per_cluster
    def fingerprint(self) -> str:
        """A digest of the sentences and their documents, which moving the files leaves alone."""
        digest = hashlib.sha256()
        for sentence in self.sentences:
            digest.update(f"{sentence.document} {sentence.text}\n".encode(errors="surrogatepass"))
        return digest.hexdigest()[:32]

    def text(self, summary: Iterable[int]) -> str:
        """These sentences, in this order, with a space between them."""
        return " ".join(self.sentences[index].text for index in summary)

    def __repr__(self) -> str:
        sizes = f"{len(self.documents)} documents, {len(self.sentences)} sentences"
        return f"<Cluster {self.id!r}: {sizes}, {len(self.references)} references>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "Cluster":
        return self

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the arrays, which are quicker to rebuild than to send."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False, repr=False)
class AskedCluster(Cluster):
    """A cluster together with a request, which is how a query reaches `U(summary, cluster)`."""

    asked_for: Request = field(kw_only=True)

    @property
    def request(self) -> Request:
        return self.asked_for

    @cached_property
    def unasked(self) -> Cluster:
        return Cluster(**self._contents())


Corpus = PathLike | Iterable[Cluster | Mapping[str, Any]]  # a path, clusters or rows


def sentences_of(documents: Sequence[Document], language: str) -> tuple[Sentence, ...]:
    """Every sentence that holds a word or a figure."""
    sentences: list[Sentence] = []
    for number, document in enumerate(documents):
        source = None if document.passages or document.page_starts else document.source_at(0)
        found = (
            Sentence(text, source or document.source_at(start), start, end, number)
            for text, start, end in _split(document, language)
            if text[0].isalnum() or any(map(str.isalnum, text))
        )
        sentences += islice(found, SENTENCES.most + 1)
        SENTENCES.check(len(sentences), "the input")
    return tuple(sentences)


def _split(document: Document, language: str) -> Iterator[Found]:
    """A table's row is one sentence, whatever its cells hold."""
    spans = row_spans(document.text, document.passages)
    if not spans:
        return _split_prose(document.text, language)
    rows = ((document.text[start:end], start, end) for start, end in spans)
    prose = without_rows(document.text, document.passages)
    return merge(_split_prose(prose, language), rows, key=lambda found: found[1])


def _split_prose(text: str, language: str) -> Iterator[Found]:
    """No sentence runs on into the next speaker's turn, or the next field of notes."""
    turns = between_labels(text)
    text = without_bibliography(text)
    return chain.from_iterable(
        split_sentences(text[start:end], language, start) for start, end in turns
    )
