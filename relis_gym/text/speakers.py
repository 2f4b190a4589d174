"""The turns of a transcript, a chat or minutes, from the labels that start their lines."""

import re
from collections import Counter
from typing import NamedTuple

from relis_gym.text.languages import stop_words

# Whether the label of a line names a person, or a field such as "Decision".

_FIELD = re.compile(
    r"(?:.* )?(?:absent|abstract|action|agenda|agreed|announcement|answer|apologies|applause"
    r"|approved|attendance|attendee|attending|author|background|blocker|bug|caution|cc|comment|con"
    r"|conclusion|consensus|context|date|deadline|debug|decided|decision|description|detail"
    r"|discussion|done|due|duration|e-?mail|error|example|expense|figure|follow-up|from|fyi|goal"
    r"|idea|important|info|issue|item|laughter|link|location|meeting|motion|music|name|nb|next"
    r"|note|note-?taker|option|outcome|(?<!product )owner|passed|passes|phone|poll|pr|present"
    r"|presentation|priority|pro|problem|proposal|proposed|ps|question|reason|recommendation"
    r"|recording|ref|reminder|resolution|resolved|result|revenue|risk|scribe|second|seconded|sent"
    r"|slide|solution|source|sponsor|status|step|subject|suggestion|summary|table|task|ticket|time"
    r"|tip|title|to|to-?do|today|topic|total|update|url|vote|warn|warning|what|when|where|who|why"
    r"|yesterday|beschluss|entscheidung|ergebnis|aufgabe|datum|betreff|hinweis|décision|objet"
    r"|remarque|decisión|acuerdo|acción|fecha|asunto|nota|decisione|decisão|besluit|actie"
    r"|break|lunch|session|mon|tue|wed|thu|fri|sat|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r")s?(?: #?[\d.]+| \(.*\))?",
    re.I,
)
_PARTICLE = re.compile(r"\(.*|\b(?:and|of|the|for|al|bin|d[aeiu]|de[lnr]|dos|l[ae]|v[ao]n|y)\b")
# An address, or a name or date in place of a remark: "Chair: Ann Vale".
_VALUE = re.compile(r"(?:https?://\S+|[A-Z\d]\S*+(?: [A-Z\d]\S*+)++(?<![.!?]))[ \t]*$", re.M)
_REMARK = re.compile(r".*?(?:\b[a-z]\S* [a-z]|[?!])")
_LONGEST_NICK = 2  # words
_NEAR = 3  # labels


class Label(NamedTuple):
    name: str
    start: int
    end: int


def is_field(label: str) -> bool:
    """Whether it is a heading of notes, as "Issue 12", "Action item" or "Next steps"."""
    return _FIELD.fullmatch(label) is not None


def is_name(label: str, in_chat: bool = False) -> bool:
    """Whether it is one word, or words with capitals. A chat's names need none."""
    words = _PARTICLE.sub("", label).split()
    is_short = len(label.partition(" (")[0].split()) <= (_LONGEST_NICK if in_chat else 1)
    return is_short or not (label[0].islower() or any(map(str.islower, words)))


def speakers_among(labels: list[Label], text: str, is_chat: bool) -> set[str]:
    """Those who speak twice, and the guests who speak once in their midst."""
    possible = {
        n for n in {label.name for label in labels} if is_name(n, is_chat) and not is_field(n)
    }
    names = [n if n in possible and not _VALUE.match(text, end) else "" for n, _, end in labels]
    counts = Counter(filter(None, names))
    regulars = {name for name, count in counts.items() if count > 1}
    turns = sum(counts[name] for name in regulars)
    if not regulars or not (is_chat or turns > 3 or 2 * turns >= len(labels)):
        return set()
    words = set() if is_chat else set(re.findall(r"(?<= )\w+", text))
    first = next(place for place, name in enumerate(names) if name in regulars)

    def is_guest(place: int, name: str) -> bool:
        label = labels[place]
        if place < first and name.istitle() and not _REMARK.match(text, label.end):
            return False  # "Chair: Ann"
        sides = names[max(place - _NEAR, 0) : place], names[place + 1 : place + 1 + _NEAR]
        is_near = (any if 2 * turns >= len(labels) else all)(regulars & {*side} for side in sides)
        # "Revenue" is a plain word, which the text is likely to use elsewhere.
        is_word = name.islower() or name.lower() in words or name[-1].isdigit()
        has_colon = ": " in text[label.start : label.end]
        return is_chat or (is_near and not (is_word and has_colon))

    speakers = regulars | {n for at, n in enumerate(names) if counts[n] == 1 and is_guest(at, n)}
    return speakers if len(regulars) > 1 or len(speakers) > 2 - is_chat else set()


