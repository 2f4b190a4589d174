import pickle
from collections import Counter
from copy import deepcopy
from itertools import pairwise

import pytest

from relis_gym import Cluster, RelisError, synthetic_cluster
from relis_gym.text.languages import stem_words
from relis_gym.text.readability import stands_alone
from relis_gym.text.words import count_words, find_tokens, first_words, fold
from tests.helpers import as_stems


@pytest.mark.parametrize(
    "text",
    [
        "Too short to stand.",
        "the mill closed on Monday and its workers went home.",
        "The mill closed on Monday and its workers went home",
        "But the mill closed on Monday and its workers went home.",
        "He closed the mill on Monday and sent the workers home.",
        'The owner said "the mill will close on Monday for good.',
        '"The mill will close on Monday and never open again."',
        "The mill in Oakham will close on Monday, he said.",
        "After the Oakham Fair ended, she closed the mill for good.",
        "The bank refused his request for a loan on Monday.",
        "Friction between these stones wore out the old mill.",
        "May 4 _ The mill closes and its workers go home.",
        "What does the closure mean for the workers of the mill?",
    ],
)
def test_sentences_that_need_their_context(text):
    assert not stands_alone(text, count_words(text), "en")


@pytest.mark.parametrize(
    "text",
    [
        "The mill closed this week and its workers went home.",
        "Mayor Vale said that he would reopen the mill in May.",
        '"The mill will close on Monday," the owner of the land said.',
        "Workers left the mill on Monday and took their tools home.",
    ],
)
def test_sentences_that_stand_alone(text):
    assert stands_alone(text, count_words(text), "en")


@pytest.mark.parametrize(
    ("text", "words"),
    [("a well-known  mill.", 3), ("磨坊关门了", 3), ("ok 磨坊", 2), ("โรงสีปิดแล้ว", 3)],
)
def test_counting_words(text, words):
    assert count_words(text) == words
    assert count_words(first_words(text, words - 1)) == words - 1


def test_ngram_arrays_equal_plain_counting(example):
    grams, bags = as_stems(example.ngrams), example.ngrams.bags
    for i, sentence in enumerate(example.sentences):
        stems = stem_words([fold(token) for token in find_tokens(sentence.text)], "en")
        row = slice(bags.start[i], bags.start[i + 1])
        found = {grams[g]: n for g, n in zip(bags.item[row], bags.uses[row], strict=True)}
        assert found == Counter([*zip(stems, strict=True), *pairwise(stems)])
        counted = example.ngrams.count_in(sentence.text)
        assert {grams[g]: counted[g] for g in counted.nonzero()[0]} == found


def test_a_cluster_is_immutable_and_picklable(example):
    copy = pickle.loads(pickle.dumps(example))
    assert (copy.sentences, copy.references) == (example.sentences, example.references)
    assert deepcopy(example) is example
    with pytest.raises(AttributeError):
        copy.sentences = ()
    for array in (copy.lengths, copy.ngrams.token_stem):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        ([], {}, "no sentences"),
        ([" \n", ". . . !!!"], {}, "no sentences"),
        ([b"bytes"], {}, "must be a string"),
        (["Fine."], {"language": "xx"}, "unknown language"),
    ],
)
def test_bad_texts(texts, options, cause):
    with pytest.raises(RelisError, match=cause):
        Cluster.from_texts(texts, **options)


def test_synthetic_clusters_follow_their_seed_and_size():
    first, again, other = (synthetic_cluster(333, seed=seed) for seed in (1, 1, 2))
    assert len(first.sentences) == 333
    assert first.fingerprint == again.fingerprint != other.fingerprint
