"""How hard a summary's sentences are to follow, in units of one unexplained reference."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout, timeline
from relis_gym.reward_models.registry import shipped_path
from relis_gym.reward_models.relis.text_features import opening_traits
from relis_gym.reward_models.stored import MODEL
from relis_gym.support.arrays import Bools
from relis_gym.task import Task
from relis_gym.text.languages import stop_words

# What an English sentence takes as known, judged by the first mentions in its own document.

# How sure it is that a reader stumbles if no earlier sentence gives the thing.
_SURNAME = 1.0
_DEFINITE_SUBJECT = 1.0  # "The trials begin in May."
_RELATIVE_WORD = 0.7  # "Two days later, ..."
_MENTIONED_BEFORE = 0.6  # "the measure", in a document that has spoken of one
_DEFINITE = 0.25  # any other is often an idiom, or plain from the topic

_CAPITALISED_RUN = re.compile(r"[A-Z][\w-]*(?:\.? (?:(?:bin|de|al|van|von)[ -])?[A-Z][\w-]*)*")
_WORD_BEFORE = re.compile(r"([A-Z][\w-]*)(?:(?<![a-z]{3})\.)?\s+(?:(?:bin|de|van|von)\s+)?\Z")
_DESCRIPTION = re.compile(r", (?:\d+, )?(?:an?|the|who|which) ")
_NOUN_PHRASE = re.compile(r"[Tt]he (?=([a-z][a-z-]+)(?: ([a-z-]+))?(?: ([a-z]+))?)")
_SUPERLATIVE = re.compile(r"\w{3,}(?<!prot|requ|cont|harv|nter)(?<!arr|for|unr)est")
_VERB = re.compile(r"\w\wed\Z|\A(?:said|says|found|took|came|made|left|began|broke|hit)\Z")
# Words that compare with, or count from, something in the sentence before.
_RELATIVE_START = re.compile(
    r"(?:\w+ ){1,3}(?:later|earlier),|Earlier|Like |Among th|One |Some of|Most of|In the same"
    r"|A similar "
)
_RELATIVE = re.compile(
    r" (?:(?:the two|those|such) (?!as|who|in|of|with|that)[a-z]|a similar "
    r"|(?:of|in|at|on|by|to|for|from) that \w|that (?:\w+\.$|year|month|week|day|night))"
)
# "the company" is not given by "companies".
_STEM_LETTERS = 5
_SUBJECT_LETTERS = 7
_LONGEST_WORD = 40  # characters


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NO_NAMES = _words(
    """Mr Mrs Ms Dr Sen Rep Gen Monday Tuesday Wednesday Thursday Friday Saturday Sunday January
    February March April June July August September October November December Last Next"""
)
# After "the noun", these say which one is meant.
_SPECIFYING = _words("of that who which between to for")
# With these, "the" points at nothing that was said.
_UNIQUE = _words(
    """world nation country government state public first second third last next past previous
    only most least best worst top main end time year day
    week weekend month morning night future north south east west northern southern eastern western
    central former late early international national federal military army police economy
    president capital air ground sea way number one two"""
)


class Need(NamedTuple):
    """An earlier sentence meets it by giving `name` in full, or by using any of `stems`."""

    weight: float
    name: str = ""
    stems: tuple[str, ...] = ()


class Mentions(NamedTuple):
    needs: tuple[Need, ...] = ()
    names: frozenset[str] = frozenset()  # the words of the names that it gives in full
    lowered: str = ""
    dependent: float = 0.0  # the weight of its need for the very sentence before it

    def meets(self, need: Need) -> bool:
        return need.name in self.names or any(map(self.lowered.__contains__, need.stems))


def mentions(sentence: str, document: str, start: int, *, is_lead: bool) -> Mentions:
    """`start` is the sentence's offset in its `document`. A lead was written to need nothing."""
    names, alone = _names(sentence)
    lowered = sentence.lower()
    if is_lead:
        return Mentions((), frozenset(names | alone), lowered)
    surnames = [name for name in sorted(alone - names) if _was_given_in_full(name, document, start)]
    needs = [Need(_SURNAME, name) for name in surnames]
    for offset, stems in _definite_phrases(sentence):
        if not any(stem in lowered[:offset] for stem in stems):
            mentioned = any(document.find(stem, 0, start) >= 0 for stem in stems)
            weight = _MENTIONED_BEFORE if mentioned else _DEFINITE
            needs.append(Need(weight if offset else _DEFINITE_SUBJECT, stems=stems))
    is_relative = _RELATIVE_START.match(sentence) or _RELATIVE.search(sentence)
    return Mentions(tuple(needs), frozenset(names), lowered, _RELATIVE_WORD if is_relative else 0.0)


def _names(sentence: str) -> tuple[set[str], set[str]]:
    """The words of names that are given in full or described, and the names of one word."""
    stop = stop_words("en")
    in_full = set()
    alone = set()
    for run in _CAPITALISED_RUN.finditer(sentence):
        words = run[0].replace(".", "").split()
        words = [word for word in words if not (word.lower() in stop or word in _NO_NAMES)]
        if len(words) > 1 or _DESCRIPTION.match(sentence, run.end()):
            in_full.update(words)
        elif not sentence.endswith("the ", 0, run.start()):
            alone.update(words)
    return in_full, alone


def _was_given_in_full(word: str, document: str, start: int) -> bool:
    """Whether the document's first mention of `word` ended a longer name, or stood for one."""
    first = document.find(word, 0, start)
    while first >= 0 and document[first + len(word)].isalpha():
        first = document.find(word, first + 1, start)
    if first > 0 and word.isupper() and document[first - 1] == "(":
        return True
    before = first > 0 and _WORD_BEFORE.search(document, max(first - _LONGEST_WORD, 0), first)
    if not before:
        return False
    given = before[1].lower()
    return len(given) == 1 or not (given in stop_words("en") or given in _UNIQUE)


