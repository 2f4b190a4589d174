"""The scorer and the judge, from the encoder's states on. `fine_tuning.py` has their twins.

The scorer gives each sentence a state h(s), from its tokens, its features and a bidirectional GRU
over the input, and a logistic output for each of `OUTPUTS`. The judge reads a draft y:

    link(s, t) = relu(A h(s) + B h(t) + C pair(s, t))        for each t before s in y
    f(s, y)    = softmax(0, W relu(D h(s) + E max over t of link(s, t)))

which gives the chance of no fault, and of each of `FAULTS`.
"""

from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.meaning.repeats import content_stems
from relis_gym.support.arrays import PADDING, Floats, Ints, unit_rows, z_scores
from relis_gym.support.networks import Weights, linear, logistic, relu
from relis_gym.text.languages import stem_words
from relis_gym.text.words import find_tokens, fold

OUTPUTS = (
    *("summary", "useful", "needs context", "faulty"),
    *("decision", "action", "open", "replaced", "answer"),
)
SUMMARY, USEFUL, NEEDS_CONTEXT, FAULTY, DECISION, ACTION, OPEN, REPLACED, ANSWER = range(9)
ITEMS = [DECISION, ACTION, OPEN]  # of minutes; `model.item_logits` adds to their logits
FAULTS = ("dangling", "filler", "repeat", "fragment")

BUCKETS = 2**18  # of hashed words
ENCODED = 384  # numbers in a token's state


def sentence_states(weights: Weights, means: Floats, firsts: Floats, features: Floats) -> Floats:
    """h(s), from the mean of each sentence's token states and the first of them."""
    vectors = unit_rows(means - means.mean(axis=0))
    cosines = vectors @ vectors.T
    likeness = np.tril(cosines, -1).max(axis=1), np.triu(cosines, 1).max(axis=1)
    described = np.column_stack([features, *likeness])
    own = relu(linear(weights, "own", np.hstack([means, firsts, described])))
    context = _both_ways(weights, np.hstack([own, described]))
    whole = linear(weights, "whole", context.mean(axis=0))
    return relu(linear(weights, "state", np.hstack([own, context, described])) + whole)


def output_logits(weights: Weights, means: Floats, states: Floats) -> Floats:
    """A model that was adapted to a team's labels also reads what each sentence is about."""
    logits = linear(weights, "outputs", states)
    if "subjects.weight" in weights:
        logits += means @ weights["subjects.weight"].T
    return logits


def _both_ways(weights: Weights, rows: Floats) -> Floats:
    """PyTorch's GRU, with both directions in each step."""

    def stacked(name: str) -> Floats:
        return np.stack([weights[f"gru.{name}_l0"], weights[f"gru.{name}_l0_reverse"]])

    inputs = np.stack([rows, rows[::-1]]) @ stacked("weight_ih").mT + stacked("bias_ih")[:, None]
    recurrent = stacked("weight_hh").mT.copy()
    bias = stacked("bias_hh")[:, None]
    size = recurrent.shape[1]
    state = np.zeros((2, 1, size), np.float32)
    states = np.empty((2, len(rows), size), np.float32)
    for step in range(len(rows)):
        given = inputs[:, step, None]
        carried = state @ recurrent + bias
        gates = logistic(given[..., : 2 * size] + carried[..., : 2 * size])
        reset = gates[..., :size]
        update = gates[..., size:]
        candidate = np.tanh(given[..., 2 * size :] + reset * carried[..., 2 * size :])
        state = candidate + update * (state - candidate)
        states[:, step, None] = state
    return np.hstack([states[0], states[1, ::-1]])


def draft_states(weights: Weights, states: Floats, pairs: Floats, drafts: Ints) -> Floats:
    """What the judge's last layer reads, for each place of padded rows of `states`' numbers."""
    places = np.arange(drafts.shape[1])
    listed = states[drafts]
    distance = np.subtract.outer(places, places)
    links = linear(weights, "pair", pairs[drafts[:, :, None], drafts[:, None, :]])
    links += linear(weights, "later", listed)[:, :, None]
    links += linear(weights, "earlier", listed)[:, None, :]
    links += (distance == 1)[..., None] * weights["adjacent"]
    is_earlier = (distance > 0) & (drafts != PADDING)[:, None, :]
    linked = (links * is_earlier[..., None]).max(axis=2, initial=0)
    return relu(linear(weights, "judged", np.concatenate([listed, linked], axis=-1)))


