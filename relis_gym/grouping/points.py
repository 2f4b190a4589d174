"""What a theme says, and its title: the phrase of its own rows that comes nearest to that."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import regex

from relis_gym.grouping.lexicon import content_words, plain_words, stems_of, wording
from relis_gym.grouping.sides import AGAINST, FOR, SideModel
from relis_gym.meaning.claims import is_negation
from relis_gym.support.arrays import Floats, unit_rows
from relis_gym.text.words import count_collapsed

_READ = 30  # remarks, from which phrases are taken
_FINALISTS = 16  # phrases, which are encoded
_MOST_WORDS = 6
_find_runs = regex.compile(r"[^,;:.!?()\"“”—–，。！？；]+(?:[.,]\d+[^,;:.!?()\"“”—–]*)*").findall


@dataclass(frozen=True, eq=False)
class Point:
    stance: str | None
    remarks: list[str]  # some of those that make it, the most typical first
    centre: Floats  # the mean of their vectors
    model: SideModel

    @cached_property
    def shares(self) -> dict[str, float]:
        """For each stem, the share of the remarks that hold it."""
        holders = Counter(stem for remark in self.remarks for stem in self.stems_of(remark))
        return {stem: count / len(self.remarks) for stem, count in holders.items()}

    @cached_property
    def title(self) -> str:
        phrases = Counter(p for remark in self.remarks[:_READ] for p in self._phrases(remark))
        merits = {phrase: self._merit(phrase) for phrase in phrases or self.remarks[:1]}
        finalists = sorted(merits, key=lambda phrase: -merits[phrase])[:_FINALISTS]
        vectors = self.model.vectors(finalists)
        side = {FOR: 1, AGAINST: -1, None: 0}[self.stance]
        scores = vectors @ unit_rows(self.centre) + [merits[phrase] for phrase in finalists]
        scores += 0.15 * side * self.model.sides(finalists, vectors)
        best = finalists[int(scores.argmax())]
        return best[:1].upper() + best[1:] if best[1:2].islower() or " " in best[:2] else best

    def __getstate__(self) -> dict[str, object]:
        """A group can be pickled, with its title. A model cannot."""
        return {"title": self.title, "stance": self.stance}

    def stems_of(self, text: str) -> set[str]:
        return stems_of(text, self.model.languages)

    def _merit(self, phrase: str) -> float:
        """High for a short phrase whose words are all common in the theme."""
        shares = [self.shares.get(stem, 0) for stem in self.stems_of(phrase)] or [0]
        has_verdict = self.stance is not None and any(wording(phrase, self.model.languages))
        length = count_collapsed(phrase)
        return 0.2 * np.mean(shares) + 0.1 * sum(shares) + 0.05 * has_verdict - 0.035 * length

    def _phrases(self, remark: str) -> Iterator[str]:
        """Runs of words that cut no run of content words in two, and leave out no negation."""
        languages = self.model.languages
        for run in _find_runs(remark):
            words = run.split()
            denies = [
                any(is_negation(part, code) for part in plain_words(word) for code in languages)
                for word in words
            ]
            is_content = [bool(content_words(word, languages)) for word in words]
            bears = [False, *map(max, is_content, denies), False]
            starts = [at for at in range(len(words)) if bears[at + 1] and not bears[at]]
            ends = [at + 1 for at in range(len(words)) if bears[at + 1] and not bears[at + 2]]
            for start, end in [(0, len(words)), *((s, e) for s in starts for e in ends if s < e)]:
                phrase = " ".join(words[start:end])
                keeps_sense = not any(denies[:start] + denies[end:]) and any(is_content[start:end])
                if keeps_sense and count_collapsed(phrase) <= _MOST_WORDS:
                    yield phrase
