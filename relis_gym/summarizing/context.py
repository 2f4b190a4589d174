"""What is shown beside a sentence: its heading, speaker or date, and who else says it."""

import re
from collections.abc import Iterable
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import layout, timeline
from relis_gym.grouping.parts import is_row
from relis_gym.grouping.themes import find_themes
from relis_gym.reward_models.pairs.comparison import restatements
from relis_gym.support.arrays import Ints
from relis_gym.text.dates import date_in_opening
from relis_gym.text.document import Document
from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.speakers import names_speaker, without_label
from relis_gym.text.words import find_tokens, fold

# Who else makes a sentence's point. Every count that stands beside a sentence comes from here.


class Support(NamedTuple):
    sentences: Ints  # one of each document that makes the point, in rising order
    among: int  # documents: rows are counted among rows, and prose among prose


def support_of(cluster: Cluster, sentence: int) -> Support | None:
    """The rows of its theme or, where there are no themes, the documents that restate it.

    Among rows with themes, no count can be trusted for a sentence that has none, or several.
    """
    own = cluster.document_of[sentence]
    found = find_themes(cluster)
    same_kind = is_row(cluster) == is_row(cluster)[own]
    if not found.themed[own]:
        others = restatements(cluster, sentence)
    elif len(themes := found.of_sentence(sentence)) == 1:
        others = themes[0].sentences
    else:
        return None
    sentences = np.append(sentence, others)
    firsts = np.unique(cluster.document_of[sentences], return_index=True)[1]
    return Support(sentences[firsts], int(same_kind.sum()))


def sources_of(documents: Iterable[Document]) -> tuple[str, ...]:
    """Where each document is as a whole: with its row or message, but with no page or time."""
    return tuple(
        document.file if _is_cited_in_places(document) else document.source_at(0)
        for document in documents
    )


def _is_cited_in_places(document: Document) -> bool:
    opening = document.passages[0] if document.passages else None
    return bool(document.page_starts or (opening and (opening.time or opening.speaker)))


# The heading, speaker or date without which a sentence would mislead, or could not be placed.

_PERSONAL = re.compile(r"\bI\b|(?i:\b(?:me|my|mine|myself|you|your|yours)\b)")
_COLLECTIVE = re.compile(r"\b(?:[Ww]e|[Oo]ur|us)\b")
_RELATIVE_TIME = re.compile(
    r"\b(?:today|tonight|tomorrow|yesterday|now|so far|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|(?:this|next|last) (?:morning|afternoon|evening|night|week|weekend|month|quarter|year))\b",
    re.I,
)
_AMOUNT = re.compile(
    r"\d|\b(?:doubled|halved|rose|fell|grew|per ?cent|(?:a|one|two) (?:third|quarter|fifth)s?)\b"
)
# These say what a section is for, and not what it is about.
_PLAIN_HEADING = re.compile(
    r"\W*(?:[\d.]+|[IVX]+\.?)?\W*(?:(?:executive|experimental|key|main|general|our|the|and|future"
    r"|related|abstract|summary|highlights?|introduction|overview|background|results?|findings?"
    r"|discussion|conclusions?|concluding|remarks|experiments?|evaluation|methods?|work|analysis"
    r"|notes?|details?|points?|facts?|figures?|\d+)\b\W*)*",
    re.I,
)
_NUMBERING = re.compile(r"^\d{1,2}(?:\.\d+)*\.? +(?=[^\W\d])")
_LONGEST_HEADING = 8  # words
_LONGEST_SUBJECT = 70  # characters
_FARTHEST = 40  # sentences from a heading
_LONGEST_PARALLEL = 12  # sentences in a section
_LONGEST_TITLE = 4  # words; a longer one is a headline, which the text tells again


def item_scope(cluster: Cluster, index: int) -> str | None:
    """For an item of minutes: its agenda item or subject, who said it, and when."""
    sentence = cluster.sentences[index]
    document = cluster.documents[sentence.document]
    passage = document.passage_at(sentence.start)
    is_message = timeline(cluster).in_conversation[index] and not passage.speaker
    subject = passage.heading or document.title or ""
    speaker = document.author if is_message else passage.speaker
    parts = (
        shorten(subject, _LONGEST_SUBJECT, placeholder=" …") if subject != sentence.text else None,
        None if speaker and names_speaker(sentence.text, speaker) else speaker,
        document.date if is_message or _has_several_dates(cluster) else None,
        passage.time,
    )
    return ", ".join(filter(None, parts)) or None


