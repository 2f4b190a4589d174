"""Each large story of a folder is told by one sentence, before more is said on any of them."""

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.timeline import timeline
from relis_gym.grouping.labels import members
from relis_gym.grouping.stories import find_stories
from relis_gym.grouping.themes import subject_of
from relis_gym.meaning.word_vectors import meanings
from relis_gym.reward_models.concepts.profile import profile
from relis_gym.support.arrays import Floats, Ints

_LARGE = 0.12  # of the documents
_ROOM = 1.4  # times an equal share of the budget, for a story's sentence
# The cosine of two stories' mean vectors is below this. Remarks on one thing, such as reviews or
# replies, share few words, so they must be further apart than reports.
_REPORTS_APART, _REMARKS_APART = 0.75, 0.15
_FEWEST_REMARKS, _MOST_COMPARED = 2, 200  # documents: in a story, and pair by pair
_PERSONAL = 0.1  # of the sentences say "I", in remarks
_RARE = 0.85  # a word's weight
_NAMES_OF_A_STORY, _FEWEST_TO_SHOW_IT = 3, 5  # rare words in nearly all of so many documents


def story_leads(cluster: Cluster, worth: Floats, words: int) -> list[int]:
    """The sentence that best tells each large story: worth much, early, and short enough."""
    stories = _large_stories(cluster)
    is_usable = worth > 0
    is_usable[list(cluster.request.drop)] = False
    room = _ROOM * words / max(len(stories), 2)
    lengths, positions = cluster.lengths, profile(cluster).position
    merit = worth / np.sqrt(lengths * positions) * np.minimum(room / lengths, 1) ** 4
    leads = []
    for documents in stories:
        own = np.flatnonzero(is_usable & np.isin(cluster.document_of, documents))
        leads += [int(own[merit[own].argmax()])] if len(own) else []
    return leads


def _large_stories(cluster: Cluster) -> list[Ints]:
    """Each one's documents. Their words must differ, and so must their sense."""
    everything: list[Ints] = [np.arange(len(cluster.documents))]
    if len(cluster.documents) < 2 or cluster.query:
        return everything
    if timeline(cluster).is_conversation and (thread := threads(cluster)).any():
        large = [own for own in members(thread) if len(own) >= _LARGE * len(thread)]
        return large if len(large) > 1 else everything
    if _has_one_subject(cluster):
        return everything
    story = find_stories(cluster)
    apart, fewest = _REPORTS_APART, _LARGE * len(story)
    if not are_reports(cluster):
        apart, fewest = _REMARKS_APART, max(fewest, _FEWEST_REMARKS)
    stories: list[Ints] = []
    centres: list[Floats] = []
    for number in range(story.max() + 1):
        documents = np.flatnonzero(story == number)
        if len(documents) < fewest:
            break
        centre = meanings(cluster).sentences[story[cluster.document_of] == number].sum(axis=0)
        centre /= max(np.linalg.norm(centre), 1e-9)
        if all(centre @ other < apart for other in centres):
            stories.append(documents)
            centres.append(centre)
    return stories if len(stories) > 1 else everything


@once_per_cluster
def threads(cluster: Cluster) -> Ints:
    """A number for each document, which messages under one subject share."""
    numbers: dict[str, int] = {}
    subjects = (subject_of(d) if d.label else "" for d in cluster.documents)
    return np.array([numbers.setdefault(subject, len(numbers)) for subject in subjects])


def _has_one_subject(cluster: Cluster) -> bool:
    """Most folders show it sooner than grouping them would."""
    known, n = meanings(cluster), len(cluster.documents)
    if not are_reports(cluster) and n <= _MOST_COMPARED:
        vectors = np.add.reduceat(known.sentences, np.flatnonzero(cluster.positions == 1))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        is_apart = vectors @ vectors.T < _REMARKS_APART
        return int(np.sum(is_apart.sum(axis=1) >= _FEWEST_REMARKS)) < 2 * _FEWEST_REMARKS
    weights = known.weights
    holders = np.diff(profile(cluster).first_postings.start[: len(weights) + 1])
    everywhere = int(np.sum((weights > _RARE) & (holders > (1 - _LARGE) * n)))
    return n >= _FEWEST_TO_SHOW_IT and everywhere >= _NAMES_OF_A_STORY


def are_remarks(cluster: Cluster) -> bool:
    return len(cluster.documents) > 1 and not are_reports(cluster)


@once_per_cluster
def are_reports(cluster: Cluster) -> bool:
    """Several documents that tell of events, as opposed to reviews or replies."""
    stems = cluster.ngrams.stems
    uses = profile(cluster).uses[stems.index("i")] if "i" in stems else 0
    is_personal = timeline(cluster).is_conversation or uses > _PERSONAL * len(cluster.sentences)
    return len(cluster.documents) > 1 and not is_personal
