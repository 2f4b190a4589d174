"""Pairs of a known relation, made by editing passages of the training inputs.

The relation depends on the setting as much as on the edit. Another figure is a change in a new
version of a document, and a parallel fact in a like document on another subject.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.claims import opposite_of
from relis_gym.reward_models.pairs.comparison import CHANGED, DIFFERENT, SAME
from relis_gym.reward_models.pairs.features import (
    DATE,
    NAME,
    NEGATION,
    NUMBER,
    OPPOSITE,
    STOP_WORD,
    WORD,
    YEAR,
    tokens_of,
)
from relis_gym.support.arrays import Ints
from relis_gym.text.document import Document, Passage, Sentence
from relis_gym.text.words import find_tokens

# Random edits of a sentence, with words that are drawn from the training inputs.


class Word(NamedTuple):
    """A token as it is written, with its index into `KINDS`."""

    text: str
    kind: int


Words = list[Word]


def words_of(cluster: Cluster, sentence: int) -> Words:
    """The sentence's tokens."""
    tokens = tokens_of(cluster)
    kinds = tokens.kind[tokens.start[sentence] : tokens.start[sentence + 1]].tolist()
    return list(map(Word, find_tokens(cluster.sentences[sentence].text), kinds))


def has(words: Words, kind: int) -> bool:
    """Whether any of the words is of this kind."""
    return any(word.kind == kind for word in words)


class Editor:
    """Each edit returns new words, which equal the old ones if it had nothing to work on."""

    def __init__(self, sentences: Iterable[Words], random: Random) -> None:
        self.random = random
        self._by_kind = defaultdict(list)
        for words in sentences:
            for word in words[1:]:
                self._by_kind[word.kind].append(word)

    def draw(self, kind: int) -> Word:
        """A word of this kind, as often as the training inputs use it."""
        return self.random.choice(self._by_kind[kind])

    def other(self, word: Word) -> Word:
        """A word that could stand in this one's place, and says something else."""
        if word.kind == OPPOSITE and (opposite := opposite_of(word.text.lower(), "en")):
            return word._replace(text=opposite)
        if word.kind == YEAR and word.text.isdecimal():
            return word._replace(text=str(int(word.text) + self.random.choice((-2, -1, 1, 2))))
        if word.text.isdecimal():
            digits = re.sub(r"\d", lambda _: str(self.random.randint(1, 9)), word.text)
            return word._replace(text=digits) if digits != word.text else self.other(word)
        drawn = self.draw(word.kind)
        return drawn if drawn.text.lower() != word.text.lower() else self.other(word)

    def swap(self, words: Words, kind: int) -> Words:
        """Replace one word of this kind, and perhaps its like neighbour, as in a name."""
        places = [at for at, word in enumerate(words) if word.kind == kind]
        if not places:
            return words
        first = self.random.choice(places)
        chosen = {first, first + 1} if kind > WORD and self._toss() else {first}
        chosen &= set(places)
        return [self.other(word) if at in chosen else word for at, word in enumerate(words)]

    def rename(self, words: Words, kind: int) -> Words:
        """Replace one word of this kind by a word of any kind that could name something."""
        places = [at for at, word in enumerate(words) if word.kind == kind]
        chosen = self.random.choice(places or [None])
        drawn = self.draw(self.random.choice([WORD, NAME, NUMBER]))
        return [drawn if at == chosen else word for at, word in enumerate(words)]

    def swap_figures(self, words: Words) -> Words:
        """Replace most of the numbers, and at least one."""
        if self._toss():
            return self.swap(words, NUMBER)
        return [self.other(word) if word.kind == NUMBER else word for word in words]

    def exchange(self, words: Words) -> Words:
        """Let two names, numbers or dates change places."""
        kind = self.random.choice([word.kind for word in words if word.kind >= NAME] or [NAME])
        places = [at for at, word in enumerate(words) if word.kind == kind]
        if len(places) < 2:
            return words
        one, other = self.random.sample(places, 2)
        source = {one: other, other: one}
        return [words[source.get(at, at)] for at in range(len(words))]

    def negate(self, words: Words) -> Words:
        """Take the negations out, or else put one in."""
        if has(words, NEGATION):
            return [word for word in words if word.kind != NEGATION]
        return self._insert(words, [self.draw(NEGATION)])

    def extend(self, words: Words, source: Words) -> Words:
        """Add a stretch of another sentence, as a clause would be."""
        start = self.random.randrange(max(len(source) - 2, 1))
        clause = source[start : start + self.random.randint(3, 9)]
        return self.random.choice([words + clause, self._insert(words, clause)])

    def reword(self, words: Words, context: Sequence[Word]) -> Words:
        """Drop, add and move plain words, as a retelling does. Those added are from `context`."""
        rate = self.random.uniform(0, 0.5)
        plain = [word for word in context if word.kind <= WORD] or [self.draw(STOP_WORD)]
        reworded = []
        for word in words:
            if word.kind > WORD or self.random.random() > rate / (1 + word.kind):
                reworded.append(word)
            if self.random.random() < rate / 2:
                reworded.append(self.random.choice(plain))
        reworded += self.random.choices(plain, k=self.random.choice((0, 0, 2, 4, 8)))
        cut = self.random.randrange(len(reworded) + 1) if self._toss() else 0
        return reworded[cut:] + reworded[:cut] or words

    def _insert(self, words: Words, added: Words) -> Words:
        at = self.random.randint(1, max(len(words) - 1, 1))
        return words[:at] + added + words[at:]

    def _toss(self) -> bool:
        return self.random.random() < 0.5


