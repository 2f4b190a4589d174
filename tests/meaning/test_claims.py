import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relis_gym.meaning.claims import Figure, Relation, claim_of, compare

AGREES, DENIES, OPPOSITE, OTHER_FIGURE = Relation
APPROVED = "The council approved the new bridge."


@pytest.mark.parametrize(
    ("one", "other", "relation"),
    [
        (APPROVED, "The new bridge was approved by the council last night.", AGREES),
        (APPROVED, "The council did not approve the new bridge.", DENIES),
        (APPROVED, "The council hasn’t yet approved the new bridge.", DENIES),
        (APPROVED, "The council refused to approve the new bridge.", DENIES),
        (APPROVED, "The council rejected the new bridge.", OPPOSITE),
        (APPROVED, "The council approved the new bridge but rejected the tunnel.", AGREES),
        (APPROVED, "The council approved the bridge, though no date is set.", AGREES),
        (APPROVED, "The council not only approved the bridge, it paid for it.", AGREES),
        ("The council rejected the bridge.", "The council did not approve the bridge.", AGREES),
        ("No boats were damaged.", "The boats were not damaged.", AGREES),
        ("No one was injured in the fire.", "Several were injured in the fire.", DENIES),
        ("The water is safe to drink.", "The water is unsafe to drink.", OPPOSITE),
        ("Sales rose by 4% in Spain.", "Sales fell by 4% in Spain.", OPPOSITE),
        ("Sales rose by 4% in Spain.", "Sales in Spain grew 4 percent in 2024.", AGREES),
        ("The storm left 12 dead.", "The storm left twelve dead and 40 hurt.", AGREES),
        ("It left 12 dead and 40 hurt.", "It left 40 dead and 90 hurt.", OTHER_FIGURE),
        ("Twenty-eight people died.", "In all, 28 people died.", AGREES),
        ("It costs $1,500,000.", "It costs $1.5 million.", AGREES),
        ("Tickets cost £14 from 3 May.", "Tickets cost £18 from 3 May.", OTHER_FIGURE),
        ("The concert is on 12 April.", "The concert is on the 12th of May.", OTHER_FIGURE),
        ("The concert is on May 12.", "The concert may be on the 12th of May.", AGREES),
        ("We ship on Monday.", "We ship on Thursday.", OTHER_FIGURE),
    ],
)
def test_english(one, other, relation):
    assert compare(one, other, "en") is compare(other, one, "en") is relation


@pytest.mark.parametrize(
    ("language", "one", "other", "relation"),
    [
        ("de", "Der Rat billigte den Plan.", "Der Rat billigte den Plan nicht.", DENIES),
        ("fr", "Le conseil a approuvé le pont.", "Le conseil n'a pas approuvé le pont.", DENIES),
        ("es", "El consejo aprobó el puente.", "El consejo rechazó el puente.", OPPOSITE),
        ("zh", "议会批准了大桥。", "议会没有批准大桥。", DENIES),
        ("und", "Zginęło 1.200 osób.", "Zginęło 900 osób.", OTHER_FIGURE),
    ],
)
def test_other_languages(language, one, other, relation):
    assert compare(one, other, language) is compare(other, one, language) is relation


def test_figures_know_their_kind():
    assert claim_of("In 2021, 40 boats paid €2.5 million at 9:30.", "en").figures == (
        Figure("year", 2021),
        Figure("count", 40, "boat"),
        Figure("money", 2_500_000),
        Figure("time", 9.3),
    )


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text() | st.text("0123456789٣².,: %$k"))
def test_any_text_agrees_with_itself(text):
    assert compare(text, text, "en") is AGREES
