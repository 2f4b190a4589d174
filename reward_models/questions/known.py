"""Which sentences tell the reader nothing that the known documents have not."""

from collections.abc import Iterable, Iterator

from relis_gym.data.cluster import Cluster
from relis_gym.meaning.claims import Relation, claim_of, compare
from relis_gym.reward_models.concepts.novelty import known_cluster, novelty


def are_known(cluster: Cluster, sentences: Iterable[int]) -> Iterator[bool]:
    """A sentence is known if it has no new word, and agrees with the known one most like it.

    Familiar words alone are not enough: "The plan was not approved" may have no others.
    """
    found, language = novelty(cluster), cluster.language
    known = known_cluster(cluster)
    for index in sentences:
        if known is None or found.read[index] or found.sentence["unseen words"][index]:
            yield bool(found.read[index])
            continue
        text = cluster.sentences[index].text
        stems = set(claim_of(text, language).stems)
        nearest = max(
            (sentence.text for sentence in known.sentences),
            key=lambda other: len(stems.intersection(claim_of(other, language).stems)),
        )
        yield compare(text, nearest, language) is Relation.AGREES