def fault_chances(weights: Weights, draft_states: Floats) -> Floats:
    """The chance of each of `FAULTS`."""
    odds = np.exp(linear(weights, "faults", draft_states).clip(max=30))
    return odds / (1 + odds.sum(axis=-1, keepdims=True))


def check_weights(weights: Weights) -> None:
    """Raise ValueError or LookupError unless the networks run on these, as a file's may not."""
    encoded = np.ones((2, ENCODED), np.float32)
    states = sentence_states(weights, encoded, encoded, np.zeros((2, N_OF_SENTENCES), np.float32))
    judged = draft_states(weights, states, np.zeros((2, 2, N_OF_PAIRS)), np.array([[0, 1]]))
    outputs = output_logits(weights, encoded, states), fault_chances(weights, judged)
    sizes = [*(each.shape[-1] for each in outputs), *weights["words.weight"].shape]
    if sizes != [len(OUTPUTS), len(FAULTS), len(ITEMS), BUCKETS]:
        raise ValueError("its arrays do not fit together")


# What the networks read beside the text. A stored model depends on the columns and their order.

N_OF_SENTENCES = 38
N_OF_PAIRS = 12


class _Counts(NamedTuple):
    """Of the whole input, however little of it is read."""

    rarity: Floats  # (stems,) the inverse frequency among sentences
    whole: Floats  # (stems,) the input's vector, at length 1
    spread: Floats  # (stems,) the share of the other documents that hold it
    first_holder: Ints  # (stems,)
    in_title: Floats  # (stems,)
    paragraph: Ints  # (sentences,) a running number
    section: Ints  # (sentences,) likewise


@once_per_cluster
def _counts(cluster: Cluster) -> _Counts:
    ngrams = cluster.ngrams
    places = layout(cluster)
    stems = content_stems(ngrams)
    size = len(ngrams.stems)
    holders = np.bincount(stems.item, minlength=size)
    rarity = np.log((stems.n_rows + 1) / (holders + 0.5))
    held = np.unique(cluster.document_of[stems.row] * size + stems.item) % size
    spread = (np.bincount(held, minlength=size) - 1) / max(len(cluster.documents) - 1, 1)
    first_holder = np.full(size, stems.n_rows)
    np.minimum.at(first_holder, stems.item, stems.row)

    titles = {document.title for document in cluster.documents if document.title}
    titles = titles or {places.headings[places.section[0]] or cluster.sentences[0].text}
    title_stems = stem_words([fold(token) for token in find_tokens(" ".join(titles))], "en")
    in_title = np.zeros(size)
    in_title[[ngrams.stem_numbers[s] for s in title_stems if s in ngrams.stem_numbers]] = 1

    opens_section = (cluster.positions == 1) | (np.diff(places.section, prepend=-1) != 0)
    return _Counts(
        rarity=rarity,
        whole=unit_rows(np.sqrt(holders) * np.log1p(holders) * rarity),
        spread=spread,
        first_holder=first_holder,
        in_title=in_title,
        paragraph=places.opens_paragraph.cumsum(),
        section=opens_section.cumsum(),
    )


def _word_vectors(cluster: Cluster, sentences: Ints) -> tuple[Floats, Ints]:
    """Rows of length 1 over the stems that these sentences hold, and those stems."""
    bags = content_stems(cluster.ngrams).take(sentences)
    stems, column = np.unique(bags.item, return_inverse=True)
    vectors = np.zeros((len(sentences), len(stems)), np.float32)
    vectors[bags.row, column] = _counts(cluster).rarity[bags.item]
    return unit_rows(vectors), stems


def _place(run: Ints, sentences: Ints) -> tuple[Ints, Ints]:
    """How many sentences of its run come before each, and how many after."""
    first = np.searchsorted(run, run[sentences])
    last = np.searchsorted(run, run[sentences], side="right") - 1
    return sentences - first, last - sentences


