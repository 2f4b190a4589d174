"""The default reward, asked as readers ask. Every text is fictional."""

from dataclasses import replace
from unittest.mock import patch

import gymnasium as gym
import numpy as np
import pytest

from relis_gym import Cluster, summarize
from relis_gym.agents import make_agent
from relis_gym.meaning.transformers import Reranker
from relis_gym.reward_models import WeightedSum
from relis_gym.task import Task
from relis_gym.tuning import Tuner
from tests.helpers import ENV_ID, FLOOD

pytestmark = pytest.mark.usefixtures("models")

COST = "What will the new wall cost?"
OFF_TOPIC = "Which grapes grow best in a cold climate?"
MARINA = """Rules of Tarn Marina

Berths

Berths are let by the year, and the fee is due on the first of April. Boats longer than twelve \
metres must use the outer pontoon. Fresh water for the pontoons comes from one tank on the hill. \
It is drained every year from 1 December to 15 February.

Safety

Open flames of any sort are forbidden on the pontoons. Children must wear life jackets near the \
water. The shower block by the gate is open all day.

Can I sleep on my boat?

Yes, for up to five nights a month.
"""


def test_a_narrow_question_stops_at_its_answer(example):
    summary = summarize(example, query=COST)
    assert "15 million crowns" in summary.sentences[0].text
    assert len(summary.sentences) <= 2
    assert (summary.answered, summary.note, summary.closest) == (True, None, ())


@pytest.mark.parametrize("query", ["Describe the flood and the response", "Summarise the story"])
def test_a_broad_request_fills_its_budget(example, query):
    summary = summarize(example, query=query)
    assert summary.words > 90
    assert (summary.answered, summary.note) == (True, None)


def test_a_question_is_reranked_once_for_all_lengths(example):
    summarize(example, query=OFF_TOPIC)
    real = Reranker.span_states
    with patch.object(Reranker, "span_states", autospec=True, side_effect=real) as spy:
        texts = {summarize(example, query=COST, words=words).text for words in (30, 60)}
    assert len(texts) == spy.call_count == 1


def test_an_answer_is_found_in_other_words():
    query = "Am I allowed to light a barbecue?"
    assert "Open flames" in summarize(MARINA, query=query).sentences[0].text
    assert "Open flames" not in summarize(MARINA, query=query, encoder="words").text


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        ("When is the water tank emptied?", ["one tank", "1 December"]),
        ("Is sleeping on the boat allowed?", ["Can I sleep", "five nights"]),
    ],
)
def test_an_answer_comes_with_what_it_leans_on(query, texts):
    opening = summarize(MARINA, query=query).sentences[:2]
    assert all(text in sentence.text for text, sentence in zip(texts, opening, strict=True))


def test_an_answer_that_reads_badly_is_not_lost():
    notes = ["The choir meets in the church hall every week of the year.", "wifi password: heron42"]
    assert "heron42" not in summarize(notes).text
    assert "heron42" in summarize(notes, query="What is the wifi password?").sentences[0].text


def test_a_later_figure_replaces_an_earlier_one():
    reports = [
        "Fire at Oakham\n\n3 May 2025\n\n"
        "At least 14 people were injured in the fire at the Oakham mill.",
        "Fire at Oakham\n\n6 May 2025\n\nOfficials now say that 9 people were "
        "injured in the Oakham mill fire, fewer than first reported.",
    ]
    summary = summarize(reports, query="How many people were injured?")
    assert "9 people" in summary.text
    assert "14 people" not in summary.text


def test_an_answer_is_not_given_twice():
    reports = [
        "The new lock at Aske will cost four million crowns, the council said on Monday.",
        "On Monday the council said that the new Aske lock will cost four million crowns.",
    ]
    assert len(summarize(reports, query="What will the lock cost?").sentences) == 1