# Pairs of passages, before and after their edits.

_LONGEST_PASSAGE = 14  # sentences
_FEWEST_WORDS = 4
_WEIGHT = 0.05
_RELATIONS = (SAME, CHANGED, CHANGED, DIFFERENT, DIFFERENT)  # as often as they are drawn


class Examples(NamedTuple):
    """Pairs of one cluster's sentences."""

    cluster: Cluster
    pairs: Ints  # (pairs, 2)
    relations: Ints  # (pairs,)
    weight: float  # what each counts for in the loss, where a labelled pair counts 1


class _Line(NamedTuple):
    words: Words
    heading: str | None = None
    speaker: str | None = None
    list_item: bool = False


class _Text(NamedTuple):
    title: Words
    lines: list[_Line]


def made_examples(clusters: Sequence[Cluster], count: int, seed: int) -> Iterator[Examples]:
    """One pair in each of up to `count` small clusters."""
    random = Random(seed)
    inputs = [[words_of(c, index) for index in range(len(c.sentences))] for c in clusters]
    inputs = [[words for words in own if len(words) >= _FEWEST_WORDS] for own in inputs]
    editor = Editor((words for own in inputs for words in own), random)
    places = [(own, at) for own in inputs for at in range(len(own))]
    weights = [_odds(own[at]) for own, at in places]
    for own, at in random.choices(places, weights, k=count):
        scene = _Scene(editor, own, at)
        setting = random.choice([scene.version, scene.sibling, *[scene.sequel, scene.one_text] * 2])
        texts, edited, relation = setting()
        if edited != scene.words or relation == SAME:
            yield _assembled(texts, scene.words, edited, relation)


def _odds(words: Words) -> float:
    """Short sentences with a figure or a date are rare, and they are the ones that get confused."""
    return (1 + 5 * has(words, NUMBER) + 3 * has(words, YEAR) + 15 * has(words, DATE)) / len(words)


_Made = tuple[list[_Text], Words, int]  # the documents, the edited sentence, and the relation


