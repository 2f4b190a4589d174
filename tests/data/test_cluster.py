import pytest

from relis_gym import Cluster, RelisError, summarize


def test_from_sentences_keeps_the_given_split():
    given = [["Mills shut. Bread rose.", "no stop", "***"], [], ["Dr.", "Lee  came\nlate."]]
    cluster = Cluster.from_sentences(given, ["Mills shut."], id="mine")
    texts = ["Mills shut. Bread rose.", "no stop", "***", "Dr.", "Lee came late."]
    assert [sentence.text for sentence in cluster.sentences] == texts
    assert [cluster.documents[s.document].text[s.start : s.end] for s in cluster.sentences] == texts
    assert cluster.document_of.tolist() == [0, 0, 0, 2, 2]
    assert (cluster.id, cluster.references) == ("mine", ("Mills shut.",))
    assert summarize(cluster, reward="rouge", words=4).indices == (0,)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["One.", "Two."], "a list of sentences per document"),
        ("One.", "a list of sentences per document"),
        (None, "a list of sentences per document"),
        ([["One.", " "]], "sentence 2 of document 1 is empty"),
        ([["One.", 2]], "must be a string"),
        ([], "no words"),
    ],
)
def test_from_sentences_names_a_mistake(given, cause):
    with pytest.raises(RelisError, match=cause):
        Cluster.from_sentences(given)
