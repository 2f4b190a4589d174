import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relis_gym import Cluster, RelisError, summarize, synthetic_cluster
from relis_gym.agents import make_agent
from relis_gym.experiments.quality.ablation import flaws
from relis_gym.experiments.quality.genres import best_first, lexrank
from relis_gym.mdp.eligibility import Mask
from relis_gym.reward_models import RougeMetric, make_reward
from relis_gym.support import extras
from relis_gym.text.document import Document, Passage
from tests.helpers import FLOOD, STORY, run_python

ANY_TEXT = st.text(st.characters(exclude_categories=[]) | st.sampled_from(" .\n\rAa"), max_size=120)


@given(st.lists(ANY_TEXT, max_size=3), st.integers(1, 40), st.booleans())
def test_any_unicode_keeps_the_budget_and_the_spans(texts, words, readable):
    try:
        summary = summarize(texts, words=words, readable=readable)
    except RelisError as error:
        assert "no sentences" in str(error) or "nothing fits" in str(error)  # noqa: PT017
        return
    assert 0 < len(summary.text.split()) <= summary.words <= words
    for sentence in summary.sentences:
        source = summary.cluster.documents[sentence.document].text
        assert sentence.text == " ".join(source[sentence.start : sentence.end].split())


def test_json_offsets_point_into_the_files(relis):
    record = relis("summarize", FLOOD, "--format", "json", "--scores").json()
    assert record["summary"] == " ".join(sentence["text"] for sentence in record["sentences"])
    assert record["words"] == len(record["summary"].split()) <= 100
    assert len(record["all_sentences"]) == len(Cluster.example().sentences)
    for sentence in record["all_sentences"]:
        with open(sentence["source"], encoding="utf-8") as file:  # noqa: PTH123
            assert file.read()[sentence["start"] : sentence["end"]] == sentence["text"]
    assert all(sentence["score"] > 0 for sentence in record["sentences"])


@pytest.mark.parametrize("words", [10, 50, 400, 2000])
def test_budgets_are_used_well(words):
    summary = summarize(synthetic_cluster(600), reward="concepts-v2", words=words)
    assert 0.85 * words <= summary.words <= words
    greedy = make_agent("greedy").predict(summary.task)
    assert summary.utility >= 0.995 * summary.task.reward(greedy)


def test_a_budget_of_sentences(relis):
    assert (
        len(relis("summarize", FLOOD, "--sentences", 3, "--format", "json").json()["sentences"])
        == 3
    )


@pytest.mark.parametrize("readable", [True, False])
@pytest.mark.parametrize("agent", ["td", "lead", "exact", "replay-td"])
def test_no_sentence_stands_twice(agent, readable):
    summary = summarize([" ".join(STORY)] * 3, agent=agent, readable=readable)
    assert all(a.text != b.text for a, b in combinations(summary.sentences, 2))


def test_a_retold_fact_stands_once():
    retold = "On Friday the harbour café reopened, following a complete refit."
    texts = [s.text for s in summarize([" ".join(STORY), retold]).sentences]
    assert (retold in texts) != (STORY[0] in texts)


@pytest.mark.parametrize(
    "text", ["It is so.", "Мельница закрылась.", "磨坊关门了。", "no end", "12 34"]
)
def test_when_nothing_stands_alone_everything_is_eligible(text):
    assert summarize(text).text == text


def test_the_lead_opens_and_documents_keep_their_order(example):
    summary = summarize([document.text for document in example.documents[::-1]])
    assert summary.cluster.positions[summary.indices[0]] == 1
    for a, b in combinations(summary.sentences, 2):
        assert a.document != b.document or a.start < b.start


def test_the_default_is_above_lexrank_on_duc_2004(duc2004):
    metric, clusters = RougeMetric(wordnet=True), duc2004[:25]
    ours = [metric.recall(summarize(c).text, c.references, 1) for c in clusters]
    theirs = [metric.recall(best_first(c, lexrank(c), 100), c.references, 1) for c in clusters]
    assert np.mean(ours) > np.mean(theirs)


