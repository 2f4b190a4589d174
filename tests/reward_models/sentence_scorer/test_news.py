"""What is new to a reader of the known documents. The texts are fictional."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relis_gym import Cluster, Document, brief, summarize
from relis_gym.output.csv import as_csv
from relis_gym.output.markdown import as_markdown
from relis_gym.output.text import as_text
from relis_gym.pages.report import render_report
from relis_gym.readers.files import is_own_output
from relis_gym.reward_models.pairs.news import news, nothing_is_new

RULES = [
    "Members may borrow a canoe for 3 days at a time.",
    "The boathouse key is held by Orla Venn.",
    "Subscriptions fall due in March.",
    "Guests are not allowed on the slipway.",
    "The club pays the harbour for any damage.",
    "The race runs from Eastwick to Norhaven.",
    "Petra Lund teaches 12 beginners in April for $40 each.",
]
KNOWN = " ".join(RULES)
EDITS = [
    (0, "3 days", "12 days"),
    (0, "may", "must"),
    (0, "may", "may only"),
    (0, "time.", "time, unless the river is in flood."),
    (1, "Orla Venn", "Petra Lund"),
    (1, "Venn", "Venns"),
    (2, "March", "April"),
    (3, "not ", ""),
    (4, "pays", "never pays"),
    (4, "club pays the harbour", "harbour pays the club"),
    (5, "Eastwick to Norhaven", "Norhaven to Eastwick"),
    (6, "$", "€"),
]


def asked(texts, known=(KNOWN,), language="en"):
    return Cluster.from_texts(texts, language=language).asked(known=known)


@pytest.mark.parametrize(("index", "old", "new"), EDITS)
def test_a_change_is_never_hidden(index, old, new):
    edited = RULES[index].replace(old, new)
    alone = asked(edited)
    assert not nothing_is_new(alone)
    assert news(alone).known[0] < 0.5

    version = news(asked(KNOWN.replace(RULES[index], edited)))
    assert version.edits.nonzero()[0].tolist() == [index]
    assert (version.known == ~version.edits).all()
    assert {i: sentence.text for i, sentence in version.replaces.items()} == {index: RULES[index]}


def test_an_added_sentence_replaces_nothing_that_still_stands():
    found = news(asked(f"{KNOWN} Members may borrow a paddle for 5 days at a time."))
    assert (found.edits.nonzero()[0].tolist(), found.replaces) == ([len(RULES)], {})


def test_another_document_has_no_edits():
    found = news(asked("Otters were seen by the weir. They stayed all week. Nobody fed them."))
    assert (found.edits.any(), found.known.any(), found.replaces) == (False, False, {})


def test_the_likest_version_is_the_earlier_one():
    second = KNOWN.replace("3 days", "4 days").replace("March", "June")
    third = second.replace("4 days", "5 days")
    (old,) = news(asked(third, [second, KNOWN])).replaces.values()
    assert (old.text, old.document) == (RULES[0].replace("3", "4"), 0)


def test_case_and_punctuation_are_no_news():
    assert nothing_is_new(asked([KNOWN.upper(), "Subscriptions fall due, in March!"]))
    assert not nothing_is_new(asked(KNOWN, known=()))
    assert not nothing_is_new(asked(KNOWN, known=["..."]))


def test_one_row_does_not_replace_another():
    rows = Cluster.from_documents([Document("The canoe was not clean.", "rows.csv", row=2)])
    found = news(rows.asked(known=["The canoe was clean."]))
    assert (found.replaces, found.edits.any(), found.known.any()) == ({}, False, False)


@pytest.mark.parametrize(
    ("language", "text", "old", "new"),
    [
        ("de", "Das Boot ist neu. Die Fähre legt im Oktober wieder ab.", "Oktober", "Januar"),
        ("fi", "Vene on uusi. Lautta lähtee taas lokakuussa satamasta.", "lokakuussa", "ensi yönä"),
        ("zh", "船是新的。渡轮将在十月重新开航。", "十月", "三月"),
    ],
)
def test_versions_in_other_languages(language, text, old, new):
    found = news(asked(text.replace(old, new), [text], language))
    assert found.edits.tolist() == [False, True]
    assert old in found.replaces[1].text


def test_it_is_worked_out_once_for_each_reader():
    cluster = Cluster.from_texts(KNOWN)
    first = news(cluster.asked(known=[KNOWN]))
    assert news(cluster.asked(known=[KNOWN], query="Who has the key?")) is first
    assert news(cluster.asked(known=RULES[:1])).is_known.sum() == 1


TEXTS = st.lists(st.sampled_from(["a", "Oak", "7", "not", "?", ".", "-", "船", "\n\n"]), max_size=9)


@given(TEXTS, TEXTS)
def test_any_text_can_be_compared(new, old):
    found = news(asked(" ".join(["Oak", *new]), [" ".join(["the", *old])]))
    assert ((found.known >= 0) & (found.known <= 1)).all()
    assert not (found.edits & found.is_known).any()


@pytest.mark.parametrize("job", [summarize, brief])
def test_every_format_shows_what_a_sentence_replaces(job):
    old = "The <b>winch</b> is oiled every 3 weeks by the *warden*."
    new = old.replace("3", "6")
    known = Document(f"{old} {KNOWN}", "rules-old.txt")
    result = job([f"{new} {KNOWN}"], known=[known], reward="concepts-v2", words=11)
    part = result if job is summarize else result[0]
    (sentence,) = part.to_dict()["sentences"]
    assert sentence["replaces"] == {
        "text": old,
        "source": known.source,
        "start": 0,
        "end": len(old),
    }

    assert f"\n    Replaces: {old} (rules-old.txt)\n" in as_text(result)
    assert r"  - Replaces: The \<b\>winch\</b\> is oiled every 3 weeks" in as_markdown(result)
    assert [line["replaces"] for line in csv.DictReader(io.StringIO(as_csv(result)))] == [old]
    assert "winch&lt;/b&gt; is oiled every 3 weeks" in render_report(result)
    assert all(is_own_output(write(result).encode()) for write in (as_text, as_markdown))
