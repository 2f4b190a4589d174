"""What sets a transcript's sentences apart: labels, opening particles, stumbles and small talk."""

import re

from relis_gym.text.languages import stop_words
from relis_gym.text.speakers import LABEL, SPEAKER

_PARTICLES = re.compile(
    r"(?:(?:so|and|but|then|well|okay|ok|yeah|yes|right|now|oh|u[hm])\b[, ]+)*", re.I
)
_WORD = re.compile(r"[\w'’]+")
_HESITATIONS = frozenset(("uh", "um", "er", "erm", "mm", "hmm", "eh", "ah", "uhm"))
_SMALL_TALK = frozenset(
    """yeah yes okay ok oh well like know mean think guess gonna wanna kind sort thing things
    something stuff really actually basically maybe right good get got go going say one sure
    thank thanks anyway alright bit lot""".split()  # noqa: SIM905
)
_FEWEST_CONTENT_WORDS = 4
_WORDS_PER_STUMBLE = 8


def without_label(text: str) -> str:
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
    words, stop = _WORD.findall(text.lower()), stop_words("en")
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
