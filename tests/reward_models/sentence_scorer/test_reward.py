"""The default for a plain summary, with the real model, on fictional inputs."""

import gymnasium as gym
import numpy as np
import pytest

from relis_gym import Cluster, RelisError, summarize, synthetic_cluster
from relis_gym.agents import make_agent
from relis_gym.meaning.transformers import TokenEncoder
from relis_gym.reward_models import WeightedSum, make_reward
from relis_gym.reward_models.sentence_scorer.scorer import WINDOW
from relis_gym.sampling import random_summaries
from relis_gym.support.arrays import pad, unpad
from relis_gym.task import Task
from relis_gym.text.document import Document
from relis_gym.tuning import Tuner
from tests.helpers import ENV_ID, best_utility

JUDGED = "reader-judged-v1"


def index_of(cluster, words):
    return next(i for i, sentence in enumerate(cluster.sentences) if words in sentence.text)


def test_a_summary_has_the_main_point_and_stops_before_the_filler(outage):
    summary = summarize(outage, words=130)
    assert "expired certificate" in summary.sentences[0].text
    filler = ["Hello everyone", "unfortunate", "See the chart", "the other one", "good week"]
    assert [words for words in filler if words in summary.text] == []
    assert summary.words + 4 <= 130  # so one of those would have fitted


@pytest.mark.parametrize("reward", ["default", JUDGED])
def test_longer_budgets_give_longer_summaries(example, reward):
    budgets = 10, 40, 100, 2000
    lengths = [summarize(example, reward=reward, words=words).words for words in budgets]
    assert all(0 < length <= words for length, words in zip(lengths, budgets, strict=True))
    assert lengths == sorted(set(lengths))


def test_each_subject_of_a_folder_is_told(example, meeting, outage):
    documents = [*example.documents[:3], *meeting.documents, *outage.documents]
    summary = summarize(Cluster.from_documents(documents))
    assert {max(sentence.document, 2) for sentence in summary.sentences} == {2, 3, 4}


def test_a_long_input_is_read_in_a_bounded_part(monkeypatch):
    read, states = [], TokenEncoder.states

    def counted(self, windows):
        read[-1] += sum(map(len, windows))
        assert max(map(len, windows)) <= WINDOW
        return states(self, windows)

    monkeypatch.setattr(TokenEncoder, "states", counted)
    for size in (400, 4000):
        read.append(0)
        assert summarize(synthetic_cluster(size)).sentences
    assert 0 < read[1] < 1.5 * read[0]


def test_changes_to_a_known_version_come_first_even_deep_in_a_long_text(example):
    old = " ".join(document.text for document in example.documents)
    old += " " + synthetic_cluster(300).text(range(300))
    before, after = (f"The spare key is kept under the {what} pot." for what in ("blue", "green"))
    summary = summarize([f"{old} {after}"], known=[f"{old} {before}"], language="en")
    assert [(s.text, s.replaces.text) for s in summary.sentences] == [(after, before)]


def test_exact_and_td_reach_the_optimum_of_brute_force(outage):
    task = Task.create(outage, words=45, readable=True)
    best = best_utility(task)
    exact = make_agent("exact").fit(task)
    assert exact.bound == pytest.approx(best)
    assert task.reward(make_agent("td").fit(task).predict(task)) == pytest.approx(best)


@pytest.mark.parametrize("reward", ["default", JUDGED])
def test_keep_drop_sums_and_environments_use_it(outage, reward):
    plain, greeting = summarize(outage, reward=reward), index_of(outage, "Hello")
    steered = summarize(outage, reward=reward, keep=[greeting], drop=plain.indices[:1])
    assert greeting in steered.indices
    assert plain.indices[0] not in steered.indices
    doubled = WeightedSum([(2, reward)])
    assert doubled(plain.indices, outage) == pytest.approx(2 * plain.utility)
    env = gym.make(ENV_ID, cluster=outage, reward=reward)
    env.reset(seed=0)
    *_, last = (env.step(action) for action in [*(i + 1 for i in plain.indices), 0])
    assert last[1] == pytest.approx(plain.utility)


def test_tune_and_exact_work_on_the_table_of_the_judged_reward(example):
    tuner = Tuner(example, reward=JUDGED)
    _, preferred = tuner.question()
    tuner.answer("b")
    table = make_reward(JUDGED).bind(example, 100).coverage
    assert tuner.reward()(preferred.indices, example) != table(preferred.indices)
    exact = summarize(example, reward=JUDGED, agent="exact")
    assert exact.agent.bound >= summarize(example, reward=JUDGED).utility
    assert table(exact.indices) == pytest.approx(summarize(example, agent="exact").utility)


def test_the_judge_sees_that_a_sentence_needs_the_one_before(outage):
    reward = make_reward(JUDGED).bind(outage, 100)
    pronoun, other = index_of(outage, "It went to"), index_of(outage, "No customer data")
    after_its_noun, before_it, elsewhere = reward.faults(
        pad([[pronoun - 1, pronoun], [pronoun, pronoun - 1], [other, pronoun]])
    )
    assert after_its_noun[1] < min(before_it[0], elsewhere[1])
    assert before_it[1] == 1