class _Scene:
    """A sentence in its passage. Each public method puts an edit of it in another setting."""

    def __init__(self, editor: Editor, sentences: list[Words], at: int) -> None:
        self._editor = editor
        self._random = editor.random
        self.words = sentences[at]
        size = self._random.randrange(_LONGEST_PASSAGE)
        start = max(at - self._random.randint(0, size), 0)
        self._passage = sentences[start : start + size + 1]
        self._others = [w for w in sentences[start : start + 3 * size + 4] if w != self.words]
        self._context = [word for words in self._others for word in words]

    def version(self) -> _Made:
        """The same passage, with a change here and there."""
        edited = self._changed(self.words, in_version=True)
        passage = [self._perhaps_changed(words) for words in self._passage]
        passage[self._passage.index(self.words)] = edited
        title = self._title()
        return self._documents((title, self._passage), (title, passage)), edited, CHANGED

    def sibling(self) -> _Made:
        """A like passage on another subject, which the title or the first sentence names."""
        editor = self._editor
        subject = editor.draw(self._random.choice([NAME, NAME, WORD]))
        title = self._title()
        is_loose = self._toss()
        passage = [self._retold(editor.swap_figures(w), is_loose) for w in self._passage]
        edited = passage[self._passage.index(self.words)]
        opening = [editor.draw(STOP_WORD), *self._some_words()]
        in_title = subject.kind == WORD or self._toss()
        texts = [
            ([named, *title], own) if in_title else ([], [[opening[0], named, *opening[1:]], *own])
            for named, own in ((subject, self._passage), (editor.other(subject), passage))
        ]
        is_parallel = has(self.words, NUMBER)
        return self._documents(*texts), edited if is_parallel else self.words, DIFFERENT

    def sequel(self) -> _Made:
        """Another document on the same subject, which may be a reply."""
        relation = self._random.choice(_RELATIONS)
        edited = self._edited(relation)
        passage = self._random.sample(self._others, self._random.randint(0, len(self._others) // 3))
        passage.insert(self._random.randint(0, len(passage)), edited)
        title = self._title()
        later_title = title if self._toss() or not title else self._some_words()
        return self._documents((title, self._passage), (later_title, passage)), edited, relation

    def one_text(self) -> _Made:
        """Both in one document. Only in a talk does one sentence change another."""
        is_talk = self._random.random() < 0.65
        relation = self._random.choice(_RELATIONS)
        edited = self._edited(relation)
        passage = list(self._passage)
        passage.insert(self._random.randint(passage.index(self.words) + 1, len(passage)), edited)
        cut = passage.index(edited) if self._random.random() < 0.2 else 0
        is_list = not is_talk and self._toss()
        lines = [
            _Line(words, "AB"[at < cut], self._random.choice("AB") if is_talk else None, is_list)
            for at, words in enumerate(passage)
        ]
        is_parallel = relation == CHANGED and (cut > 0 or not is_talk)
        return [_Text([], lines)], edited, DIFFERENT if is_parallel else relation

    def _edited(self, relation: int) -> Words:
        if relation == SAME:
            return self._retold(self.words, self._random.random() < 0.85)
        edited = self._changed(self.words) if relation == CHANGED else self._parallel(self.words)
        is_loose = self._random.random() < (0.75 if relation == CHANGED else 0.2)
        return self._retold(edited, is_loose) if edited != self.words else edited

    def _changed(self, words: Words, *, in_version: bool = False) -> Words:
        editor = self._editor
        kinds = [*[NUMBER] * 3, *[DATE] * 6, YEAR, OPPOSITE]
        kinds += [NAME, NAME, WORD, WORD, STOP_WORD] if in_version else []
        options = [editor.swap(words, kind) for kind in kinds] + [editor.negate(words)]
        if in_version:
            options.append(editor.exchange(words))
            options.append(editor.extend(words, self._random.choice(self._others or [words])))
        return self._random.choice([option for option in options if option != words])

    def _perhaps_changed(self, words: Words) -> Words:
        return self._changed(words, in_version=True) if self._random.random() < 0.2 else words

    def _parallel(self, words: Words) -> Words:
        """Another thing, person or period, with its own figure if the sentence has one."""
        editor = self._editor
        if has(words, DATE) and self._random.random() < 0.3:  # each has its own date
            return editor.swap(editor.rename(words, self._random.choice([WORD, STOP_WORD])), DATE)
        kinds = [WORD, NAME, NAME] + ([YEAR, YEAR, DATE, OPPOSITE] if has(words, NUMBER) else [])
        present = [kind for kind in kinds if has(words, kind)] or [WORD]
        edited = editor.swap(words, self._random.choice(present))
        if edited == words:
            return words
        if has(words, NUMBER):
            return editor.swap_figures(edited)
        return editor.swap(edited, self._random.choice([WORD, NAME, DATE, NUMBER]))

    def _retold(self, words: Words, is_loose: bool) -> Words:
        return self._editor.reword(words, self._context) if is_loose else list(words)

    def _title(self) -> Words:
        return self._some_words() if self._toss() else []

    def _some_words(self) -> list[Word]:
        content = [word for word in self._context + self.words if word.kind in (WORD, NAME)]
        return self._random.sample(content, min(len(content), self._random.randint(1, 5)))

    def _documents(self, *texts: tuple[Words, list[Words]]) -> list[_Text]:
        """As prose, as lists or as messages. A title may be a heading too."""
        is_list = self._random.random() < 0.15
        speakers = [None, None] if self._random.random() < 0.7 else ["A", self._random.choice("AB")]
        is_heading = self._toss()
        return [
            _Text(title, [_Line(w, _spelt(title) * is_heading, speaker, is_list) for w in passage])
            for (title, passage), speaker in zip(texts, speakers, strict=True)
        ]

    def _toss(self) -> bool:
        return self._random.random() < 0.5


def _spelt(words: Words) -> str:
    return " ".join(word.text for word in words)


def _assembled(texts: list[_Text], original: Words, edited: Words, relation: int) -> Examples:
    documents = []
    sentences = []
    for number, (title, lines) in enumerate(texts):
        text = ""
        passages = []
        for line in lines:
            said = f"{_spelt(line.words)}."
            sentences.append(Sentence(said, "", len(text), len(text) + len(said), number))
            passages.append(Passage(len(text), line.heading, line.list_item, line.speaker))
            text += f"{said}\n"
        documents.append(Document(text, "", title=_spelt(title), passages=tuple(passages)))
    written = [line.words for text in texts for line in text.lines]
    pair = written.index(original), len(written) - 1 - written[::-1].index(edited)
    cluster = Cluster(tuple(documents), tuple(sentences), "en")
    return Examples(cluster, np.array([pair]), np.array([relation]), _WEIGHT)
