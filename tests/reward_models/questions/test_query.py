import pytest

from relis_gym import summarize
from relis_gym.reward_models.questions.query import read_query


@pytest.mark.parametrize(
    ("query", "is_broad", "wants"),
    [
        ("What will the wall cost?", False, "money"),
        ("how many sheep were lost", False, "amount"),
        ("When did the flood happen?", False, "date"),
        ("Who said that the wall was safe?", False, "name"),
        ("Is the bridge open", False, "yes or no"),
        ("Wann öffnet die Brücke?", False, None),
        ("大桥什么时候开放", False, None),
        ("flood wall", True, None),
        ("Describe the flood and the response", True, None),
        ("What happened at the mill?", True, None),
        ("What will the council do?", True, None),
        ("What broke, and why?", True, None),
    ],
)
def test_what_a_query_asks_for(query, is_broad, wants):
    assert read_query(query, "en")[-2:] == (is_broad, wants)


@pytest.mark.parametrize(
    ("query", "documents", "language"),
    [
        ("When will the pool open?", "fr", "en"),
        ("fete de l'ete", "fr", "fr"),
        ("Was kostet die Mauer?", "en", "de"),
        ("¿Cuánto costará el muro?", "en", "es"),
        ("新墙要花多少钱？", "en", "zh"),
        ("El Paso flood", "en", "en"),
        ("café prices", "en", "en"),
        ("Hochwasser", "de", "de"),
    ],
)
def test_the_language_of_a_few_words(query, documents, language):
    assert read_query(query, documents).language == language


@pytest.mark.parametrize(
    ("text", "query", "wanted"),
    [
        (
            "Le marché du samedi quittera la place de la mairie en décembre. "
            "Les écoles seront fermées pendant la fête de l'été.",
            "ECOLES FERMEES",
            "écoles",
        ),
        (
            "시장은 다음 달부터 역 앞 광장에서 열릴 예정이다. "
            "수영장이 유월에 다시 문을 연다고 시가 밝혔다.",
            "수영장은",
            "수영장이",
        ),
    ],
    ids=["accents and case", "Korean particles"],
)
def test_words_alone_see_through_spelling(text, query, wanted):
    summary = summarize(text, query=query, encoder="words", sentences=1)
    assert wanted in summary.text