def _definite_phrases(sentence: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Where each starts that does not say which one it means, and the stems of its words."""
    stop = stop_words("en")
    for phrase in _NOUN_PHRASE.finditer(sentence):
        first, second, third = phrase.groups()
        may_be_noun = second is not None and second not in stop and not _VERB.search(second)
        is_compound = may_be_noun and (not first.endswith("s") or first.endswith(("ss", "us")))
        following = third if is_compound else second
        is_unique = first in _UNIQUE or _SUPERLATIVE.fullmatch(first)
        if first in stop or is_unique or following in _SPECIFYING:
            continue
        words = (first, second) if is_compound else (first,)
        letters = _STEM_LETTERS if phrase.start() else _SUBJECT_LETTERS
        yield phrase.start(), tuple(w.rpartition("-")[2].rstrip("s")[:letters] for w in words)


# What the documents show about the order in which to tell them.

# The median words of articles. Shorter texts are notes or reviews, and longer ones papers or books,
# where "the staff" or "the model" needs no introduction.
_ARTICLE_WORDS = (120, 2500)


class Sources(NamedTuple):
    are_articles: bool  # several, each written to be read on its own
    have_an_order: bool  # by their dates, or as the messages of one exchange
    lateness: list[float]  # from 0 to 1, by each document's date or else by its place
    is_lead: Bools  # (sentences,) the first prose of its document


@once_per_cluster
def describe_sources(cluster: Cluster) -> Sources:
    """Whether the documents are articles, and their order in time if they have one."""
    documents = cluster.documents
    times = timeline(cluster)
    is_dated = not np.isnan(times.moment).any() and times.moment.max() > 0
    # People give files in the order in which they came.
    lateness = times.moment / times.moment.max() if is_dated else np.linspace(0, 1, len(documents))
    words = np.sort(np.bincount(cluster.document_of, cluster.lengths))
    is_exchange = times.is_conversation
    shortest, longest = _ARTICLE_WORDS
    has_their_length = shortest <= words[len(words) // 2] <= longest
    are_articles = len(words) > 1 and has_their_length and not is_exchange
    are_remarks = not are_articles and documents[0].row is not None  # which tell no story
    return Sources(
        are_articles=are_articles,
        have_an_order=(bool(is_dated) or is_exchange) and not are_remarks,
        lateness=lateness.tolist(),
        is_lead=_leads(cluster),
    )


def _leads(cluster: Cluster) -> Bools:
    prose = np.flatnonzero(layout(cluster).prose)
    is_lead = np.zeros(len(cluster.sentences), bool)
    is_lead[prose[np.diff(cluster.document_of[prose], prepend=-1) != 0]] = True
    return is_lead


# The difficulty of a sentence after the text so far.

# What it costs to open with a sentence that
_NOT_A_LEAD = 1.0  # comes from the middle of its document,
_OFF_TOPIC = 2.0  # earns no reward,
_LATEST = 0.4  # or is of the last date.
_TYPICAL_GAPS = 4  # between a summary's sentences, over which `quality` takes its means


class _QualityWeights(NamedTuple):
    by_name: dict[str, float]
    gap: float  # the cost of a sentence that shares no word with those before it


@cache
def _quality() -> _QualityWeights:
    """The weights alone: the reward would have a kernel compiled for a handful of sentences."""
    header, arrays = MODEL.load_arrays(shipped_path("quality"))
    by_name = dict(zip(header["columns"], arrays["weights"].tolist(), strict=True))
    return _QualityWeights(by_name, -by_name["sentences with nothing given"] / _TYPICAL_GAPS)


class Difficulty:
    """Reads a sentence only once it is asked about, so its time does not grow with the cluster."""

    def __init__(self, task: Task, sources: Sources) -> None:
        self._cluster = task.cluster
        self._graph = task.rules.conflicts
        self._sources = sources
        worth = task.coverage("ordering").gains_after([])
        self._worth = worth / (worth[task.rules.eligible].max(initial=0) or 1)
        self.mentions = cache(self._mentions)
        self.opening = cache(self._opening)
        self._stems = cache(self._content_stems)

    def unexplained(self, index: int, earlier: Sequence[int]) -> float:
        """The references of a sentence that the `earlier` ones do not explain."""
        own = self.mentions(index)
        total = 0.0 if index - 1 in earlier else own.dependent
        for need in own.needs:
            for other in earlier:
                if self.mentions(other).meets(need):
                    break
            else:
                total += need.weight
        return total

    def transition(self, index: int, earlier: Sequence[int]) -> float:
        """How abruptly a sentence starts the text, or continues it."""
        if not earlier:
            return self.opening(index)
        unlinked = all(map(self._stems(index).isdisjoint, map(self._stems, earlier)))
        return _quality().gap * unlinked

    def _opening(self, index: int) -> float:
        sentence = self._cluster.sentences[index]
        return (
            _NOT_A_LEAD * (not self._sources.is_lead[index])
            + _OFF_TOPIC * (1 - float(self._worth[index]))
            + _LATEST * self._sources.lateness[sentence.document]
            - sum(_quality().by_name[trait] for trait in opening_traits(sentence.text))
        )

    def _mentions(self, index: int) -> Mentions:
        if self._cluster.language != "en":
            return Mentions()
        sentence = self._cluster.sentences[index]
        document = self._cluster.documents[sentence.document]
        is_lead = self._sources.is_lead[index]
        return mentions(sentence.text, document.text, sentence.start, is_lead=is_lead)

    def _content_stems(self, index: int) -> frozenset[int]:
        start, end = self._graph.stem_start[index : index + 2]
        return frozenset(self._graph.stems[start:end].tolist())
