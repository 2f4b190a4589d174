import numpy as np

from relis_gym import Cluster
from relis_gym.meaning.word_vectors import alignment, meanings, word_vectors

TEXTS = [
    "Nine sailors were killed when the ship sank.",
    "Nine seamen died as the vessel went down.",
    "The bakery sells rye bread on Saturdays.",
    "It was, and so it is.",
]


def test_a_paraphrase_is_nearer_than_another_subject():
    vectors = word_vectors().encode(TEXTS)
    assert vectors[0] @ vectors[1] > 0.3 + vectors[0] @ vectors[2]
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [1, 1, 1, 0], atol=1e-5)


def test_the_alignment_follows_its_definition():
    known = meanings(Cluster.from_sentences([TEXTS], language="en"))
    these, those = np.array([0, 1, 2, 0]), np.array([1, 0, 0, 0])
    same, alike = alignment(known, known.words, these, those)
    table = word_vectors().table / 127
    for pair, sentences in enumerate(zip(these, those, strict=True)):
        ours, theirs = (known.words.take(np.array([index])).item for index in sentences)
        nearest = (table[known.rows[ours]] @ table[known.rows[theirs]].T).max(axis=1)
        expected = np.isin(ours, theirs), ((nearest - 0.3) / 0.7).clip(0)
        means = np.average(expected, axis=1, weights=known.weights[ours])
        np.testing.assert_allclose([same[pair], alike[pair]], means, atol=1e-4)
