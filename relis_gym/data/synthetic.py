"""Clusters of made-up words, of any size, for tests and benchmarks that need no data."""

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.support.errors import check_count

_SYLLABLES = [onset + vowel for onset in "bdfgklmnprtvz" for vowel in "aiou"]
FUNCTION_WORDS = ("the", "of", "to", "in", "and", "a", "for", "on")
_SENTENCES_PER_DOCUMENT = 25


def made_up_word(rank: int) -> str:
    """Another word for each rank. The commonest are the shortest."""
    syllables = []
    rest = rank + len(_SYLLABLES)
    while rest:
        rest, digit = divmod(rest, len(_SYLLABLES))
        syllables.append(_SYLLABLES[digit])
    return "".join(syllables)


def synthetic_cluster(
    sentences: int = 250, *, documents: int | None = None, references: int = 2, seed: int = 0
) -> Cluster:
    """A news-like cluster: words follow Zipf's law, and a few phrases carry the story.

    Those phrases are likelier early in a document, and likelier still in the references.
    """
    check_count("sentences", sentences)
    documents = max(3, sentences // _SENTENCES_PER_DOCUMENT) if documents is None else documents
    check_count("documents", documents)
    check_count("references", references, 0)
    check_count("seed", seed, 0)
    rng = np.random.default_rng(seed)
    story = [" ".join(map(made_up_word, rng.integers(100, 2000, 3).tolist())) for _ in range(30)]

    def sentence(relevance: float) -> str:
        parts = [made_up_word(int(rng.integers(100, 2000))).capitalize()]
        for rank in rng.zipf(1.2, rng.integers(4, 12)).tolist():
            on_topic = rng.random() < relevance
            parts.append(FUNCTION_WORDS[int(len(FUNCTION_WORDS) * rng.random() ** 2)])
            parts.append(
                story[int(len(story) * rng.random() ** 2)]
                if on_topic
                else made_up_word(rank % 50_000)
            )
        return " ".join(parts) + "."

    sizes = [len(part) for part in np.array_split(np.arange(sentences), min(documents, sentences))]
    texts = ["\n\n".join(sentence(0.5 / place**0.7) for place in range(1, n + 1)) for n in sizes]
    abstracts = [" ".join(sentence(0.7) for _ in range(4)) for _ in range(references)]
    return Cluster.from_texts(texts, abstracts, language="en", id=f"synthetic-{seed}")