def scope(cluster: Cluster, index: int, *, always: bool = False) -> str | None:
    """For a sentence of a summary: what it seems to need, or `always` its heading and speaker."""
    sentence = cluster.sentences[index]
    document = cluster.documents[sentence.document]
    passage = document.passage_at(sentence.start)
    times = timeline(cluster)
    said = without_label(sentence.text)
    is_talk = times.in_conversation[index]
    is_english = cluster.language == "en"

    speaker = passage.speaker or (document.author if is_talk else None)
    between_parties = is_talk and not passage.speaker  # in mail, "we" may be either side
    is_personal = _PERSONAL.search(said) or (between_parties and _COLLECTIVE.search(said))
    is_named = speaker is not None and names_speaker(sentence.text, speaker)
    shows_speaker = (always or is_personal or not is_english) and not is_named

    is_dated = is_talk or _has_several_dates(cluster)
    shows_date = is_dated and is_english and _RELATIVE_TIME.search(said)
    parts = (
        None if is_talk and not always else _heading(cluster, index, always),
        speaker if shows_speaker else None,
        document.date if shows_date else None,
    )
    return ", ".join(filter(None, parts)) or None


def _heading(cluster: Cluster, index: int, always: bool) -> str | None:
    """Where an amount, an item or a statement is one of several, each under a heading."""
    places = layout(cluster)
    text = cluster.sentences[index].text
    heading = places.headings[places.section[index]]
    if len(places.headings) <= 2 or _PLAIN_HEADING.fullmatch(heading) or not places.prose[index]:
        return None
    in_document = cluster.document_of == cluster.document_of[index]
    is_title = places.section[in_document.argmax()] == places.section[index] and (
        len(np.unique(places.section[in_document])) == 1
        or heading == cluster.documents[cluster.document_of[index]].title
    )
    if len(heading.split()) > (_LONGEST_TITLE if is_title else _LONGEST_HEADING):
        return None
    if day := date_in_opening(f"{heading}\n"):  # a dateline, or a diary's entry
        return None if day == cluster.documents[cluster.document_of[index]].date else heading
    heading = _NUMBERING.sub("", heading)
    subject = set(_content_stems(heading, cluster.language))
    if 2 * len(subject.intersection(_content_stems(text, cluster.language))) > len(subject):
        return None
    is_specific = _AMOUNT.search(text) or places.list_item[index] or _has_a_parallel(cluster, index)
    # Far from a heading, it is likely that a later one went unnoticed.
    is_near = index - int(np.argmax(places.section == places.section[index])) < _FARTHEST
    is_whole_subject = is_title and len(cluster.documents) == 1
    return heading if (is_specific or (always and is_near)) and not is_whole_subject else None


def _has_a_parallel(cluster: Cluster, index: int) -> bool:
    """Whether a sentence under another heading opens with the same word of substance."""
    places = layout(cluster)
    opening = _first_content_words(cluster)
    # In a long section, a common subject such as "the model" is no sign of a list of like things.
    is_short = (np.bincount(places.section) <= _LONGEST_PARALLEL)[places.section]
    elsewhere = places.prose & is_short & (places.section != places.section[index])
    return bool(is_short[index] and opening[index] >= 0 and opening[index] in opening[elsewhere])


@once_per_cluster
def _first_content_words(cluster: Cluster) -> Ints:
    ngrams = cluster.ngrams
    opening = np.full(len(cluster.sentences), -1)
    content = np.flatnonzero(~ngrams.stop[ngrams.token_stem])
    sentences, first = np.unique(ngrams.token_sentence[content], return_index=True)
    opening[sentences] = ngrams.token_stem[content[first]]
    return opening


@once_per_cluster
def _has_several_dates(cluster: Cluster) -> bool:
    return len({document.date for document in cluster.documents} - {None}) > 1


def _content_stems(text: str, language: str) -> list[str]:
    words = [fold(token) for token in find_tokens(text)]
    return stem_words([word for word in words if word not in stop_words(language)], language)
