"""Random edits of a sentence, with words that are drawn from the training inputs."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.claims import opposite_of
from relis_gym.reward_models.reader.pairs.tokens import (
    NAME,
    NEGATION,
    NUMBER,
    OPPOSITE,
    STOP_WORD,
    WORD,
    YEAR,
    tokens_of,
)
from relis_gym.text.words import find_tokens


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