def test_concepts_on_duc_2004(duc2004):
    texts = ([document.text for document in cluster.documents] for cluster in duc2004)
    summaries = [summarize(own, reward="concepts-v2") for own in texts]
    metric, pairs = RougeMetric(wordnet=True), list(zip(summaries, duc2004, strict=True))
    for n, least in ((1, 0.41), (2, 0.105)):
        assert np.mean([metric.recall(s.text, c.references, n) for s, c in pairs]) >= least
    counted = ("Fragment", "Open quotation", "Dangling first word")
    assert not any(flaws(summary)[flaw] for summary in summaries for flaw in counted)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "no such file or folder: nowhere"),
        (["."], "it is empty"),
        ([], "give files"),
        ([FLOOD, "--words", 3], "nothing fits in 3 words: the shortest sentence has 5"),
        ([FLOOD, "--words", 0], "at least 1"),
        ([FLOOD, "--words", 10**9], "limit of 10,000 words"),
        ([FLOOD, "--words", 100, "--sentences", 2], "not allowed with"),
        ([FLOOD, "--reward", "nope"], "unknown reward"),
        ([FLOOD, "--reward", "rouge"], "needs reference"),
        ([FLOOD, "--agent", "nope"], "unknown agent"),
        ([FLOOD, "--language", "nope"], "unknown language"),
    ],
)
def test_mistakes_get_one_line(relis, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = relis("summarize", *arguments)
    assert result.failed_with(cause)
    assert len(result.err.splitlines()) == 1


def test_a_missing_extra_says_what_to_install(relis, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert relis("summarize", FLOOD, "--agent", "ppo").failed_with('pip install ".[sb3]"')


@pytest.mark.parametrize("style", ["text", "json", "html"])
def test_control_characters_never_reach_the_terminal(relis, tmp_path, style):
    text = "The mill \x1b[2Jclosed \x9b31m on \u202eMonday\x07."
    (tmp_path / "a\x1b[0m.txt").write_text(text, "utf-8")
    (tmp_path / "b\x1b[0m.pdf").write_text("broken")
    result = relis("summarize", tmp_path, "--format", style)
    assert "closed" in result.out
    assert not set(result.out + result.err) & set("\x1b\x9b\u202e\x07")
    assert style != "json" or json.loads(result.out)["summary"] == text


def test_summarising_imports_nothing_heavy():
    code = """
import sys
from relis_gym.cli import main
main(["summarize", "--example"])
heavy = {"torch", "sklearn", "nltk", "scipy.stats", "scipy.optimize", "lxml", "flask"}
print(heavy & set(sys.modules))
"""
    assert run_python(code).endswith("set()")


def test_notes_without_whole_sentences_get_a_hint(relis, tmp_path):
    notes = [f"table {number} wobbles" for number in range(12)]
    (tmp_path / "notes.txt").write_text("\n\n".join([STORY[0], *notes]), "utf-8")
    by_rules = relis("summarize", tmp_path, "--reward", "concepts-v2")
    assert "only 1 of 13 sentences stand alone" in by_rules.err
    assert "stand alone" not in relis("summarize", tmp_path).err


def test_a_sentence_shows_its_heading_speaker_time_and_date():
    first, second = "The board met to discuss the harbour dues.", "We shall raise them in May."
    passages = Passage(0, "Dues"), Passage(len(first) + 2, "Dues", speaker="Chair", time="00:01:05")
    document = Document(f"{first}\n\n{second}", "minutes", date="2031-03-04", passages=passages)
    summary = summarize(Cluster.from_documents([document]), readable=False)
    opening, reply = (sentence.to_dict() for sentence in summary.all_sentences)
    assert (opening["heading"], opening["date"]) == ("Dues", "2031-03-04")
    assert "speaker" not in opening
    assert (reply["speaker"], reply["time"]) == ("Chair", "00:01:05")


def own_reward(cluster, **attributes):
    reward = make_reward("icsi").bind(cluster, 100)
    vars(reward).update(attributes)
    return reward


@pytest.mark.parametrize("agent", ["td", "lead", "random"])
def test_a_reward_steers_a_summary_by_its_mask_conflicts_and_priorities(example, agent):
    n = len(example.sentences)
    nothing = np.zeros(n, bool)
    mask = Mask(np.isin(np.arange(n), [0, 1, 2]), nothing)
    reward = own_reward(example, mask=mask, conflicts=np.array([[0, 1]]))
    chosen = set(summarize(example, reward=reward, agent=agent).indices)
    assert chosen in ({0, 2}, {1, 2})

    reward.priority = (np.arange(n) == n - 1).astype(int)
    assert summarize(example, reward=reward, agent=agent, words=200).indices[0] == n - 1

    refusal = summarize(
        example, reward=own_reward(example, mask=Mask(nothing, nothing)), agent=agent
    )
    assert (refusal.indices, refusal.answered) == ((), False)