def of_sentences(cluster: Cluster, sentences: Ints, concept_gains: Floats) -> Floats:
    """(sentences, N_OF_SENTENCES). `concept_gains` has what `concepts-v2` gives each alone."""
    counts = _counts(cluster)
    places = layout(cluster)
    texts = [cluster.sentences[index].text for index in sentences]
    lengths = cluster.lengths[sentences].clip(1)
    gains = concept_gains[sentences]
    in_document, after_in_document = _place(cluster.document_of, sentences)
    in_section, after_in_section = _place(counts.section, sentences)
    in_paragraph, after_in_paragraph = _place(counts.paragraph, sentences)
    vectors, stems = _word_vectors(cluster, sentences)
    weights = vectors**2
    cosines = vectors @ vectors.T
    is_first_use = counts.first_holder[stems] == sentences[:, None]
    columns = {
        "place in the input": sentences / len(cluster.sentences),
        "place in the document": in_document / (in_document + after_in_document + 1),
        "near the start": 1 / np.sqrt(1 + in_document),
        "near the end": 1 / np.sqrt(1 + after_in_document),
        "near the section's start": 1 / (1 + in_section),
        "near the section's end": 1 / (1 + after_in_section),
        "size of the section": np.log1p(in_section + after_in_section).clip(max=5) / 3,
        "near the paragraph's start": 1 / (1 + in_paragraph),
        "near the paragraph's end": 1 / (1 + after_in_paragraph),
        "in the first document": cluster.document_of[sentences] == 0,
        "in the last document": cluster.document_of[sentences] == len(cluster.documents) - 1,
        "documents": np.full(len(texts), np.log(min(len(cluster.documents), 12)) / 2),
        "sentences": np.full(len(texts), np.log(len(texts)) / 2 - 2),
        "length": np.log(lengths.clip(max=150)) - 2.5,
        "excess length": (lengths - 30).clip(0, 60) / 20,
        "prose": places.prose[sentences],
        "list item": places.list_item[sentences],
        "table row": places.table_row[sentences],
        "spoken": places.speaker[sentences] > 0,
        "copy": cluster.first_copy[sentences] != sentences,
        # The encoder is blind to case.
        "opens in lower case": [text[0].islower() for text in texts],
        "capitals": [4 * min(sum(map(str.isupper, t)) / len(t), 0.5) for t in texts],
        "digits": [4 * min(sum(map(str.isdigit, t)) / len(t), 0.5) for t in texts],
        "full stop": [text.rstrip("\"'”’)").endswith((".", "!")) for text in texts],
        "question": [text.endswith("?") for text in texts],
        "colon": [text.endswith(":") for text in texts],
        "in the title": 2 * np.sqrt(weights @ counts.in_title[stems]),
        "like the whole": z_scores(vectors @ counts.whole[stems]).clip(-4, 4) / 2,
        "in other documents": 2 * weights @ counts.spread[stems],
        "new words": (weights * is_first_use).sum(axis=1),
        "nearest before": 2 * np.tril(cosines, -1).max(axis=1),
        "nearest after": 2 * np.triu(cosines, 1).max(axis=1),
        "like the one before": 2 * np.append(0, np.diagonal(cosines, -1)),
        "taken up later": np.log1p(np.triu(cosines, 1).sum(axis=1)),
        "concepts": z_scores(gains).clip(-4, 4) / 2,
        "concepts per word": z_scores(gains / (lengths + 3)).clip(-4, 4) / 2,
        "share of the best concepts": gains / (gains.max() or 1),
        "rank by concepts": 1 / np.sqrt(1 + np.argsort(np.argsort(-gains, kind="stable"))),
    }
    return np.array(list(columns.values()), np.float32).T


def of_pairs(cluster: Cluster, sentences: Ints) -> Floats:
    """(sentences, sentences, N_OF_PAIRS): how the first, read later, stands to the second."""
    counts = _counts(cluster)
    vectors = _word_vectors(cluster, sentences)[0]

    def is_same(values: Ints) -> Floats:
        return np.equal.outer(values[sentences], values[sentences])

    gap = np.subtract.outer(sentences, sentences)
    together = is_same(cluster.document_of)
    held = vectors**2 @ (vectors > 0).T
    columns = {
        "cosine": 2 * vectors @ vectors.T,
        "held by the other": 2 * held,
        "holds of the other": 2 * held.T,
        "shares a word": held > 0,
        "directly after": 2 * (together & (gap == 1)),
        "one between": together & (gap == 2),
        "near": together / np.sqrt(np.abs(gap).clip(1)),
        "goes back": gap < 0,
        "same document": together,
        "same section": is_same(counts.section),
        "same paragraph": is_same(counts.paragraph),
        "same speaker": is_same(layout(cluster).speaker),
    }
    return np.stack(list(columns.values()), axis=-1, dtype=np.float32)
