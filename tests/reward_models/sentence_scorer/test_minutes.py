import pytest

from relis_gym import Cluster, RelisError, brief
from relis_gym.text.document import Document


def test_minutes_hold_each_item_under_its_agenda_item(meeting):
    decisions, actions, questions = groups = brief(meeting, by="minutes")
    assert [group.title for group in groups] == ["Decisions", "Actions", "Open questions"]
    for group, words, heading in [
        (decisions, "replace the standpipe", "Water supply"),
        (decisions, "full plot at 40", "Plot rents"),
        (decisions, "half plot at 25", "Plot rents"),
        (actions, "Mats will book", "Water supply"),
        (actions, "Bel will write", "Plot rents"),
        (questions, "charge for compost", "Compost bays"),
    ]:
        assert [s.scope for s in group.sentences if words in s.text] == [heading]
    listed = " ".join(group.text for group in groups)
    assert [words for words in ("cold morning", "thanked", "Apologies") if words in listed] == []


def test_all_that_is_found_is_listed_unless_a_length_is_asked_for():
    names = "Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gil", "Hal", "Ivy", "Jo", "Kit", "Lev"
    tasks = [
        f"- {name} will inspect shed {n} and send a report by Friday."
        for n, name in enumerate(names)
    ]
    notes = Cluster.from_texts(["Action items\n\n" + "\n".join(tasks)], language="en")
    everything, some = (brief(notes, by="minutes", words=words)[1] for words in (None, 40))
    assert everything.words > 100
    assert (len(everything.sentences), everything.size) == (12, "12 found")
    assert (len(some.sentences), some.size) == (3, "3 of 12 found")


def test_an_item_of_mail_shows_its_subject_sender_and_date():
    text = "Hi all,\n\nI will order the new ladders and send you the invoice by Friday.\n\nThanks"
    message = Document(text, "a.eml", title="Ladders", author="Ann Vale", date="2027-05-04")
    (item,) = brief(Cluster.from_documents([message], language="en"), by="minutes")[1].sentences
    assert item.scope == "Ladders, Ann Vale, 2027-05-04"


def test_minutes_say_when_there_is_nothing():
    groups = brief(["The orchid has three green petals. It grows in quarries."], by="minutes")
    assert [(group.note, group.sentences) for group in groups] == [("None found.", ())] * 3


def test_minutes_obey_keep_drop_and_known(meeting):
    first, *rest = brief(meeting, by="minutes")[1].indices
    assert brief(meeting, by="minutes", drop=[first])[1].indices == tuple(rest)
    assert brief(meeting, by="minutes", known=[meeting.text([first])])[1].indices == tuple(rest)
    assert any(0 in group.indices for group in brief(meeting, by="minutes", keep=[0]))


def test_minutes_name_what_they_cannot_do(meeting):
    with pytest.raises(RelisError, match="English only"):
        brief(["Nous avons décidé de fermer le lundi."], by="minutes", language="fr")
    with pytest.raises(RelisError, match="no query"):
        brief(meeting, by="minutes", query="rents")


def test_a_column_named_minutes_wins(tmp_path):
    rows = "text,minutes\nThe bus was late again today.,5\nThe bus never came at all.,9\n"
    (tmp_path / "waits.csv").write_text(rows)
    groups = brief(Cluster.from_paths(tmp_path, column="text"), by="minutes", encoder="words")
    assert "Decisions" not in [group.title for group in groups]


def test_the_same_words_under_two_agenda_items_are_two_items(tmp_path):
    carried = "The motion was approved unanimously."
    roof, van = (
        f"## New {what}\n\nBen moved to buy a {what}. {carried}" for what in ("roof", "van")
    )
    (tmp_path / "both.md").write_text(f"{roof}\n\n{van}")
    (tmp_path / "first.md").write_text(f"{roof}\n\n## Close\n\nThe meeting closed.")
    both, first = (Cluster.from_paths(tmp_path / name) for name in ("both.md", "first.md"))

    def subjects(**asked):
        return [
            s.scope for s in brief(both, by="minutes", **asked)[0].sentences if s.text == carried
        ]

    assert subjects() == ["New roof", "New van"]
    assert subjects(known=first) == ["New van"]
    assert brief(both, by="minutes", known=both)[0].note == "None but those that are known."
