import numpy as np
import pytest

pytest.importorskip("sentence_transformers")

import torch

from relis_gym import Cluster, RelisError, read_corpus, summarize
from relis_gym.agents import load_agent, make_agent
from relis_gym.agents.papers import srsum
from relis_gym.agents.papers.rankers import (
    BigramEncoder,
    Sentences,
    best_new_sentences,
    max_over_time,
    rewards_per_word,
)
from relis_gym.agents.papers.tcsum import Texts, ranking_loss, read_categories
from relis_gym.envs import Task
from relis_gym.metrics.statistics import spearman
from relis_gym.reward_models.relis.vectors import word_vectors
from relis_gym.support.pytorch import repeatable, restore, tensor
from tests.helpers import STORY, write_rows

RANKERS = ["priorsum", "tcsum", "tcsum-minus", "srsum"]


@pytest.fixture(scope="module")
def cluster(corpus):
    return read_corpus(corpus)[0]


@pytest.fixture(autouse=True)
def _seeded():
    with repeatable(0):
        yield


def test_the_encoder_is_a_convolution_with_a_maximum_over_time(cluster, vectors):
    encoder, sentences = BigramEncoder(vectors), Sentences.of(cluster.ngrams, vectors)
    ngrams = cluster.ngrams
    words = [ngrams.spellings[stem] for stem in ngrams.token_stem[ngrams.token_sentence == 4]]
    rows = tensor(np.pad(word_vectors(vectors)(words), ((0, 1), (0, 0))))
    kernel = torch.stack([encoder.first.weight, encoder.second.weight], dim=2)
    expected = torch.conv1d(rows.T, kernel, encoder.first.bias).tanh().amax(dim=1)
    torch.testing.assert_close(encoder(sentences)[4], expected)
    torch.testing.assert_close(
        encoder(sentences), max_over_time(encoder.bigrams(sentences), sentences)
    )


def test_neighbours_are_pooled_by_their_likeness_to_the_sentence():
    own, bigrams, lengths = torch.randn(12, 5), torch.randn(12, 7, 5), torch.randint(1, 8, (12,))
    pooled = srsum.attended_neighbours(own, bigrams, torch.arange(7) < lengths[:, None])
    for place, neighbour in enumerate([1, 2, 3, 4, 9, 8, 7, 6]):
        items = bigrams[neighbour, : lengths[neighbour]]
        expected = torch.cosine_similarity(own[5][None], items).softmax(dim=0) @ items
        torch.testing.assert_close(pooled[5, place], expected)


def test_context_stays_within_a_document_and_the_query_counts(cluster, vectors):
    texts = [document.text for document in cluster.documents]
    network = srsum.RelationNetwork(vectors)
    torch.nn.init.eye_(network.title)
    torch.nn.init.eye_(network.query)

    def relations(documents, query=None):
        asked = Cluster.from_texts(documents, language="en").asked(query=query)
        return network.relations(srsum.Inputs.of(asked, vectors))[1]

    alone = relations(texts[1:2])
    torch.testing.assert_close(relations(texts)[10:20], alone)
    assert alone[0, 0] == alone[-1, 1] == 0
    assert alone[1:-1, :3].all()
    assert not alone[:, 3].any()
    assert relations(texts[1:2], cluster.sentences[0].text)[:, 3].all()


def test_the_hinge_compares_the_best_tenth_with_the_worst():
    scores, rewards = torch.zeros(20), np.arange(20.0)
    scores[[0, 10, 18, 19]] = tensor([0.5, 9, 0.25, 2])
    assert ranking_loss(scores, rewards) == pytest.approx((1.25 + 0.75 + 0 + 0) / 4)
    assert ranking_loss(scores, np.ones(20)) == 0


def test_selection_passes_over_what_is_said_already_or_does_not_fit():
    cluster = Cluster.from_sentences([[STORY[0], STORY[0].replace("Friday", "Monday"), *STORY[1:]]])
    scores = np.array([4.0, 3, 2, 1])
    assert best_new_sentences(Task.create(cluster, "js"), scores) == [0, 2, 3]
    assert best_new_sentences(Task.create(cluster, "js", words=24), scores) == [0, 3]
    assert best_new_sentences(Task.create(cluster, "js", keep=[1], drop=[2]), scores) == [1, 3]


@pytest.mark.parametrize("name", RANKERS)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_ranker_learns_the_reward_that_it_is_given(name, sign, cluster, vectors, tmp_path):
    rouge = Task.create(cluster, "rouge")
    task = Task.create(cluster, lambda summary, _: sign * rouge.reward(summary))
    make_agent(name, vectors=vectors, epochs=30).fit(task).save(tmp_path / "agent")
    scores = load_agent(tmp_path / "agent").sentence_scores(cluster)
    assert sign * spearman(scores, rewards_per_word(rouge)) > 0.3


def test_tcsum_learns_the_categories_and_then_freezes_its_encoder(cluster, vectors, categories):
    task = Task.create(cluster, "rouge")
    settings = {"vectors": vectors, "categories": categories, "classifier_epochs": 30}
    short, long = (make_agent("tcsum", epochs=n, **settings).fit(task) for n in (1, 3))
    changed = {name for name in long.policy if (long.policy[name] != short.policy[name]).any()}
    assert changed == {"transforms"}
    network, (texts, labels) = long._network(), read_categories(categories)
    restore(network, long.policy)
    together = Cluster.from_texts(texts, language="en")
    logits = network.classify(Texts.of(together, long._sentences(together)))
    assert logits.argmax(dim=1).tolist() == list(labels)


def test_tcsum_tunes_its_encoder_on_request_but_not_its_classifier(cluster, vectors, categories):
    task = Task.create(cluster, "rouge")
    settings = {"vectors": vectors, "categories": categories}
    frozen = make_agent("tcsum", **settings).fit(task).policy
    tuned = make_agent("tcsum", tune_encoder=True, **settings).fit(task).policy
    changed = {name.split(".")[0] for name in tuned if (tuned[name] != frozen[name]).any()}
    assert changed == {"encoder", "transforms"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"category": "a", "text": "One."}, {"text": "Two."}], "line 2"),
        ([{"category": "a", "text": " "}], "line 1"),
        ([{"category": "a", "text": "One."}] * 2, "two categories"),
    ],
)
def test_faulty_categories_are_named(tmp_path, rows, cause):
    with pytest.raises(RelisError, match=cause):
        read_categories(write_rows(tmp_path / "categories.jsonl", rows))


@pytest.mark.parametrize("name", RANKERS)
def test_a_ranker_summarises_even_one_sentence(name, vectors, caplog):
    agent = make_agent(name, vectors=vectors)
    assert summarize(STORY[0], reward="js", agent=agent).text == STORY[0]
    assert all(np.isfinite(weights).all() for weights in agent.policy.values())
    assert ("no categories" in caplog.text) == (name == "tcsum")