def test_the_judge_scores_a_batch_as_it_does_each_draft_within_its_stated_excess(example):
    task = Task.create(example, JUDGED)
    drafts = random_summaries(task.rules, 900, np.random.default_rng(0))
    utilities = task.reward.utilities(drafts)
    assert utilities[:30] == pytest.approx([task.reward(unpad(d)) for d in drafts[:30]], abs=1e-6)
    beyond_guide = utilities - task.reward.coverage.utilities(drafts)
    assert 0 < beyond_guide.max() <= task.reward.excess(task.rules.most_sentences)
    assert task.reward([]) == 0


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("Die Brücke in Talheim wird im Mai für drei Wochen gesperrt. Der Bus fährt weiter.", {}),
        ("The bridge at Talheim closes for three weeks in May. The bus runs.", {"query": "bus"}),
        ("The bridge at Talheim closes for three weeks in May.", {"encoder": "words"}),
    ],
)
def test_what_the_scorer_does_not_read_goes_to_concepts(text, asked):
    ours, base = (summarize([text], reward=name, **asked) for name in ("reader-v2", "concepts-v2"))
    assert (ours.indices, ours.utility) == (base.indices, base.utility)


@pytest.mark.parametrize("text", ["It is.", "x" * 5000, "\ud800 a b.", "One line.\n\nOne line."])
def test_any_text_has_a_summary(text):
    cluster = Cluster.from_documents([Document(text, "a"), Document("", "b")], language="en")
    assert summarize(cluster).sentences


def test_a_saved_copy_scores_the_same_and_a_damaged_one_is_refused(outage, tmp_path):
    model, path = make_reward(JUDGED), tmp_path / "model.npz"
    model.save(path)
    assert make_reward(path)([1, 5], outage) == model([1, 5], outage)
    with np.load(path) as arrays:
        np.savez(tmp_path / "cut.npz", **{**arrays, "networks:own.bias": np.zeros(3)})
    with pytest.raises(RelisError, match="damaged"):
        make_reward(tmp_path / "cut.npz")


@pytest.mark.parametrize(("name", "value"), [("reader-v2", 1.227), (JUDGED, 1.224)])
def test_its_name_keeps_its_values(example, name, value):
    """Processors round the 8-bit encoder a little differently."""
    assert make_reward(name)([0, 11, 22, 43], example) == pytest.approx(value, rel=0.03)


def test_the_retired_name_gives_its_upgrade_step():
    with pytest.raises(RelisError, match="retired: use reader-v2"):
        make_reward("reader-v1")


def shops(tmp_path, name, north, south):
    text = (
        f"# North shop\n\nThe shop opens at {north}.\n\n# South shop\n\nThe shop opens at {south}."
    )
    (tmp_path / name).write_text(text)
    return Cluster.from_paths(tmp_path / name, language="en")


@pytest.mark.parametrize(
    ("north", "south", "changed"),
    [("ten", "ten", (0,)), ("nine", "nine", (1,)), ("ten", "nine", (0, 1)), ("nine", "ten", ())],
)
def test_known_words_under_another_heading_are_news(tmp_path, north, south, changed):
    known = shops(tmp_path, "old.md", "nine", "ten")
    assert summarize(shops(tmp_path, "new.md", north, south), known=known).indices == changed


def test_known_sentences_never_stand_in_for_changes(outage):
    old = outage.text(range(len(outage.sentences)))
    new = old.replace("three hours", "five hours").replace("thirty days", "sixty days")
    changes = summarize(new, known=[old]).indices
    assert len(changes) == 2
    assert summarize(new, known=[old], readable=False).indices == changes
    assert summarize(new, known=[old], words=15).note == "Changes that this summary leaves out: 1."
    for asked, note in [({"words": 8}, "does not fit"), ({"drop": changes}, "Nothing else")]:
        summary = summarize(new, known=[old], **asked)
        assert not summary.sentences
        assert note in summary.note


def test_of_two_dated_versions_of_a_fact_the_later_is_told(outage):
    old = outage.text(range(len(outage.sentences)))
    versions = {"2031-04-01": old.replace("4,000", "6,500"), "2031-03-01": old}
    dated = [Document(text, day, date=day) for day, text in versions.items()]
    text = summarize(Cluster.from_documents(dated), words=200).text
    assert "6,500" in text
    assert "4,000" not in text


def test_what_is_left_of_a_long_input_is_read_in_place_of_what_is_dropped(outage):
    filler = synthetic_cluster(500)
    texts = [filler.text(range(500)), outage.text(range(len(outage.sentences)))]
    cluster = Cluster.from_texts(" ".join(texts), language="en")
    assert not Task.create(cluster, readable=True).rules.eligible[500:].all()
    assert Task.create(cluster, readable=True, drop=range(500)).rules.eligible[500:].all()
