"""Same facts, changed facts and parallel facts. The texts are fictional."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relis_gym import Cluster, Document, summarize
from relis_gym.data.layout import timeline
from relis_gym.reward_models.pairs import training
from relis_gym.reward_models.pairs.comparison import chances, corrections, neighbours, repeats
from relis_gym.reward_models.pairs.examples import made_examples
from relis_gym.reward_models.pairs.features import differences

PARALLEL = [
    ("The night tram carried 4,200 riders.", "The airport tram carried 1,900 riders."),
    ("Rainfall in 2021 came to 640 millimetres.", "Rainfall in 2022 came to 710 millimetres."),
    ("Mira will order the paint by Friday.", "Tomas will order the ladders by Monday."),
    ("The Tessel depot closes on Sundays.", "The Marnock depot closes on Sundays."),
]
CHANGED = [
    ("The audit will start on 4 March.", "The audit will now start on 18 March."),
    ("The new roof will cost 40,000 euros.", "The new roof will in fact cost 46,000 euros."),
    ("The ferry will run during the festival.", "The ferry will not run during the festival."),
]


def dated(*texts, **fields):
    return Cluster.from_documents(
        [Document(text, "note", date=f"2031-03-0{n}", **fields) for n, text in enumerate(texts, 1)]
    )


def talk(*turns):
    lines = [f"Ines: {turn}\nBo: Thank you for that." for turn in turns]
    return Cluster.from_texts("\n".join(["Bo: Let us begin.", *lines]))


def found(relation, cluster):
    """As texts, without pairs of copies."""
    pairs = relation(cluster, np.unique(cluster.first_copy))
    return [tuple(cluster.text([index]).removeprefix("Ines: ") for index in p) for p in pairs]


@pytest.mark.parametrize("setting", [dated, talk, lambda *texts: dated(" ".join(texts))])
@pytest.mark.parametrize("pair", PARALLEL)
def test_parallel_facts_are_neither_repeats_nor_corrections(setting, pair):
    assert found(repeats, setting(*pair)) == found(corrections, setting(*pair)) == []


@pytest.mark.parametrize(("second", "is_one_fact"), [("Tessel", True), ("Marnock", False)])
def test_a_title_tells_what_a_figure_is_of(second, is_one_fact):
    shipped = "# {} depot\n\nThe depot shipped {} crates in the quarter. Two vans broke down."
    cluster = dated(shipped.format("Tessel", 300), shipped.format(second, 320))
    for relation in (repeats, corrections):
        assert any("300" in old for old, _ in found(relation, cluster)) == is_one_fact


def test_a_retelling_is_a_repeat_and_no_correction():
    pair = (
        "The council approved a new footbridge over the Arle.",
        "A new footbridge across the Arle was approved by the council.",
    )
    assert (found(repeats, dated(*pair)), found(corrections, dated(*pair))) == ([pair], [])


@pytest.mark.parametrize("pair", CHANGED)
def test_only_what_is_known_to_be_later_corrects(pair):
    assert found(corrections, dated(*pair)) == [pair]
    numbered = Cluster.from_documents([Document(t, f"part-{n}.txt") for n, t in enumerate(pair)])
    assert np.isnan(timeline(numbered).moment).all()
    assert (found(repeats, numbered), found(corrections, numbered)) == ([pair], [])
    assert found(corrections, dated(*pair, row=2)) == []


def test_a_speaker_corrects_herself_and_may_go_back():
    old, new = "The new roof will cost 40,000 euros.", "The new roof will cost 46,000 euros."
    assert found(corrections, talk(old, new)) == [(old, new)]
    assert found(corrections, talk(old, new, old)) == [(new, old)]
    assert found(corrections, dated(old, new, old)) == [(new, old)]
    assert found(corrections, talk(old, new.replace(".", "?"))) == []


def test_parallel_answers_are_both_given():
    texts = [
        "The Tessel depot shipped 300 crates of apples in the autumn.",
        "The Marnock depot shipped 520 crates of apples in the autumn.",
    ]
    answer = summarize(texts, query="How many crates did the depots ship?", encoder="words")
    assert sorted(sentence.text for sentence in answer.sentences) == sorted(texts)


def test_the_order_of_a_pair_hardly_matters(example):
    pairs = repeats(example, np.arange(len(example.sentences)))
    assert len(pairs)
    assert chances(example, pairs) == pytest.approx(chances(example, pairs[:, ::-1]), abs=0.2)


def test_no_sentences_have_no_pairs():
    for relation in (repeats, corrections):
        assert relation(dated(*CHANGED[0]), np.zeros(0, int)).shape == (0, 2)


def common_length(a, b):
    if not (a and b):
        return 0
    if a[0] == b[0]:
        return 1 + common_length(a[1:], b[1:])
    return max(common_length(a[1:], b), common_length(a, b[1:]))


WORDS = st.lists(st.sampled_from(["oak", "elm", "the", "7", "not"]), min_size=1, max_size=7)


@given(WORDS, WORDS)
def test_the_alignment_agrees_with_brute_force(a, b):
    cluster = Cluster.from_sentences([[" ".join(a), " ".join(b)]], language="en")
    counts = differences(cluster, np.array([0]), np.array([1]))
    total, lacking, unaligned, _ = (count[0].sum(axis=1) for count in counts)
    assert (total - unaligned).tolist() == [common_length(a, b)] * 2
    assert lacking.tolist() == [sum(w not in b for w in a), sum(w not in a for w in b)]


def test_a_neighbour_is_found_among_many_like_sentences():
    texts = [f"Crate {n} left the depot in good order." for n in range(30_000)]
    cluster = Cluster.from_sentences([texts, texts], language="en")
    own = np.arange(len(texts))
    pairs = neighbours(cluster, own, cluster.document_of == 1, 1)
    assert (pairs == np.column_stack([own, own + len(texts)])).all()


def test_training_carries_over_to_other_edits(example):
    network = training.fit_comparison({example: [1, 5, 9]}, made=1500)
    rows, relations, _ = training.described(made_examples([example], 200, seed=1))
    assert (network.chances(network.hidden(rows)).argmax(axis=1) == relations).mean() > 0.6