# The forms of labels, and the turns that they open.

_WORD = r"[\w.'’()&/-]"
_NAME = rf"[^\W\d_a-z]{_WORD}*+(?:,? {_WORD}++){{0,7}}"
_NICK = r"[~@+]?[^\W\d][\w.'’|^`-]{1,30}+(?:\[\w+\])?(?: [\w.'’()-]{1,20}+){0,2}"
_CLOCK = r"\d\d?(?::\d\d){1,2}"
_STAMP = rf"(?:[\[(]?{_CLOCK}[\])]? +)?"
_DATE = r"\d{1,4}[./-]\d\d?(?:[./-]\d{1,4})?"
_TIME_OF_DAY = rf"{_CLOCK}(?:[^\S\n]?[AaPp][Mm])?"
# "Ann Vale: ", which is part of the sentence that follows it.
SPEAKER = re.compile(rf"{_STAMP}(?P<name>{_NAME}): +(?=\S)")
# The same, or "ann_v: ", "[ann] " or "<ann> ".
LABEL = re.compile(
    rf"{_STAMP}(?:({_NAME}|{_NICK}): |\[(?!.\])({_NAME}|{_NICK})\]:? |<[ @+]?({_NICK})> ) *(?=\S)"
)
# "Ann Vale  0:03" or "[Ann Vale] 10:00:03", alone on a line.
NAME_AND_TIME = re.compile(
    rf"[ \t]*\[?(?P<name>[^\d\s][^\d\n]{{0,39}}?(?: \d\d?)?)\]?[^\S\n]+[\[(]?(?P<time>{_CLOCK})"
    r"[\])]?:?[ \t]*"
)
_INLINE = re.compile(rf"^(?:[ \t]*+[-*•] ++)?{LABEL.pattern}", re.M)
_ABOVE = re.compile(rf"^{NAME_AND_TIME.pattern}$", re.M)
_SENDER = r"(?P<name>[^\W\d][^\d\n\[\]:]{0,50}?)"
_SENT = rf"(?:(?:{_DATE}|\w+day(?: at)?),? )?{_TIME_OF_DAY}"
# What a chat puts before a message. Its time is no place in a recording.
_HEADERS = [
    re.compile(pattern, re.M)
    for pattern in (
        rf"^\[?{_DATE},? {_TIME_OF_DAY}(?:\]| [-–]) (?=(?P<name>{_NAME}|{_NICK}): )",
        rf"^\[(?:[\w ,./-]{{1,25}} )?{_TIME_OF_DAY}\] {_SENDER}(?<![.!?]) *$",  # from Teams
        rf"^{_SENDER}(?:,| —|\n)? +\[?{_SENT}\]? *$",  # from Slack, Telegram or Discord
    )
]
_MINUTES = re.compile(r":\d\d")
_FEWEST_TURNS = 4
_LONGEST_MEAN_TURN = 2500  # characters; rarer labels than this are "Note:" and the like
_LABELLED_SHARE = 0.8  # of the lines of a chat


class Turn(NamedTuple):
    label: int  # the offset of its first line
    start: int  # and of its first sentence
    speaker: str | None  # none after a label such as "Decision:"
    time: str | None = None  # as HH:MM:SS


def seconds(clock: str) -> float:
    """The length of a time such as `1:02:03,5`."""
    parts = clock.replace(",", ".").split(":")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))


def as_clock(time: float) -> str:
    """Seconds as HH:MM:SS."""
    return f"{int(time // 3600):02}:{int(time // 60 % 60):02}:{int(time % 60):02}"


def parts_turns(line: str, following: str) -> bool:
    """Whether a label may start after the line's end, or stands alone before it."""
    if label := LABEL.match(following):
        name = label[1] or label[2] or label[3]
        return is_name(name) or is_field(name)
    return any(f.match(line) for f in (_ABOVE, *_HEADERS))


def find_turns(text: str) -> list[Turn]:
    """None, unless labels of one form abound."""
    if text.count(":") + text.count("] ") + text.count("> ") < _FEWEST_TURNS - 1:
        return []
    text = text.replace("\xa0", " ")
    forms = []
    if _MINUTES.search(text):
        above = _ABOVE.finditer(text)
        forms = [[Turn(*at.span(), at["name"], as_clock(seconds(at["time"]))) for at in above]]
        forms += [[Turn(*at.span(), at["name"]) for at in form.finditer(text)] for form in _HEADERS]
    headed = [turns for turns in forms if _is_exchange(turns, text)]
    return max([*headed, _inline_turns(text)], key=len)


