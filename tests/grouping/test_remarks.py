import pytest

from relis_gym.grouping.lexicon import is_non_answer, wording
from relis_gym.grouping.remarks import clauses


@pytest.mark.parametrize(
    ("language", "parts"),
    [
        ("en", "Great screen|, |poor battery."),
        ("en", "The food was lovely| and |the waiters were rude."),
        ("en", "Dry inside|, but |the zip sticks."),
        ("en", "The room was small|; |breakfast made up for it."),
        ("en", "Cheap and nasty."),
        ("en", "A great tent, and it kept us perfectly dry."),
        ("en", "The pump is dreadful, I refill it twice a day."),
        ("en", "It is slow because the line is old."),
        ("de", "Tolles Display|, |schwacher Akku."),
        ("fr", "La chambre est belle| mais |le lit est dur."),
        ("zh", "屏幕很好|，但是|电池很差。"),
    ],
)
def test_a_sentence_is_cut_between_opinions(language, parts):
    assert list(clauses(parts.replace("|", ""), (language,))) == parts.split("|")[::2]


@pytest.mark.parametrize(
    ("text", "side"),
    [
        ("It leaks.", -1),
        ("It doesn’t leak.", 1),
        ("Not very good.", -1),
        ("No problems, great.", 1),
        ("Could not be better.", 1),
        ("Not good enough.", -1),
        ("Hardly any queue.", 1),
        ("It is too big.", -1),
        ("I came on Monday too.", 0),
    ],
)
def test_words_take_a_side(text, side):
    plain, negated = wording(text, ("en",))
    assert (negated or plain) == side


@pytest.mark.parametrize(
    "text", ["N/A", "none", "...", "I don’t know", "Same as above.", "Rien à signaler", "k.A."]
)
def test_non_answers(text):
    assert is_non_answer(text, ("de", "fr"))


@pytest.mark.parametrize("text", ["No parking", "Nothing works", "Not good", "More time", "Yes"])
def test_short_answers_are_answers(text):
    assert not is_non_answer(text, ("en",))