def test_a_row_of_a_table_answers(tmp_path):
    rows = ["Hut | Beds | Height", "---|---|---", "Crag | 24 | 910", "Lochan | 12 | 640"]
    page = tmp_path / "huts.md"
    page.write_text("\n".join(["The club looks after huts in the northern hills.\n", *rows]))
    summary = summarize(Cluster.from_paths(page), query="How many beds has the Lochan hut?")
    assert "Beds: 12" in summary.sentences[0].text


def read(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return Cluster.from_paths(folder)


def test_a_list_comes_whole_with_its_lead_in(tmp_path):
    items = ["A sleeping bag", "Two water bottles", "A head torch", "Waterproof trousers"]
    page = "\n\n".join(
        [
            "# Autumn hike",
            "We meet at the station at eight, and are back on Sunday evening.",
            "Every walker must bring:",
            "\n".join(f"- {item}" for item in items),
            "The club pays for the hut. Dogs cannot come this time.",
        ]
    )
    summary = summarize(read(tmp_path, {"hike.md": page}), query="What do I have to bring?")
    assert [s.text for s in summary.sentences] == ["Every walker must bring:", *items]


def test_a_question_in_two_parts_gets_both():
    query = "When is the berth fee due, and what must children wear?"
    texts = [sentence.text for sentence in summarize(MARINA, query=query).sentences]
    assert len(texts) == 2
    assert "first of April" in " ".join(texts)
    assert "life jackets" in " ".join(texts)


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("What do the rules say about children?", "life jackets"),
        ("Did Capt. Roe approve the rules?", "Roe"),
    ],
)
def test_a_question_is_no_topic_for_its_verb_or_a_full_stop(query, wanted):
    notice = "Capt. Roe approved the rules at the spring meeting."
    (sentence,) = summarize([MARINA, notice], query=query).sentences
    assert wanted in sentence.text


def test_an_added_amount_comes_with_its_base():
    text = "A locker holds 20 kilos. Racing crews may store an extra 5 kilos. Bring your own lock."
    assert "20 kilos" in summarize(text, query="How much may racing crews store?").text


def test_a_files_name_tells_like_sentences_apart(tmp_path):
    fees = {"alder": 40, "birch": 55, "rowan": 70}
    cluster = read(
        tmp_path,
        {
            f"{name} cottage.txt": f"Guests arrive after three. Cleaning costs {fee} crowns."
            for name, fee in fees.items()
        },
    )
    for name, fee in fees.items():
        summary = summarize(cluster, query=f"What does cleaning cost at {name.title()} Cottage?")
        assert summary.text == f"Cleaning costs {fee} crowns."


def test_any_cell_of_a_row_answers(tmp_path):
    table = """boat,skipper,remark
Petrel,Una Falk,Needs a new mast before the season opens.
Auk,Bram Tell,Was repainted in the winter and is ready.
Tern,Ida Moss,Has a leak by the rudder that nobody can find.
"""
    boats = read(tmp_path, {"b.csv": table})
    (sentence,) = summarize(boats, query="Who is the skipper of the Auk?").sentences
    assert "Bram Tell" in sentence.scope
    assert summarize(boats, query="What colour is the Tern?").answered is False


PUMP = (
    "Fault P-207 shows that the filter is blocked. Fault P-270 shows that the motor is too hot. "
    "In 2019 the works made 4,100 pumps. In 2022 the works made 6,300 pumps. "
    "Repairs are handled by the Northern Service Depot (NSD). Edda Brink manages the NSD."
)


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("What does P207 mean?", "filter"),
        ("What does fault p 270 mean?", "motor"),
        ("What does fault P-702 mean?", None),
        ("How many pumps were made in 2022?", "6,300"),
        ("How many pumps were made in 2020?", None),
        ("Who manages the Northern Service Depot?", "Edda Brink"),
    ],
)
def test_codes_years_and_acronyms_agree(query, wanted):
    summary = summarize(PUMP, query=query)
    assert summary.answered is bool(wanted)
    assert wanted is None or wanted in summary.sentences[-1].text


