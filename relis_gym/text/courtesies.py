"""English sentences of politeness, which mail is full of and which tell a third reader nothing."""

import re

_LONGEST = 14  # words; a longer one has gone on to say something
_COURTESY = re.compile(
    r"(?:(?:great|perfect|ok(?:ay)?),? )?(?:many |and )?thank(?:s| you)\b"
    r"(?! to\b)(?!.*\b(?:but|I|we)\b)"
    r"|(?:I |we )?hope (?:you(?:'re|’re| are| all| had| have had)|this (?:helps|e?mail|message)"
    r"|that helps|all is well)"
    r"|have a (?:good|great|nice|lovely|wonderful) \w+(?:,? \w+)?\W*$"
    r"|(?:please )?(?:let (?:me|us) know|reach out|feel free to|do not hesitate|don['’]t hesitate)"
    r".* (?:any (?:\w+ )?questions|anything else)\W*$"
    r"|(?:I |we )?look(?:ing)? forward to (?:hearing|your reply|your response)"
    r"|(?:sorry|apologies) for (?:the|my) (?:delay|late \w+|slow \w+)\W*$",
    re.I,
)


def is_courtesy(text: str, words: int) -> bool:
    return words <= _LONGEST and _COURTESY.match(text) is not None
