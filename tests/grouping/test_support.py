import pytest

from relis_gym import Cluster, Document, summarize
from relis_gym.grouping.support import support_of

CLAIM = "The storm destroyed 40 boats in the harbour at Skerry."


def supporting_documents(cluster, sentence):
    return cluster.document_of[support_of(cluster, sentence).sentences]


@pytest.mark.parametrize(
    ("other", "supports"),
    [
        (CLAIM, True),
        ("At Skerry harbour, 40 boats were destroyed by Monday's storm, the police said.", True),
        ("A storm destroyed dozens of boats at Skerry.", True),
        ("The storm destroyed 900 boats in the harbour at Skerry.", False),
        ("The storm did not destroy boats in the harbour at Skerry.", False),
        ("The storm destroyed no boats in the harbour at Skerry.", False),
        ("The storm destroyed nine boats in the harbour at Skerry.", False),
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


def test_an_opposite_is_no_support():
    verbs = ["approved", "rejected", "approved", "did not approve", "shelved", "endorsed"]
    cluster = Cluster.from_texts([f"The council {verb} the new harbour bridge." for verb in verbs])
    assert supporting_documents(cluster, 0).tolist() == [0, 2, 5]
    assert supporting_documents(cluster, 1).tolist() == [1, 3]


def test_rows_and_prose_do_not_support_each_other():
    prose = [Document(CLAIM, name) for name in ("a.txt", "b.txt")]
    cluster = Cluster.from_documents(
        [*prose, *(Document(CLAIM, "c.csv", row=n) for n in (2, 3, 4))]
    )
    assert [(s.sentences.tolist(), s.among) for s in (support_of(cluster, n) for n in (0, 2))] == [
        ([0, 1], 2),
        ([2, 3, 4], 3),
    ]


def test_chosen_sentences_carry_their_support():
    summary = summarize(["The lifeboat crew was out all night.", CLAIM, CLAIM], keep=[1], words=10)
    (record,) = summary.to_dict()["sentences"]
    assert (record["support"], record["support_among"]) == (2, 3)
    assert record["supported_by"] == ["document 2", "document 3"]
    assert [sentence.support for sentence in summary.all_sentences] == [None, 2, None]
