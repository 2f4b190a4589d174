"""The words for which each sentence of a summary was chosen."""

import numpy as np
import regex

from relis_gym.data.cluster import Cluster
from relis_gym.summarizing.summary import Summary
from relis_gym.text.words import TOKEN

_SHOWN = 6
# Tokens that a reader sees as one word, such as "U.S.", "9,000", "£5", "40%" and "o'clock".
_WORD = regex.compile(rf"(?:\p{{Lu}}\.){{2,}}|\p{{Sc}}?(?:{TOKEN})(?:[-.,:/&'’](?:{TOKEN}))*%?")

Span = tuple[int, int]


def concepts(summary: Summary) -> list[list[str]]:
    """For each sentence, the content grams that add most to the sentences before it."""
    reward, ngrams = summary.task.reward.coverage, summary.cluster.ngrams
    if reward is None or not reward.numbers_grams_as(ngrams):
        return [[] for _ in summary.indices]
    has_no_stop_word = ~(ngrams.stop[ngrams.first] | ngrams.stop[ngrams.last])
    found = []
    for size, sentence in enumerate(summary.indices):
        before, after = (reward.cells(summary.indices[:end]) for end in (size, size + 1))
        cells = np.setdiff1d(after, before)
        grams = reward.cell_gram[cells[np.argsort(-reward.gains[cells], kind="stable")]]
        spans, text = _spans(summary.cluster, sentence), summary.cluster.sentences[sentence].text
        found.append(_labels(text, [spans[gram] for gram in grams[has_no_stop_word[grams]]]))
    return found


def _spans(cluster: Cluster, sentence: int) -> dict[int, Span]:
    """Where each gram of a sentence stands in its text."""
    ngrams, text = cluster.ngrams, cluster.sentences[sentence].text
    tokens = [token.span() for token in regex.finditer(TOKEN, text)]
    uses = np.flatnonzero(ngrams.token_sentence[ngrams.use_token] == sentence)
    places = ngrams.use_token[uses] - ngrams.use_token[uses[:1]]
    return {
        gram: (tokens[place][0], tokens[place + (gram >= len(ngrams.stems))][1])
        for gram, place in zip(ngrams.use_gram[uses].tolist(), places.tolist(), strict=True)
    }


def _labels(text: str, spans: list[Span]) -> list[str]:
    """The first spans as whole words, none of which is said twice or says nothing alone."""
    words = list(_WORD.finditer(text))
    labels, said = list[str](), set[str]()
    for start, end in spans:
        touched = [word for word in words if word.start() < end and start < word.end()]
        label = text[touched[0].start() : touched[-1].end()]
        spellings = {word[0].casefold() for word in touched}
        if len(label) > 1 and any(map(str.isalpha, label)) and not spellings & said:
            labels.append(label)
            said |= spellings
    return labels[:_SHOWN]
