"""Whether the label of a line names a person, or a field such as "Decision"."""

import re
from collections import Counter
from typing import NamedTuple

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
