"""What any reader would expect of a summary, on fictional inputs that took no part in training."""

from pathlib import Path

import pytest

from relis_gym import Cluster, RelisError, brief, summarize
from relis_gym.reward_models import WeightedSum, make_reward
from relis_gym.text.document import Document

FICTIONAL = Path(__file__).with_name("fictional")

STADIUM = {
    "2027-04-03": "A stand collapsed at the football ground in Pellam on Saturday. At least 18 "
    "spectators were killed, the ambulance service said. The stand had been declared unsafe in "
    "January. About 500 supporters were led onto the pitch.",
    "2027-04-04": "The death toll at the Pellam ground rose to 37 on Sunday. Cranes lifted "
    "sections of the roof through the night. Flowers were left at the gates.",
    "2027-04-09": "The coroner said on Friday that 24 people died at Pellam, as several had been "
    "counted twice. Roughly five hundred fans were guided onto the playing field. Police have "
    "arrested the club's chairman for negligence.",
}
OTHER_STORIES = [
    "Bus drivers in Corvale will stop work for a week after talks on rosters failed. The drivers "
    "want two days off in a row. The company says that it lacks the staff. Commuters are advised "
    "to share cars. The last stoppage was a decade ago.",
    "Botanists have found an orchid thought extinct since 1920 in a quarry near Hesk. The orchid "
    "has three green petals. A student noticed it during a survey of beetles. Seeds will be sent "
    "to a gene bank. The quarry has been fenced off.",
]


def fictional(name):
    return Cluster.from_paths(FICTIONAL / name)


def dated(texts):
    return Cluster.from_documents([Document(text, day, date=day) for day, text in texts.items()])


@pytest.mark.parametrize(
    ("name", "outcome", "unwanted"),
    [
        ("garden-party.txt", "11 July", ["6 June", "£5 towards", "kettle", "new term"]),
        ("pool-lessons.txt", "toddler class finishes", ["drop the adult", "baby", "mince pies"]),
        ("game-patch.txt", "ships on Monday", ["for a month", "snooker", "taco"]),
        ("museum-loan.txt", "twelve weeks only", ["nine months", "drilling", "bakery"]),
    ],
)
def test_a_conversation_leads_with_its_outcome(name, outcome, unwanted):
    summary = summarize(fictional(name), words=50)
    assert outcome in summary.sentences[0].text
    assert [text for text in unwanted if text in summary.text] == []


@pytest.mark.parametrize(
    ("name", "decisions", "actions", "questions"),
    [
        ("garden-party.txt", ["11 July", "come free"], ["deposit", "invitations"], []),
        ("pool-lessons.txt", ["finishes", "abolished"], ["phone", "slots removed"], ["open up"]),
        ("game-patch.txt", ["ships on Monday"], ["certification", "patch notes"], ["compensate"]),
        ("museum-loan.txt", ["twelve weeks only"], ["agreement", "courier"], ["insurance"]),
    ],
)
def test_minutes_hold_each_item_and_little_else(name, decisions, actions, questions):
    groups = brief(fictional(name), by="minutes")
    assert [group.title for group in groups] == ["Decisions", "Actions", "Open questions"]
    for group, items in zip(groups, (decisions, actions, questions), strict=True):
        assert [item for item in items if item not in group.text] == []
        assert len(group.sentences) <= len(items) + 1
        assert all(s.speaker in f"{s.scope} {s.text}" for s in group.sentences)


@pytest.mark.xfail(reason="an open question without a question mark is often missed", strict=True)
def test_minutes_find_a_question_that_is_put_as_a_complaint():
    assert "licence" in brief(fictional("garden-party.txt"), by="minutes")[2].text


def test_minutes_say_when_there_is_nothing():
    groups = brief([OTHER_STORIES[1]], by="minutes")
    assert groups[2].note == "None found."
    assert groups[2].sentences == ()


def test_minutes_obey_keep_drop_and_the_budget():
    cluster = fictional("game-patch.txt")
    first, *rest = brief(cluster, by="minutes")[1].indices
    assert brief(cluster, by="minutes", drop=[first])[1].indices == tuple(rest)
    assert any(0 in group.indices for group in brief(cluster, by="minutes", keep=[0]))
    assert all(group.words <= 15 for group in brief(cluster, by="minutes", words=15))


def test_minutes_name_what_they_cannot_do():
    with pytest.raises(RelisError, match="English only"):
        brief(["Nous avons décidé de fermer le lundi."], by="minutes", language="fr")
    with pytest.raises(RelisError, match="no query"):
        brief(fictional("game-patch.txt"), by="minutes", query="patch")


