"""The shipped default, asked as readers ask. Every text is fictional."""

from functools import partial

import gymnasium as gym
import pytest

from relis_gym import Cluster, RelisError, read_corpus, summarize
from relis_gym.reward_models import make_reward
from tests.helpers import ENV_ID, FLOOD, read_rows, write_rows

BRIDGE = [
    "The county approved a new road bridge over the Lune on Tuesday. The road bridge will cost "
    "twelve million crowns. Piling for the supports will disturb a colony of nesting herons.",
    "A new road bridge over the Lune, costing twelve million crowns, won approval from the county. "
    "The bridge should open to traffic within two years.",
]
FIRE = [
    "A fire at the Oakham paint factory injured three workers on Monday night. "
    "The fire at the paint factory closed every road into Oakham.",
    "The number hurt in the Oakham paint factory fire rose to eight on Tuesday.",
    "Investigators traced the blaze to a faulty heater in a storeroom. "
    "Hospitals have now treated 45 people, most of them for smoke.",
]
OTHER_LANGUAGES = {
    "fr": (
        "Le conseil a approuvé lundi un nouveau pont sur la rivière. Le nouveau pont sur la "
        "rivière coûtera douze millions au conseil. Les travaux vont déranger une colonie de "
        "hérons dans le marais. Le pont sur la rivière ouvrira dans deux ans.",
        "héron",
        "hérons",
    ),
    "ru": (
        "Совет города в понедельник одобрил новый мост через реку. Новый мост через реку обойдётся "
        "городу в двенадцать миллионов. Работы на берегу потревожат колонию цапель в болоте.",
        "колония",
        "колонию",
    ),
    "zh": (
        "市议会在星期一批准了在河上修建一座新的大桥。这座河上的新大桥将花费市议会一千二百万元。"
        "施工将会严重打扰沼泽里正在筑巢的一群苍鹭。",
        "苍鹭",
        "苍鹭",
    ),
}


def test_a_query_brings_in_what_a_general_summary_leaves_out():
    assert "herons" not in summarize(BRIDGE, words=20).text
    assert "herons" in summarize(BRIDGE, words=20, query="piling").text


def test_a_query_picks_its_topic_and_not_only_its_words(example):
    texts = [document.text for document in example.documents] + BRIDGE + FIRE
    summary = summarize(texts, words=45, query="paint factory")
    assert {s.document for s in summary.sentences} <= {7, 8, 9}
    assert "factory" not in summarize(texts, words=45, reward="concepts-v2").text


@pytest.mark.parametrize(("text", "query", "found"), OTHER_LANGUAGES.values(), ids=OTHER_LANGUAGES)
def test_queries_work_in_other_languages(text, query, found):
    assert found not in summarize(text, words=14).text
    assert found in summarize(text, words=14, query=query).text


@pytest.mark.parametrize("query", ["zeppelins", "Describe the zeppelins", "the of"])
def test_a_query_that_matches_nothing_says_so_and_changes_nothing(relis, query):
    summarise = partial(relis, "summarize", FLOOD, "--reward", "concepts-v2")
    result = summarise("--query", query)
    assert "matches nothing" in result.err
    assert result.out == summarise().out
    assert "matches nothing" not in summarise("--query", "sandbags").err


@pytest.mark.parametrize("documents", [FIRE, FIRE[2:]], ids=["among them", "apart"])
def test_known_documents_give_way_to_what_is_new(documents):
    summary = summarize(documents, words=35, known=FIRE[:2])
    assert "45 people" in summary.text
    assert "three workers" not in summary.text


def test_a_retold_fact_gives_way_to_a_new_one():
    retold = "On Monday night a fire at the Oakham paint factory injured three workers."
    later = [f"{retold} Investigators traced the blaze to a faulty heater in a storeroom.", FIRE[1]]
    assert summarize(later, words=13).text == retold
    assert "heater" in summarize(later, words=13, known=FIRE[:2]).text


