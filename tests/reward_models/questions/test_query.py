"""How a query is read. Every text is fictional."""

import pytest

from relis_gym import Cluster, summarize
from relis_gym.reward_models.questions.networks import shipped_weights
from relis_gym.reward_models.questions.query import (
    SUMMARY,
    WHOLE,
    query_language,
    read_query,
    wording_logits,
)

TEXTS = {
    "en": "The mayor met Ana de la Vega at the pool on the day that it opened.",
    "de": "Das Hochwasser hat die alte Brücke und den Weg zum Hafen zerstört.",
    "fr": "La fête de l'été aura lieu sur la place de la mairie.",
}


@pytest.mark.parametrize(
    ("query", "is_summary", "is_whole"),
    [
        ("What will the wall cost?", False, False),
        ("how many sheep were lost", False, False),
        ("What does the contract say about ladders?", False, False),
        ("Has Dr. Amin replied?", False, False),
        ("Wann öffnet die Brücke?", False, False),
        ("大桥什么时候开放", False, False),
        ("Describe the flood and the response", True, False),
        ("Summarise the discussion about parking", True, False),
        ("Summarise the story", True, True),
    ],
)
def test_what_the_wording_asks_for(query, is_summary, is_whole):
    logits = wording_logits(shipped_weights().networks["wording"], query)
    assert (logits[SUMMARY] > 0, logits[WHOLE] > 0) == (is_summary, is_whole)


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
        ("Who met Ana de la Vega?", "en", "en"),
        ("who painted la maja de los toros", "en", "en"),
        ("Ana de la Vega", "en", "en"),
    ],
)
def test_the_language_of_a_few_words(query, documents, language):
    cluster = Cluster.from_texts(TEXTS[documents], language=documents)
    assert query_language(query, cluster) == language


def read(query, text):
    return read_query(Cluster.from_texts(text, language="en").asked(query=query))


@pytest.mark.parametrize(
    ("typed", "written", "agrees"),
    [
        ("K27", "K-27", True),
        ("k-27", "K27", True),
        ("K27", "K 27", True),
        ("12500", "12,500", True),
        ("K27", "K-72", False),
        ("K27", "K-270", False),
        ("K27", "OK-27", False),
        ("v2.1", "v2.1.4", False),
        ("2018", "12018", False),
    ],
)
def test_a_code_is_found_however_it_is_parted(typed, written, agrees):
    query = read(f"What is {typed} for?", f"The part {written} holds the lid.")
    assert query.absent_codes == (not agrees)
    assert (written in query.text) == agrees


@pytest.mark.parametrize("asked", ["HSB", "hsb", "harbour safety board"])
def test_a_defined_acronym_and_its_long_form_find_each_other(asked):
    query = read(f"Who chairs the {asked}?", "The Harbour Safety Board (HSB) meets in May.")
    assert query.text == "Who chairs the Harbour Safety Board (HSB)?"


def test_brackets_alone_define_nothing():
    assert read("Who runs the UK office?", "It is in Leeds (UK).").text == "Who runs the UK office?"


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