@pytest.mark.parametrize(("year", "figure"), [(2014, "310"), (2015, "275"), (2016, "420")])
def test_a_year_never_gets_the_figure_of_another(year, figure):
    text = "The Aske mill ground 310 tonnes in 2014. In 2015 it was 275. It ground 420 in 2016."
    summary = summarize(text, query=f"How many tonnes did the Aske mill grind in {year}?")
    assert [each for each in ("310", "275", "420") if each in summary.text] == [figure]


def test_the_end_of_a_long_sentence_is_read():
    duties = ", ".join(f"to inspect and oil gate number {n} of the canal" for n in range(40))
    text = f"The keeper agrees {duties}, and is paid 90 crowns for each night shift. {MARINA}"
    assert "90 crowns" in summarize(text, query="What does a night shift pay?", words=500).text


@pytest.mark.parametrize("query", ["Who grows grapes?", "Describe the grape harvest", "zeppelins"])
@pytest.mark.parametrize("encoder", [None, "words"])
def test_what_is_off_topic_is_refused(example, query, encoder):
    summary = summarize(example, query=query, encoder=encoder)
    assert (summary.answered, summary.sentences, summary.utility) == (False, (), 0)
    assert summary.confidence < 0.5


def test_one_stray_word_misleads_words_alone_but_not_meaning(example):
    assert summarize(example, query=OFF_TOPIC).answered is False
    assert "Uncertain" in summarize(example, query=OFF_TOPIC, encoder="words").note


def test_what_is_on_topic_but_absent_is_refused(relis, tmp_path):
    (tmp_path / "rules.txt").write_text(MARINA)
    asked = "summarize", tmp_path, "--query", "How much does a shower cost?"
    record = relis(*asked, "--format", "json").json()
    assert (record["answered"], record["sentences"]) == (False, [])
    assert "shower block" in " ".join(sentence["text"] for sentence in record["closest"])
    assert "not found in these documents" in relis(*asked).out.lower()


def test_a_dropped_answer_is_not_replaced_by_another_sentence(example):
    whole = summarize(example, query=COST)
    without = summarize(example, query=COST, drop=whole.indices)
    assert whole.confidence > 0.5 > without.confidence


def test_an_answer_that_does_not_fit_is_not_replaced_by_one_that_does(example):
    summary = summarize(example, query=COST, words=8)
    assert (summary.answered, summary.sentences) == (True, ())
    assert "raise the budget" in summary.note


def test_a_kept_sentence_stays_when_nothing_answers(example):
    summary = summarize(example, query=OFF_TOPIC, keep=[0])
    assert summary.indices == (0,)
    assert "Uncertain" in summary.note


def test_an_answer_that_only_a_known_file_has_is_pointed_to(relis, tmp_path):
    (tmp_path / "rules.txt").write_text(MARINA)
    (tmp_path / "news.txt").write_text("The harbour master retires in June. A regatta is planned.")
    asked = "summarize", tmp_path / "news.txt", "--known", tmp_path / "rules.txt", "--query"
    record = relis(*asked, "When is the berth fee due?", "--format", "json").json()
    assert (record["answered"], record["sentences"]) == (False, [])
    assert "first of April" in record["known_answer"]["text"]
    assert "rules.txt" in relis(*asked, "When is the berth fee due?").out
    assert "June" in relis(*asked, "When does the harbour master retire?").out


def test_a_known_answer_is_not_given_again(example):
    summary = summarize(example, query=COST, known=[example.documents[-1].text])
    assert (summary.answered, summary.sentences) == (False, ())
    assert "15 million" in summary.known_answer.text
    assert "15 million" in summarize(example, query=COST, known=[example.documents[0].text]).text


def test_a_denial_in_familiar_words_is_new():
    known = ["The plan for the quay was approved by the board. The fees were not raised this year."]
    retold = summarize("The board approved the plan for the quay.", known=known)
    denied = summarize("The plan for the quay was not approved by the board.", known=known)
    assert (retold.answered, retold.text) == (False, "")
    assert denied.text


