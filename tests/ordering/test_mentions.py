import pytest

from relis_gym.summarizing.difficulty import mentions

BEFORE = "Mayor Ilse Varga met the Harbour Rescue Service (HRS) in Tolvik. On Friday, Ost voted. "


def read(sentence, is_lead=False):
    return mentions(sentence, BEFORE + sentence, len(BEFORE), is_lead=is_lead)


@pytest.mark.parametrize(
    ("sentence", "needed"),
    [
        ("Varga promised new boats.", ["Varga"]),
        ("New boats will come, Mrs. Varga said.", ["Varga"]),
        ("HRS asked for new boats.", ["HRS"]),
        ("The trials begin in May.", ["trial"]),
        ("Fishermen welcomed the voluntary withdrawal.", ["volun withd"]),
        ("Ilse Varga promised new boats.", []),
        ("Varga, the mayor of Tolvik, promised new boats.", []),
        ("Boats from Ost reached Tolvik on Friday.", []),
        ("The owner of a trawler is the first to leave the country.", []),
        ("A trawler sank, and the trawler's crew swam ashore.", []),
    ],
)
def test_what_a_sentence_takes_as_known(sentence, needed):
    assert [need.name or " ".join(need.stems) for need in read(sentence).needs] == needed


def test_a_lead_needs_nothing():
    assert not read("Varga opened the trials.", is_lead=True).needs


def test_only_a_full_name_introduces_a_surname():
    (need,) = read("Varga promised new boats.").needs
    assert read("Ilse Varga was elected.").meets(need)
    assert not read("Varga was elected.").meets(need)


def test_a_word_of_comparison_leans_on_the_sentence_before():
    assert read("Two days later, a trawler sank.").dependent
    assert not read("Boats such as trawlers often sink.").dependent
