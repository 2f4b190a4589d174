"""Why each sentence is in a summary, in words that a reader can check against the documents."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.meaning.rarity import rarity
from relis_gym.meaning.terms import subject_stems
from relis_gym.summarizing.group import Group
from relis_gym.summarizing.summary import Summary
from relis_gym.support.arrays import Floats
from relis_gym.text.words import TOKEN

_SHOWN = 4
_LEAST_RARITY = 0.45  # of the rarest word's; a commoner word tells a reader nothing
# Tokens that a reader sees as one word, such as "U.S.", "9,000", "£5", "40%" and "o'clock".
_WORD = regex.compile(rf"(?:\p{{Lu}}\.){{2,}}|\p{{Sc}}?(?:{TOKEN})(?:[-.,:/&'’](?:{TOKEN}))*%?")


class Reason(NamedTuple):
    role: str | None  # such as that it answers the question
    adds: list[str]  # its main words that no sentence before it has


def reasons(summary: Summary) -> dict[int, Reason]:
    own = summary.summary if isinstance(summary, Group) else summary
    if own is None or getattr(summary, "kind", "") == "minutes":  # whose headings are the reasons
        return {}
    found = map(Reason, _roles(own), _added_words(own.cluster, own.indices))
    return dict(zip(summary.indices, found, strict=True))


def _roles(summary: Summary) -> Iterator[str | None]:
    rules, cluster = summary.task.rules, summary.cluster
    needed = {at for index in summary.indices for at in range(index - rules.needs[index], index)}
    for index in summary.indices:
        if index in summary.task.request.keep:
            yield "Kept by choice"
        elif theme := next((t for t in summary.themes if index in t.sentences), None):
            yield f"Typical of the theme “{theme.title}”"
        elif index in needed:
            yield "The next sentence refers to it"
        elif cluster.query:
            yield "Chosen for the question"
        else:
            yield "Chosen for what is new" if cluster.known else None


@once_per_cluster
def _weights(cluster: Cluster) -> Floats:
    """A main word is one that these documents repeat, and that other texts seldom use."""
    uses = np.bincount(cluster.ngrams.token_stem, minlength=len(cluster.ngrams.stems))
    rare = rarity(cluster)
    is_telling = subject_stems(cluster) & (rare >= _LEAST_RARITY * rare.max())
    return is_telling * np.log1p(uses) * rare


def _added_words(cluster: Cluster, indices: tuple[int, ...]) -> Iterator[list[str]]:
    ngrams, weights, said = cluster.ngrams, _weights(cluster), set[int]()
    for index in indices:
        text = cluster.sentences[index].text
        stems = ngrams.token_stem[ngrams.token_sentence == index].tolist()
        words = list(_WORD.finditer(text))
        new: dict[str, float] = {}
        for stem, token in zip(stems, regex.finditer(TOKEN, text), strict=False):
            word = next(word[0] for word in words if word.end() > token.start())
            if stem not in said and weights[stem]:
                new.setdefault(word, weights[stem])
            said.add(stem)
        main = sorted(new, key=new.__getitem__, reverse=True)[:_SHOWN]
        yield [word for word in new if word in main]