def test_a_column_named_minutes_wins(tmp_path):
    rows = "text,minutes\nThe bus was late again today.,5\nThe bus never came at all.,9\n"
    (tmp_path / "waits.csv").write_text(rows)
    groups = brief(Cluster.from_paths(tmp_path, column="text"), by="minutes", encoder="words")
    assert "Decisions" not in [group.title for group in groups]


def test_the_enacted_figure_beats_the_requested_one():
    text = summarize(fictional("city-parks.md"), words=50).text
    assert "$16.9 million" in text
    assert "$18.4 million" not in text
    assert "$3 million" not in text


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("words", [30, 60, 200])
def test_only_the_latest_toll_is_given_even_if_it_is_lower(order, words):
    text = summarize(dated(dict(list(STADIUM.items())[::order])), words=words).text
    assert "24 people died" in text
    assert "At least 18" not in text
    assert "rose to 37" not in text


def test_a_replaced_fact_may_still_be_kept_and_then_its_rival_goes():
    summary = summarize(dated(STADIUM), words=200, keep=[1])
    assert "At least 18" in summary.text
    assert "24 people died" not in summary.text


def test_a_changed_figure_is_new_and_a_retelling_is_not():
    *known, latest = STADIUM.values()
    retold = "Safety inspectors had found the stand to be unsafe in January."
    text = summarize([f"{latest} {retold}"], known=known, words=60).text
    assert "24 people died" in text
    assert "arrested" in text
    assert retold not in text


@pytest.mark.xfail(reason="word vectors miss a retelling that shares no word", strict=True)
def test_a_retelling_in_wholly_other_words_is_not_new():
    *known, latest = STADIUM.values()
    assert "playing field" not in summarize([latest], known=known, words=60).text


@pytest.mark.parametrize(
    ("known", "news"),
    [
        ("Rents will be higher next year, the landlord said.", "will not be higher"),
        ("Rents will be 4 per cent higher in 9 flats, the landlord said.", "be 9 per cent higher"),
    ],
)
def test_a_reversal_in_known_words_is_new(known, news, caplog):
    rest = "The landlord owns the block beside the old gasworks."
    latest = f"Rents will {news.removeprefix('will ')}, the landlord said. {rest}"
    assert news in summarize([latest], known=[f"{known} {rest}"], words=12).text
    assert "nothing is new" not in caplog.text


def test_no_story_is_lost(example):
    texts = [document.text for document in example.documents[:3]] + OTHER_STORIES
    text = summarize(texts, words=70).text
    assert "Marrow Bridge" in text
    assert "Bus drivers in Corvale" in text
    assert "found an orchid" in text


def test_the_example_is_told_in_order_with_its_cause(example):
    summary = summarize(example)
    documents = [sentence.document for sentence in summary.sentences]
    assert documents == sorted(documents)
    assert summary.text.startswith("The River Senn burst its banks")
    assert "could fail" in summary.text or "deep cracks" in summary.text


def test_a_sum_of_it_alone_gives_its_summary():
    cluster = dated(STADIUM)
    assert (
        summarize(cluster, reward=WeightedSum([(1, "reader-v1")])).text == summarize(cluster).text
    )


def test_other_languages_get_the_summary_of_concepts():
    texts = ["Die Brücke in Talheim wird im Mai für drei Wochen gesperrt. Der Bus fährt weiter."]
    ours, base = (summarize(texts, reward=name) for name in ("reader-v1", "concepts-v2"))
    assert (ours.indices, ours.utility) == (base.indices, base.utility)


def test_a_thread_that_decided_nothing_is_not_lost_beside_one_that_did():
    messages = [
        ("Kiln", "I suggest that we fire the kiln on Monday."),
        ("Re: Kiln", "Fine, agreed. We have decided to fire the kiln on Thursday from now on."),
        ("Leak", "Rain is coming through the roof of the glaze store. Two shelves are soaked."),
        ("Re: Leak", "The gutter above the glaze store has been blocked since autumn."),
    ]
    documents = [
        Document(text, "box.mbox", title=title, author="Ann", label="Ann", date="2027-01-04")
        for title, text in messages
    ]
    text = summarize(Cluster.from_documents(documents, language="en"), words=40).text
    assert "Thursday" in text
    assert "glaze store" in text


def test_its_name_keeps_its_values(example):
    reward = make_reward("reader-v1")
    talk = fictional("game-patch.txt")
    values = reward([0, 11, 22, 43], example), reward([3, 8, 14, 15], talk)
    assert values == pytest.approx((0.95805, 0.29782), rel=1e-4)
