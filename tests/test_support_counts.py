import pytest

from relis_gym import Cluster, Document, summarize
from relis_gym.summarizing.context import support_of

CLAIM = "The storm destroyed 40 fishing boats in the old harbour at Skerry."
TAKINGS = "Weekend takings rose 5% after the longer opening hours brought more customers."


def supporting_documents(cluster, sentence):
    return cluster.document_of[support_of(cluster, sentence).sentences]


@pytest.mark.parametrize(
    ("other", "supports"),
    [
        (CLAIM, True),
        ("The storm destroyed 40 fishing boats in the old harbour at Skerry, police said.", False),
        (CLAIM.replace("40", "900"), False),
        (CLAIM.replace("40", "some"), False),
        (CLAIM.replace("destroyed", "did not destroy"), False),
        (CLAIM.replace("Skerry", "Elmby"), False),
        ("The old harbour at Skerry holds a regatta for fishing boats every summer.", False),
    ],
)
def test_only_a_copy_is_support(other, supports):
    reports = [
        f"{CLAIM} Crews spent the night pumping out cellars. Two roads are still closed.",
        f"Insurers expect many claims from Skerry. {other} The ferry will sail again soon.",
    ]
    cluster = Cluster.from_texts(reports, language="en")
    assert supporting_documents(cluster, 0).tolist() == ([0, 1] if supports else [0])


@pytest.mark.parametrize(
    ("first", "second", "supports"),
    [
        ("# Elmby branch", "# Northgate branch", False),
        ("# Report for 2023", "# Report for 2024", False),
        ("# Report\n\n## Elmby", "# Report\n\n## Northgate", False),
        ("This is the report from Elmby.", "This is the report from Northgate.", False),
        ("# Elmby branch", "# Elmby branch, second draft", True),
    ],
)
def test_a_sentence_that_names_nobody_is_about_its_setting(tmp_path, first, second, supports):
    for name, opening in (("a.md", first), ("b.md", second)):
        (tmp_path / name).write_text(f"{opening}\n\n{TAKINGS} {CLAIM}\n")
    cluster = Cluster.from_paths(tmp_path, language="en")
    texts = [sentence.text for sentence in cluster.sentences]
    assert len(supporting_documents(cluster, texts.index(TAKINGS))) == 1 + supports
    assert len(supporting_documents(cluster, texts.index(CLAIM))) == 2


def test_a_short_sentence_is_counted_only_among_rows():
    for rows, count in (([None, None], 1), ([2, 3], 2)):
        documents = [Document("The motion was carried.", "a", row=row) for row in rows]
        assert len(supporting_documents(Cluster.from_documents(documents), 0)) == count


def test_other_languages_count_copies_too():
    claim = "Der schwere Sturm zerstörte vierzig kleine Boote im alten Hafen"
    cluster = Cluster.from_texts([f"{claim}.", f"{claim} völlig.", f"{claim}."], language="de")
    assert supporting_documents(cluster, 0).tolist() == [0, 2]


def test_a_document_counts_once_and_a_wordless_sentence_counts_itself():
    cluster = Cluster.from_texts([f"{CLAIM} {CLAIM}", f"{CLAIM} So it is."], language="en")
    assert supporting_documents(cluster, 0).tolist() == [0, 1]
    assert supporting_documents(cluster, 3).tolist() == [1]


def test_an_opposite_is_no_support():
    verbs = ["approved", "rejected", "approved", "did not approve", "shelved"]
    plan = "the plan for a new road bridge across the old harbour at Skerry"
    cluster = Cluster.from_texts([f"The town council {verb} {plan}." for verb in verbs])
    assert supporting_documents(cluster, 0).tolist() == [0, 2]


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
    summary = summarize(["The lifeboat crew was out all night.", CLAIM, CLAIM], keep=[1], words=12)
    (record,) = summary.to_dict()["sentences"]
    assert (record["support"], record["support_among"]) == (2, 3)
    assert record["supported_by"] == ["document 2", "document 3"]
    assert [sentence.support for sentence in summary.all_sentences] == [None, 2, None]
