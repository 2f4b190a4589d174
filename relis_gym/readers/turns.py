"""From timed fragments of speech to whole sentences, each with its speaker and time."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from relis_gym.readers.prose import Block
from relis_gym.readers.typography import needs_no_space
from relis_gym.text.document import Document, Passage
from relis_gym.text.sentences import SENTENCE_END
from relis_gym.text.speakers import NAME_AND_TIME, as_clock, seconds
from relis_gym.text.words import count_words


class Cue(NamedTuple):
    text: str
    start: float  # seconds
    end: float
    speaker: str | None = None
    new_turn: bool = False  # a dash or `>>` says that someone else speaks


_LONG_SILENCE = 10.0  # seconds, which no sentence spans
_PAUSE = 1.0  # seconds, which end a stretch of speech that has no punctuation
_LONGEST_STRETCH = 25  # words


def is_punctuated(cues: list[Cue]) -> bool:
    ends = sum(len(re.findall(r"[.!?](?!\w)|[。！？؟।]", cue.text)) for cue in cues)
    return 60 * ends >= sum(count_words(cue.text) for cue in cues)


def transcript(cues: list[Cue], source: str) -> Document:
    """A paragraph for each turn. A sentence has the time of the cue in which it begins."""
    pieces: list[str] = []
    passages = []
    offset = 0
    for turn in _turns(cues) if is_punctuated(cues) else _stretches(cues):
        for place, cue in enumerate(turn):
            if pieces:
                is_unspaced = needs_no_space(pieces[-1], cue.text)
                pieces.append("\n\n" if place == 0 else "" if is_unspaced else " ")
                offset += len(pieces[-1])
            passages.append(Passage(offset, speaker=cue.speaker, time=as_clock(cue.start)))
            pieces.append(cue.text)
            offset += len(cue.text)
    return Document("".join(pieces), source, passages=tuple(passages))


def _turns(cues: list[Cue]) -> list[list[Cue]]:
    turns: list[list[Cue]] = []
    for cue in cues:
        if turns and not cue.new_turn and _goes_on(turns[-1][-1], cue):
            turns[-1].append(cue)
        elif len(turns) > 1 and len(turns[-1]) <= 2 and _resumes(turns[-2][-1], cue):
            turns[-2].append(cue)
            turns[-2:] = turns[-1], turns[-2]  # the interjection moves before the sentence
        else:
            turns.append([cue])
    return turns


def _goes_on(last: Cue, cue: Cue) -> bool:
    is_soon = cue.start - last.end < _LONG_SILENCE
    return cue.speaker == last.speaker and (is_soon or cue.text[0].islower())


def _resumes(last: Cue, cue: Cue) -> bool:
    """Whether a speaker finishes a sentence across someone's "Mm-hm"."""
    is_open = not SENTENCE_END.search(last.text) and cue.text[0].islower()
    return is_open and cue.speaker is not None and cue.speaker == last.speaker


def _stretches(cues: list[Cue]) -> list[list[Cue]]:
    stretches: list[list[Cue]] = []
    words = 0
    for cue in cues:
        last = stretches[-1][-1] if stretches else None
        is_unbroken = last and cue.speaker == last.speaker and cue.start - last.end < _PAUSE
        if not is_unbroken or cue.new_turn or words >= _LONGEST_STRETCH:
            stretches.append([])
            words = 0
        stretches[-1].append(cue)
        words += count_words(cue.text)
    return stretches


def with_named_turns(blocks: list[Block]) -> Iterable[Block]:
    """Read lines such as "Ann Vale  0:03" as Teams and Otter mean them, if they abound."""
    labels = [NAME_AND_TIME.fullmatch(block.text.partition("\n")[0][:80]) for block in blocks]
    names = [label["name"] for label in labels if label]
    is_transcript = 5 * len(names) > len(blocks) and len(set(names)) < len(names)
    return _spoken(blocks, labels) if is_transcript else blocks


def _spoken(blocks: list[Block], labels: list[re.Match[str] | None]) -> Iterator[Block]:
    speaker = time = None
    for block, label in zip(blocks, labels, strict=True):
        if label:
            speaker = label["name"]
            time = as_clock(seconds(label["time"]))
        text = block.text.partition("\n")[2] if label else block.text
        yield block._replace(text=text, speaker=speaker, time=time)