GERMAN = (
    "Das Hallenbad wird im November wegen Bauarbeiten geschlossen. Der Umbau kostet die Gemeinde "
    "drei Millionen Euro. Der Wochenmarkt zieht im Winter auf den Bahnhofsplatz um."
)
CHINESE = "游泳馆将在十一月因施工而关闭。这次改建将花费三百万欧元。集市在冬天会搬到车站广场。"


@pytest.mark.parametrize(
    ("documents", "query", "wanted"),
    [
        (GERMAN, "Where will the market be held in winter?", "Bahnhofsplatz"),
        (CHINESE, "How much will the renovation cost?", "三百万"),
        ([MARINA, GERMAN * 2], "When does the swimming pool close?", "November"),
        (MARINA, "¿Qué deben llevar los niños cerca del agua?", "life jackets"),
    ],
    ids=["German", "Chinese", "a mixed folder", "a Spanish question"],
)
def test_an_answer_is_found_across_languages(multilingual_models, documents, query, wanted):
    assert wanted in summarize(documents, query=query).sentences[0].text


def test_every_agent_and_sum_has_the_same_optimum(example):
    best = summarize(example, query=COST, agent="exact")
    assert best.agent.bound == pytest.approx(best.utility)
    for agent in ("td", "greedy"):
        assert summarize(example, query=COST, agent=agent).indices == best.indices
    doubled = summarize(example, query=COST, reward=WeightedSum([(2, "default")]))
    assert (doubled.indices, doubled.confidence) == (best.indices, best.confidence)
    assert doubled.utility == pytest.approx(2 * best.utility)


@pytest.mark.parametrize("agent", ["td", "exact", "greedy"])
def test_the_policy_itself_ends_at_once_without_an_answer(example, agent):
    task = Task.create(example, query=OFF_TOPIC)
    assert list(make_agent(agent).fit(task).predict(task)) == []


def test_an_environment_pays_for_the_answer_and_charges_for_words(example):
    env = gym.make(ENV_ID, cluster=example, reward="default", query=COST)
    (answer, *_), returns = summarize(example, query=COST).indices, []
    for sentences in ([answer], [answer, 0], []):
        env.reset(seed=0)
        returns.append(
            sum(env.step(action)[1] for action in [*np.add(sentences, 1).astype(int), 0])
        )
    assert returns[0] > returns[1] > returns[2]


def test_tuning_keeps_the_verdict(example):
    tuner = Tuner(example, query=COST)
    assert tuner.question()
    tuner.answer("a")
    assert tuner.summary().answered
    assert Tuner(example, query=OFF_TOPIC).summary().answered is False


def test_a_policy_knows_its_encoder(example):
    by_words, by_meaning = (Task.create(example, query=COST, encoder=e) for e in ("words", None))
    by_meaning = replace(by_meaning, rules=by_words.rules)
    with pytest.warns(UserWarning, match="fitted with the encoder words"):
        make_agent("td").fit(by_words).predict(by_meaning)


def test_only_a_shortlist_is_encoded_if_it_holds_the_answer(example):
    class Counting:
        def __init__(self):
            self.texts = []

        def encode(self, texts):
            self.texts += texts
            return [[1 + text.count(word) for word in ("wall", "cost", "e")] for text in texts]

    filler = [f"Parcel number {number} reached the depot in good order." for number in range(500)]
    texts, encoder = (
        [*(path.read_text("utf-8") for path in FLOOD.iterdir()), " ".join(filler)],
        Counting(),
    )
    assert "15 million" in summarize(texts, query=COST, encoder=encoder).text
    assert len(encoder.texts) < 80


@pytest.mark.parametrize(
    "query", [COST, "When will the schools reopen?", "Describe the flood and the response"]
)
def test_words_alone_do_not_refuse_what_the_documents_name(example, query):
    assert summarize(example, query=query, encoder="words").answered
