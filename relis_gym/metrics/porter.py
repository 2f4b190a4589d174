"""Porter's stemmer as ROUGE-1.5.5 runs it.

No library has this variant: its fourth step strips up to three endings in turn where Porter's
strips one, so that "environmental" meets "environment" and "agreement" becomes "agreem".
"""

from functools import lru_cache


def _table(rules: str) -> dict[str, str]:
    """Endings and their replacements, the longest ending first."""
    pairs = (rule.partition(">")[::2] for rule in rules.split())
    return dict(sorted(pairs, key=lambda pair: -len(pair[0])))


_STEP_2 = _table(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e "
    "ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous "
    "aliti>al iviti>ive biliti>ble logi>log"
)
_STEP_3 = _table("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_STEP_4 = _table("al ance ence er ic able ible ant ement ou ism ate iti ous ive ize")


def _shape(word: str) -> str:
    """The word as consonants (c) and vowels (v). A y is a vowel after a consonant."""
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape.endswith("c")) else "c"
    return shape


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _is_one_short_syllable(word: str) -> bool:
    return _measure(word) == 1 and _shape(word).endswith("cvc") and word[-1] not in "wxy"


def _replace(word: str, endings: dict[str, str], least_measure: int) -> str:
    for ending, replacement in endings.items():
        if word.endswith(ending):
            base = word.removesuffix(ending)
            return base + replacement if _measure(base) >= least_measure else word
    return word


def _strip_inflection(word: str) -> str:
    if word.endswith(("sses", "ies")):
        word = word[:-2]
    elif not word.endswith("ss"):
        word = word.removesuffix("s")
    if word.endswith("eed"):
        return _replace(word, {"eed": "ee"}, 1)
    base = word[:-2] if word.endswith("ed") else word.removesuffix("ing")
    if base == word or "v" not in _shape(base):
        return word
    if base[-1] == base[-2:-1] and base[-1] not in "aeiouylsz":
        return base[:-1]
    return base + "e" if base.endswith(("at", "bl", "iz")) or _is_one_short_syllable(base) else base


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    word = _strip_inflection(word)
    if word.endswith("y") and "v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    word = _replace(_replace(word, _STEP_2, 1), _STEP_3, 1)
    word = _replace(_replace(word, _STEP_4, 2), {"ment": ""}, 2)
    word = _replace(word, {"ion": ""} if word.endswith(("sion", "tion")) else {"ent": ""}, 2)
    if word.endswith("e") and not _is_one_short_syllable(word[:-1]):
        word = _replace(word, {"e": ""}, 1)
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word
