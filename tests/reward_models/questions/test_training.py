"""The examples of answers-v2, and that learning from them works."""

import numpy as np
import pytest

from relis_gym import Cluster
from relis_gym.reward_models.questions import examples, networks
from relis_gym.reward_models.questions.examples import ANSWERED, TOPIC, Example, Wording
from relis_gym.reward_models.questions.networks import AnswerWeights, shipped_weights


@pytest.fixture(scope="module")
def fictional():
    return list(examples.fictional())


def test_an_input_is_held_out_whole(fictional):
    held = {each.cluster.id for each in fictional if each.is_held_out}
    assert held
    assert held.isdisjoint(each.cluster.id for each in fictional if not each.is_held_out)


@pytest.mark.parametrize("seed", range(5))
def test_a_changed_code_or_year_stands_nowhere_in_the_documents(seed):
    texts = ["Valve K27 is blue.", "Valve K72 is red.", "The dues were six crowns in 2016."]
    cluster = Cluster.from_sentences([texts])
    asked = [
        Example("everyday", cluster, "What colour is K27?", ANSWERED, frozenset({0})),
        Example("everyday", cluster, "How much were the dues?", ANSWERED, frozenset({2})),
    ]
    made = list(examples.with_changed_tokens(asked, np.random.default_rng(seed)))
    assert [each.query for each in made if each.answers] == ["How much were the dues in 2016?"]
    without = " ".join(each.query for each in made if not each.answers)
    assert "dues in 201" in without
    assert not any(token in without for token in ("K27", "K72", "2016"))


def test_saved_weights_are_the_same_again(tmp_path):
    shipped = shipped_weights()
    shipped.save(tmp_path / "again.npz")
    again = AnswerWeights.load(tmp_path / "again.npz")
    assert again.reranker.changes.checksum == shipped.reranker.changes.checksum
    assert all(np.array_equal(again.networks[n], shipped.networks[n]) for n in shipped.networks)


def test_fitted_networks_find_answers_in_other_inputs(fictional):
    pytest.importorskip("torch")
    from relis_gym.reward_models.questions import training

    other = fictional[-1].cluster
    strays = [each._replace(cluster=other, kind="other topic") for each in fictional[:160]]
    given = fictional[:400] + [
        s for s, own in zip(strays, fictional, strict=False) if own.kind == TOPIC
    ]
    wording = training.fit_wording([*map(Wording.of, given), Wording("Sum it up", "whole")])
    weights = training.fit_level(
        [training.searched(each, None, "words") for each in given], wording
    )
    tested = [training.searched(each, None, "words") for each in fictional[400:600] if each.answers]
    right = [
        each.answering[networks.chances(weights, each.found).shares.argmax()] for each in tested
    ]
    assert np.mean(right) > 3 * np.mean([each.answering.mean() for each in tested])


def test_fine_tuning_teaches_the_reranker_that_runs(models):
    """The rounded weights on ONNX Runtime prefer what PyTorch was taught, against all sense."""
    pytest.importorskip("transformers")
    from relis_gym.reward_models.questions import fine_tuning, training
    from relis_gym.reward_models.questions.reranker import TunedReranker

    cluster = Cluster.from_sentences([["The toll is six crowns.", "Geese fly south."]])
    taught = Example("everyday", cluster, "How much is the toll?", ANSWERED, frozenset({1}))
    tuned = TunedReranker(*fine_tuning.fine_tune([taught] * 160))
    for reranker, best in ((shipped_weights().reranker, 0), (tuned, 1)):
        assert training.searched(taught, reranker, "english").found.logits.argmax() == best
