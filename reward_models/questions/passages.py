"""What a sentence is read with, when it is weighed as an answer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout
from relis_gym.reward_models.questions.query import QUESTION_MARKS
from relis_gym.support.arrays import Bools, Ints
from relis_gym.text.back_references import refers_back
from relis_gym.text.languages import UNDETERMINED, detect_language

_LONGEST_LABEL = 12  # words of a heading or title that are read
_LONG_ENOUGH = 200  # characters, to tell a document's language by


class Passages(NamedTuple):
    """Each array has one entry per sentence."""

    label: Ints  # an index into `labels`
    labels: tuple[str, ...]  # a heading or else a title, and a speaker
    before: Ints  # the sentence before it in its section, or else itself
    asks: Bools  # it is a question, or a heading: it announces an answer, and holds none
    language: NDArray[np.str_]
    languages: tuple[str, ...]  # the distinct ones


@once_per_cluster
def passages(cluster: Cluster) -> Passages:
    places, index = layout(cluster), np.arange(len(cluster.sentences))
    titles = [document.title or "" for document in cluster.documents]
    numbers: dict[str, int] = {}
    columns = places.section.tolist(), cluster.document_of.tolist(), places.speaker.tolist()
    keys = list(zip(*columns, strict=True))
    number_of = {}
    for section, document, speaker in dict.fromkeys(keys):
        heading = (places.headings[section] or titles[document]).split()[:_LONGEST_LABEL]
        name = ", ".join(filter(None, [" ".join(heading), places.speakers[speaker]]))
        number_of[section, document, speaker] = numbers.setdefault(name, len(numbers))
    label = np.array([number_of[key] for key in keys])
    is_question = np.array([each.text.endswith(QUESTION_MARKS) for each in cluster.sentences])
    headings = {*titles, *places.headings}
    is_label = ~places.prose & [each.text.strip("#=- ") in headings for each in cluster.sentences]
    starts = (cluster.positions == 1) | (places.section != np.roll(places.section, 1))
    before = np.where(starts, index, index - 1)
    language = _languages(cluster)
    languages = tuple(np.unique(language).tolist())
    return Passages(label, tuple(numbers), before, is_question | is_label, language, languages)


def _languages(cluster: Cluster) -> NDArray[np.str_]:
    """A folder may hold documents in several."""
    detected = [
        detect_language([document.text]) if len(document.text) >= _LONG_ENOUGH else UNDETERMINED
        for document in cluster.documents
    ]
    if len(set(detected) - {UNDETERMINED}) < 2:
        detected = [UNDETERMINED] * len(detected)
    languages = [cluster.language if code == UNDETERMINED else code for code in detected]
    return np.array(languages)[cluster.document_of]


def replies(cluster: Cluster, sentence: int) -> bool:
    """Whether it follows a question, as in an interview or a list of common questions."""
    before = passages(cluster).before[sentence]
    return before != sentence and cluster.sentences[before].text.endswith(QUESTION_MARKS)


def leans(cluster: Cluster, sentence: int) -> bool:
    places = passages(cluster)
    before = places.before[sentence]
    goes_on = before != sentence and not places.asks[before]
    text, language = cluster.sentences[sentence].text, places.language[sentence]
    return replies(cluster, sentence) or (goes_on and refers_back(text, language))


def in_context(cluster: Cluster, sentence: int, *, labelled: bool = True) -> str:
    """The sentence after its label, and after the one that it leans on."""
    places = passages(cluster)
    label = places.labels[places.label[sentence]]
    text = cluster.text(range(sentence - leans(cluster, sentence), sentence + 1))
    return f"{label}: {text}" if label and labelled else text