def _is_exchange(turns: list[Turn], text: str) -> bool:
    """Whether someone returns, and each header has a name above it and a message below it."""
    names = Counter(turn.speaker or "" for turn in turns)
    ends = [*(turn.label for turn in turns[1:]), len(text)]
    said = sum(bool(text[turn.start : end].strip()) for turn, end in zip(turns, ends, strict=False))
    returning = sum(n for name, n in names.items() if n > 1 and not is_field(name))
    are_full_names = all(" " in name and is_name(name) and not is_field(name) for name in names)
    is_likely = 2 * returning > len(turns) or (returning > 1 and are_full_names)
    return is_likely and 2 * said > len(turns) >= _fewest_turns(text)


def _fewest_turns(text: str) -> float:
    return max(_FEWEST_TURNS - 1, len(text) / _LONGEST_MEAN_TURN)


def _inline_turns(text: str) -> list[Turn]:
    found = [Label(at[1] or at[2] or at[3], *at.span()) for at in _INLINE.finditer(text)]
    if len(found) < _fewest_turns(text):
        return []
    lines = sum(map(bool, map(str.strip, text.split("\n"))))
    is_chat = len(found) >= max(_FEWEST_TURNS, _LABELLED_SHARE * lines)
    counts = Counter(label.name for label in found)
    labels = [
        label
        for label in found
        if is_chat or counts[label.name] > 1 or not _is_wrapped(text, label)
    ]
    speakers = speakers_among(labels, text, is_chat)
    returning = sum(n for n in counts.values() if n > 1)
    if not (speakers or is_chat or (returning > 2 and 2 * returning > len(labels))):
        return []
    return [Turn(start, start, name if name in speakers else None) for name, start, _ in labels]


def _is_wrapped(text: str, label: Label) -> bool:
    """Whether it is rather the rest of a sentence from the line above."""
    above = text[max(label.start - 2, 0) : label.start].rstrip("\n")
    is_open = above.isalnum() or above == ","
    return (
        is_open
        and text[label.start].isalpha()
        and (label.name.islower() or not is_name(label.name))
    )


def between_labels(text: str) -> list[tuple[int, int]]:
    """The start and end of the text before the first turn, and of each turn."""
    turns = find_turns(text)
    starts = [0, *(turn.start for turn in turns)]
    ends = [*(turn.label for turn in turns), len(text)]
    return list(zip(starts, ends, strict=True))


# What sets a transcript's sentences apart: labels, opening particles, stumbles and small talk.

_PARTICLES = re.compile(
    r"(?:(?:so|and|but|then|well|okay|ok|yeah|yes|right|now|oh|u[hm])\b[, ]+)*", re.I
)
_SPOKEN_WORD = re.compile(r"[\w'’]+")
_HESITATIONS = frozenset(("uh", "um", "er", "erm", "mm", "hmm", "eh", "ah", "uhm"))
_SMALL_TALK = frozenset(
    """yeah yes okay ok oh well like know mean think guess gonna wanna kind sort thing things
    something stuff really actually basically maybe right good get got go going say one sure
    thank thanks anyway alright bit lot""".split()  # noqa: SIM905
)
_FEWEST_CONTENT_WORDS = 4
_WORDS_PER_STUMBLE = 8


def without_label(text: str) -> str:
    """The sentence without the "Ann Vale: " that opens it."""
    label = SPEAKER.match(text)
    return text[label.end() :] if label else text


def names_speaker(text: str, speaker: str) -> bool:
    """Whether a sentence opens with this speaker's label, as in "Ann: ", "[ann] " or "<ann> "."""
    label = LABEL.match(text)
    return label is not None and speaker in label[0]


def spoken_words(text: str) -> str:
    """Without the speaker's label, and the "so" or "okay" that speakers start with."""
    label = LABEL.match(text)
    said = text[label.end() :] if label else text
    particles = _PARTICLES.match(said)
    rest = said[particles.end() :] if particles else said
    # A turn that starts without a capital is the rest of an interrupted sentence.
    return rest[:1].upper() + rest[1:] if said[:1].isupper() else rest


def is_idle_talk(text: str) -> bool:
    """English speech that stumbles often, or has hardly any words of substance."""
    words = _SPOKEN_WORD.findall(text.lower())
    stop = stop_words("en")
    if len(words) < _FEWEST_CONTENT_WORDS:
        return True
    stumbles = sum(
        word in _HESITATIONS or word == before or (len(word) == 1 and word not in "ai0123456789")
        for before, word in zip(["", *words], words, strict=False)
    )
    content = sum(
        word.partition("'")[0] not in stop and word not in _SMALL_TALK and word not in _HESITATIONS
        for word in words
    )
    thin = content < max(_FEWEST_CONTENT_WORDS, len(words) / 5)
    return thin or (stumbles > 1 and stumbles * _WORDS_PER_STUMBLE > len(words))
