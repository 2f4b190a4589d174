import pytest

from relis_gym import Cluster, summarize
from relis_gym.grouping.support import supporting_documents
from tests.grouping.texts import PRAISE, SMOKE, rows

CLAIM = "The storm destroyed 40 boats in the harbour at Skerry."


@pytest.mark.parametrize(
    ("other", "supports"),
    [
        (CLAIM, True),
        ("At Skerry harbour, 40 boats were destroyed by Monday's storm, the police said.", True),
        ("A storm destroyed dozens of boats at Skerry.", True),
        ("The storm destroyed 900 boats in the harbour at Skerry.", False),
        ("The storm did not destroy boats in the harbour at Skerry.", False),
        ("The harbour at Skerry holds a regatta every summer.", False),
    ],
)
def test_what_says_much_the_same(other, supports):
    cluster = Cluster.from_texts([CLAIM, other], language="en")
    assert supporting_documents(cluster, 0).tolist() == ([0, 1] if supports else [0])
    assert len(supporting_documents(cluster, 1)) == 1 + supports


def test_a_document_counts_once_and_a_wordless_sentence_counts_itself():
    cluster = Cluster.from_texts([f"{CLAIM} {CLAIM}", f"{CLAIM} So it is."], language="en")
    assert supporting_documents(cluster, 0).tolist() == [0, 1]
    assert supporting_documents(cluster, 3).tolist() == [1]


def test_a_denial_or_an_opposite_rating_is_no_support_for_a_complaint():
    texts = [*SMOKE, "Never smokes.", "Smoked salmon blends well.", *PRAISE * 4]
    cluster = rows(texts, stars=[1] * 9 + [5] * 49)
    assert supporting_documents(cluster, 0).tolist() == list(range(8))


def test_chosen_sentences_carry_their_support():
    summary = summarize(["The lifeboat crew was out all night.", CLAIM, CLAIM], keep=[1], words=10)
    (record,) = summary.to_dict()["sentences"]
    assert (record["support"], record["support_among"]) == (2, 3)
    assert record["supported_by"] == ["document 2", "document 3"]
    assert [sentence.support for sentence in summary.all_sentences] == [None, 2, None]
