"""WebVTT, SubRip, SubViewer and the timed lines of speech-to-text programs."""

import html
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from relis_gym.readers.prose import Block, tidy
from relis_gym.readers.source import Source
from relis_gym.readers.typography import needs_no_space
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document, Passage
from relis_gym.text.sentences import SENTENCE_END
from relis_gym.text.speakers import NAME_AND_TIME, as_clock, seconds
from relis_gym.text.words import count_words

# From timed fragments of speech to whole sentences, each with its speaker and time.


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
    """Whether the speech has a sentence's end in about every sixty words."""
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


# The formats.

_CLOCK = r"\d{1,3}(?::\d{1,2}){1,2}(?:[.,]\d{1,7})?"
_TIMING = re.compile(rf"^[ \t]*({_CLOCK})(?:[ \t]*-->[ \t]*|,(?=\d+:))({_CLOCK}).*\n?", re.M)
# "[00:04.000 --> 00:07.520] Text", "[4.00s -> 7.52s] Text", "(0:04) Text", or "0:04" alone.
_MOMENT = rf"{_CLOCK}|\d+\.\d+s"
_STAMP = re.compile(
    rf"^[ \t]*(?:[\[(]|(?={_CLOCK}$))({_MOMENT})(?: ?(?:-*>|[-–]) ?({_MOMENT}))?(?:[\])]:?|$)", re.M
)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
# Only the tags that these formats have, since SubRip does not escape "x<y and y>z".
_TAG = re.compile(
    r"<rt>[^<]*|</?(?:[bcisuv]|em|strong|br ?/?|font|span|lang|ruby|rt)(?:\.[^\s<>]*)?>"
    r"|<(?:font|span) [^<>=]*=[^<>]*>|<lang [\w-]+>|<\d+:[\d:.]+>|\{\\[^{}]*\}|\{/?[biu]\}",
    re.I,
)
_LINE_BREAK = re.compile(r"\[br\]|<br ?/?>|\\N")
_SOUND = re.compile(
    r"\[(?!inaudible|unintelligible|crosstalk)[^\[\]]{0,40}\]|[♪♫]|^\([^()]{0,40}\)$"
    r"|\((?:applause|laugh\w*|music|sighs)\)",
    re.I,
)
_NEW_TURN = re.compile(r"^(?:>>+|[-–](?!\d))\s*")
_LONGEST_LABEL = 50  # characters
_OPENING = 3000


def read(source: Source) -> list[Document]:
    """A file of captions as one document."""
    return [speech(source.text(), source)]


def is_timed(text: str) -> bool:
    """Whether plain text is captions: a time leads most of its lines, or stands above them."""
    opening = text[:_OPENING]
    lines = len(list(filter(str.strip, opening.split("\n"))))
    stamps = len(_STAMP.findall(opening))
    timings = len(_TIMING.findall(opening))
    return (stamps > 1 and 3 * stamps > lines) or (timings > 1 and 5 * timings > lines)


def speech(text: str, source: Source) -> Document:
    """The whole sentences that timed text holds, with their speakers and times."""
    lines = list(_without_rolling(_cues(text)) if _TIMING.search(text) else _stamped_lines(text))
    if not lines:
        raise RelisError("it has no cues with text, such as follow `00:01.000 --> 00:04.000`")
    cues = list(_with_speakers(lines))
    if not is_punctuated(cues):
        source.warn(f"{source.name} has no punctuation, so it is cut at pauses, not into sentences")
    return transcript(cues, source.name)


def _cues(text: str) -> Iterator[list[Cue]]:
    """The lines of each cue. A line with two voices is two lines."""
    _, *fields = _TIMING.split(f"{text}\n\n")
    for start, end, rest in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        lines = []
        speaker = None
        for line in _LINE_BREAK.sub("\n", "\n".join(_payload(rest))).split("\n"):
            pieces = _VOICE.split(line)
            for voice, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
                speaker = tidy(html.unescape(voice)) or speaker
                if said := tidy(html.unescape(_TAG.sub("", piece))):
                    lines.append(Cue(said, seconds(start), seconds(end), speaker))
        yield lines


def _stamped_lines(text: str) -> Iterator[Cue]:
    before, *fields = _STAMP.split(text)
    if fields and tidy(before):
        yield Cue(tidy(before), 0, -math.inf)  # a title, which no sentence goes on from
    for start, end, rest in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        times = seconds(start.rstrip("s")), seconds((end or start).rstrip("s"))
        yield from (Cue(line, *times) for line in map(tidy, rest.split("\n")) if line)


def _payload(rest: str) -> list[str]:
    """Up to a blank line. After it come notes and the next cue's name."""
    lines = rest.split("\n")
    first = next((place for place, line in enumerate(lines) if line.strip()), 0)
    last = next((n for n in range(first, len(lines)) if not lines[n].strip()), len(lines))
    # The next cue's name stands right above its timing, with no blank line to show for it.
    touches_next = lines[last:] == [""]
    is_name = touches_next and (lines[last - 1].strip().isdigit() or not lines[0])
    return [] if lines[first].startswith("NOTE") and not lines[0] else lines[first : last - is_name]


def _without_rolling(cues: Iterator[list[Cue]]) -> Iterator[Cue]:
    """Live captions repeat the lines that are still on the screen, and grow the last one."""
    shown: list[Cue] = []
    for lines in filter(None, cues):
        before = [line.text for line in shown]
        now = [line.text for line in lines]
        fresh = lines
        if shown and lines[0].start - shown[0].end < 0.5 and lines[0].speaker == shown[0].speaker:
            for size in range(min(len(before), len(now), 4), 0, -1):
                grown = f"{now[size - 1]} ".startswith(f"{before[-1]} ")
                if grown and before[-size:-1] == now[: size - 1]:
                    added = now[size - 1][len(before[-1]) :].lstrip()
                    fresh = [lines[0]._replace(text=added), *lines[size:]]
                    break
        yield from (line for line in fresh if line.text)
        shown = lines


def _with_speakers(lines: list[Cue]) -> Iterator[Cue]:
    """A name before a colon holds until the next name or the next mark of a new turn."""
    texts = [_NEW_TURN.sub("", line.text) for line in lines]
    labels = [_label(text) for text in texts]
    uses = Counter(filter(None, labels))
    is_voiced = any(line.speaker for line in lines)
    all_are_named = 2 * uses.total() > len(lines)
    speaker = None
    for line, text, label in zip(lines, texts, labels, strict=True):
        new_turn = text != line.text
        is_name = label.isupper() or (label.istitle() and (uses.total() > 1 or new_turn))
        if label and not is_voiced and (all_are_named or is_name):
            speaker = label
            text = text.partition(":")[2]
            new_turn = False
        elif new_turn:
            speaker = None
        if said := tidy(_SOUND.sub(" ", text)):
            yield line._replace(text=said, speaker=line.speaker or speaker, new_turn=new_turn)


def _label(text: str) -> str:
    name, colon, rest = text.partition(":")
    is_short = len(name) <= _LONGEST_LABEL and name.count(" ") < 5
    is_label = colon and is_short and rest[:1] in " " and not re.search(r"[!?]|[a-z]{4}\. ", name)
    return name.strip("[] ") if is_label else ""
