from dataclasses import replace

import numpy as np
import pytest

from relis_gym import Cluster, Document, summarize, synthetic_cluster
from relis_gym.envs import Task
from relis_gym.reward_models import Coverage
from relis_gym.summarizing.ordering import as_a_text
from relis_gym.support.arrays import Bags, pad
from tests.mdp.chained import with_context

EVENT = "A ferry ran aground off Tolvik on Monday, and its passengers were taken ashore."
SURNAME = "Varga blamed fog for what happened to that ferry's steering near Tolvik."
FULL_NAME = "Captain Ilse Varga has sailed ferries from Tolvik for twenty years."
PLAIN = "Fog often closes Tolvik to ferries during autumn and early winter."
PADDING = "Gulls and terns nest on cliffs along both shores of a long and narrow sound. " * 9
ARTICLES = (
    f"Ilse Varga was back at work in Tolvik by Wednesday. {SURNAME} {PLAIN}",
    f"Tolvik has long depended on ferries for food and fuel. {FULL_NAME}",
    EVENT,
)


def task_of(texts=ARTICLES, padding=PADDING, dates=(None,) * 3, worth=(), source="test"):
    """Each sentence is worth 1 unless `worth` says otherwise, and the event is worth 2."""
    documents = [
        Document(f"{text} {padding}", source, date=date)
        for text, date in zip(texts, dates, strict=False)
    ]
    cluster = Cluster.from_documents(documents, language="en")
    values = np.array([{EVENT: 2.0, **dict(worth)}.get(s.text, 1.0) for s in cluster.sentences])
    each = np.arange(len(values))
    reward = Coverage(Bags.of(each, each, len(each)), np.ones_like(each), values)
    return Task.create(cluster, reward, readable=True)


def arranged(task, texts, *others):
    index = {sentence.text: number for number, sentence in enumerate(task.cluster.sentences)}
    summary, *rest = ([index[text] for text in listed] for listed in (texts, *others))
    drafts = pad([summary, *rest])
    found = as_a_text(task, summary, (drafts, task.reward.score(drafts)))
    return [task.cluster.sentences[number].text for number in found]


def test_the_event_comes_first_and_a_name_before_its_surname():
    assert arranged(task_of(), [SURNAME, FULL_NAME, EVENT]) == [EVENT, FULL_NAME, SURNAME]


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (("2031-03-02", "2031-03-03", "2031-03-01"), [EVENT, PLAIN, FULL_NAME]),
        (("2031-03-03", "2031-03-02", "2031-03-01"), [EVENT, FULL_NAME, PLAIN]),
    ],
)
def test_the_rest_follows_the_dates(dates, expected):
    assert arranged(task_of(dates=dates), [PLAIN, FULL_NAME, EVENT]) == expected


@pytest.mark.parametrize(("worth", "chosen"), [(0.97, PLAIN), (0.7, SURNAME)])
def test_only_a_little_reward_is_given_up_to_avoid_a_bare_surname(worth, chosen):
    task = task_of(worth={PLAIN: worth})
    assert arranged(task, [EVENT, SURNAME], [EVENT, PLAIN]) == [EVENT, chosen]


def test_one_document_and_short_notes_are_left_alone():
    summary = [SURNAME, FULL_NAME, EVENT]
    assert arranged(task_of([" ".join(ARTICLES)]), summary, [PLAIN, EVENT]) == summary
    assert arranged(task_of(padding=""), summary) == summary


def test_messages_are_read_by_date():
    task = task_of(dates=("2031-03-02", "2031-03-01", "2031-03-03"), source="list.mbox")
    assert arranged(task, [EVENT, SURNAME, FULL_NAME]) == [FULL_NAME, SURNAME, EVENT]


def test_messages_of_one_day_are_read_as_they_came():
    task = task_of(dates=("2031-03-02",) * 3, source="list.mbox")
    assert arranged(task, [EVENT, FULL_NAME, SURNAME]) == [SURNAME, FULL_NAME, EVENT]


@pytest.mark.parametrize(("seed", "words"), [(0, 60), (1, 100), (2, 100), (3, 200), (4, 700)])
def test_the_default_obeys_every_rule_and_keeps_each_document_in_order(seed, words):
    rng, cluster = np.random.default_rng(seed), synthetic_cluster(120, seed=seed)
    dated = [replace(d, date=f"2031-03-0{rng.integers(1, 9)}") for d in cluster.documents]
    cluster = replace(cluster, documents=tuple(dated))
    with_context(cluster, np.flatnonzero((rng.random(120) < 0.3) & (cluster.positions > 1)))
    keep, drop = rng.choice(np.flatnonzero(cluster.positions == 1), 2, replace=False).tolist()
    asked = {"words": words, "keep": [keep], "drop": [drop]}
    summary, best = (summarize(cluster, arrange=on, **asked) for on in (True, False))
    summary.task.rules._replace(ordered=True).check(summary.indices)
    for document in range(len(dated)):
        own = [index for index in summary.indices if cluster.document_of[index] == document]
        assert own == sorted(own)
    assert summary.utility == summary.task.reward(summary.indices)
    assert 0.95 * best.utility <= summary.utility <= best.utility


def test_it_is_for_the_readable_default_alone(example):
    days = range(len(example.documents), 0, -1)
    dated = [
        replace(d, date=f"2031-03-0{n}", source="list.mbox")
        for d, n in zip(example.documents, days, strict=True)
    ]
    cluster = replace(example, documents=tuple(dated))

    def changes(**options):
        on, off = (summarize(cluster, arrange=arrange, **options) for arrange in (True, False))
        return on.indices != off.indices

    assert changes()
    assert not changes(reward="concepts-v1")
    assert not changes(reward="icsi")
    assert not changes(readable=False)