def test_when_nothing_is_new_it_says_so(relis):
    assert relis("summarize", FLOOD, "--known", FLOOD).out.startswith("Nothing is new")
    result = relis("summarize", FLOOD, "--known", FLOOD, "--reward", "concepts-v2")
    assert "nothing is new" in result.err
    assert "Marrow Bridge" in result.out
    first = min(FLOOD.iterdir())
    assert "nothing is new" not in relis("summarize", FLOOD, "--known", first).err


def test_a_reward_that_cannot_read_a_query_says_so(relis):
    asked = ["summarize", FLOOD, "--query", "sandbags", "--reward"]
    assert "reads neither a query" in relis(*asked, "concepts-v1").err
    assert "reads neither" not in relis(*asked, "concepts-v2").err


def test_bad_requests_name_their_cause(relis, tmp_path):
    assert relis("summarize", FLOOD, "--query", " ").failed_with("query is empty")
    assert relis("summarize", FLOOD, "--known", tmp_path / "gone").failed_with("gone")
    with pytest.raises(RelisError, match="known document must be a string"):
        summarize(FIRE, known=[3])


def test_rows_environments_and_calls_ask_alike(relis, tmp_path):
    asked = {"query": "heater", "known": FIRE[:1]}
    corpus = write_rows(tmp_path / "c.jsonl", [{"id": 1, "documents": FIRE, "budget": 20, **asked}])
    expected = summarize(FIRE, words=20, **asked)
    relis("batch", corpus, "--out", tmp_path / "out")
    assert read_rows(tmp_path / "out")[0]["summary"] == expected.text
    assert summarize(read_corpus(corpus)[0]).text == expected.text
    env = gym.make(ENV_ID, cluster=Cluster.from_texts(FIRE), reward="default", words=20, **asked)
    assert env.unwrapped.task.reward(expected.indices) == expected.utility


def test_an_abstract_is_taken_with_its_finding():
    paper = (
        "Drying hops with waste heat\n\nAbstract\n\nWe describe a kiln that dries hops with waste "
        "heat. It uses a third less fuel and keeps more of the oils.\n\n1 Method\n\nTable 1 lists "
        "the kiln settings for each batch of hops. The kiln settings were the same for each batch "
        "of hops. Each batch of hops was weighed before it entered the kiln."
    )
    assert summarize(paper, words=24).indices == (2, 3)


def test_a_list_in_the_body_is_not_taken_for_highlights():
    body = " ".join([*BRIDGE, "The county will publish the plans of the bridge in May."])
    items = ["Bring a copy of the county map", "Leave the road to the bridge site clear"]
    listed, plain = ("\n\n".join(f"{bullet}{item}." for item in items) for bullet in ("- ", ""))

    def worth(*parts):
        summary = summarize(["\n\n".join(parts)], reward="concepts-v2", words=35)
        return sum(s.score for s in summary.all_sentences if s.text[:-1] in items)

    assert worth(listed, body) > 1.2 * worth(plain, body)
    assert worth(body, listed) == pytest.approx(worth(body, plain))


def test_the_highlights_of_a_report_are_its_summary():
    items = [
        "Sales at Tarn Mills rose 12% to a record 80 million crowns",
        "Operating profit at Tarn Mills fell by half to 3 million crowns",
        "The directors will close the Oakham plant next spring",
    ]
    notes = "Stocks are valued at the lower of cost and selling price. Leases are shown at cost."
    report = "\n".join(["The year in brief\n", *(f"- {item}" for item in items), "", notes])
    assert [sentence.text for sentence in summarize(report, words=36).sentences] == items


@pytest.mark.parametrize("words", [10, 60, 250, 2000])
def test_every_budget_gives_shares_that_are_chances(example, words):
    reward = make_reward("concepts-v2").bind(example, words)
    shares = reward.gains / reward.unit
    assert 0 <= shares.min() < shares.max() <= 1 + 1e-9


def test_a_longer_summary_is_expected_to_hold_more(example):
    rewards = (make_reward("concepts-v2").bind(example, words) for words in (20, 100, 250, 1000))
    expected_grams = [(reward.gains / reward.unit).sum() for reward in rewards]
    assert expected_grams == sorted(expected_grams)
