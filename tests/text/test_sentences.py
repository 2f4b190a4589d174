import textwrap
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relis_gym import Cluster, synthetic_cluster
from relis_gym.text.sentences import list_items


def split(text, **options):
    return [sentence.text for sentence in Cluster.from_texts([text], **options).sentences]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Vale met U.S. Navy divers at 8 a.m. on Feb. 2.", "“We found it.”", "Work ends soon."],
        ["Sales to non-U.S. buyers fell.", "Sen. Ann Vale, D-N.J., met ex-Gov. Orrin."],
        ["Vale et al. [7] weighed the oats.", "So did Orrin et al. [8, 9].", "It is so.[4]", "Go."],
        ["See Fig. 1.", "Oats rose.", "See Fig. 2.", "Rye fell."],
        ["Do two things: 1. open the gate; 2. shut the mill.", "Then go home."],
        ["Ms. Vale timed it at 5 ms.", "See Figs. 2 and 3, Eq. (4) and Tab. S1.", "It held."],
        ["It calls log.Fatalf and os.Exit(1) on VB.NET.", "Pass a sync.Mutex to Mill.Wheel.Turn."],
        ["The .NET build uses time.Now and a strings.Builder for that.", "It is slow."],
        ["It shut in 1998.4", "The wheel stayed.12,13", "Rust took it.²", "Nobody minded."],
        ["Part 3.1 The Wheel cost 1998.4 Crowns, as Fig.2 Left shows."],
        ["THE MILL CLOSED ON MONDAY.", "ITS WORKERS WENT HOME."],
        ['The owner said, "It is over. We are closing."', "Nobody answered."],
        ["The owner said, ``It is over. We are closing.''", "Nobody answered."],
        ["Rain began at 6 a.m. EDT, and lasted all day.", "See map.pdf at example.org today."],
        ["The mill closed.", '"A quotation that never ends goes on.', "Its workers went home."],
    ],
)
def test_sentence_boundaries(sentences):
    assert split(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The mill closed today.Workers went home.",
            ["The mill closed today.", "Workers went home."],
        ),
        ("The mill closed and\r\nworkers went home.", ["The mill closed and workers went home."]),
        (
            "Mill news\nThe mill closed on Monday morning.",
            ["Mill news", "The mill closed on Monday morning."],
        ),
        ("We need:\n- more oats\n- less rye", ["We need:", "more oats", "less rye"]),
        (
            "We agreed. 3. Oats come first. 4. Rye is next.",
            ["We agreed.", "Oats come first.", "Rye is next."],
        ),
        ("OAKHAM, Kan. (AP) -- The mill closed.", ["The mill closed."]),
        (
            "The mill closed on Monday.\n\nReferences\nVale, A. Mills.",
            ["The mill closed on Monday."],
        ),
        ("NEW OAKHAM _ The mill closed.", ["The mill closed."]),
        ("Oakham (Reuters) - The mill closed.", ["The mill closed."]),
        ("磨坊周一关门了。工人都回家了。", ["磨坊周一关门了。", "工人都回家了。"]),
    ],
)
def test_layout_and_datelines(text, expected):
    assert split(text) == expected


@pytest.mark.parametrize("width", [30, 47, 72])
def test_hard_wrapping_changes_no_sentence(example, width):
    for document in example.documents:
        wrapped = (
            textwrap.fill(p, width, break_on_hyphens=False) for p in document.text.split("\n\n")
        )
        assert split("\n\n".join(wrapped).replace("\n", " \n")) == split(document.text)


def test_a_huge_paragraph_splits_like_short_ones():
    sentences = [sentence.text for sentence in synthetic_cluster(400).sentences]
    assert split(" ".join(sentences)) == split("\n\n".join(sentences))


@given(st.text(st.sampled_from("ab AB.?\"“”`'\n\t\xa0-(1。中é"), max_size=80))
def test_splitting_keeps_every_letter_in_its_place(text):
    text = f"Start {text}"
    cluster = Cluster.from_texts([text])
    for sentence in cluster.sentences:
        assert sentence.text == " ".join(text[sentence.start : sentence.end].split())
    assert all(a.end <= b.start for a, b in pairwise(cluster.sentences))
    kept = "".join(sentence.text for sentence in cluster.sentences)
    assert [c for c in kept if c in "ab中é"] == [c for c in text if c in "ab中é"]


@pytest.mark.parametrize(
    "text",
    [
        "Agenda\n1. Open the gate\n2. Shut the mill\n\nThat is all.",
        "Agenda\n\n- Open the gate\n\n- Shut the\n  mill",
        "Agenda: 1. Open the gate 2. Shut the mill",
    ],
)
def test_list_items_lose_their_marks_and_are_known_as_items(text):
    starts = {item.start for item in list_items(text, "en")}
    sentences = Cluster.from_texts([text]).sentences
    assert [s.text for s in sentences if s.start in starts] == ["Open the gate", "Shut the mill"]
    assert sentences[0].text.startswith("Agenda")


BODY = "The mill closed on Monday after ninety years of grinding oats for the valley. " * 5
PROSE = "Two former workers told us that the wheel had been rotten since the spring."


@pytest.mark.parametrize("heading", ["Sources", "See also", "References"])
def test_a_heading_before_prose_ends_nothing(heading):
    assert split(f"{BODY}\n\n{heading}\n\n{PROSE}\n\n{PROSE}")[-2:] == [PROSE, PROSE]


@pytest.mark.parametrize(
    "entries",
    [
        "Vale, A. (2019). The last mills. Oakham Press.\n\nOrrin, B. Oats. Grain 4(2): 1-9.",
        "[1] A. Vale. The last mills.\n[2] B. Orrin. Oats.",
        "Ann Vale and Bo Orrin. 2019. The last mills. In Proceedings of Grain.",
        "Water mills\nWind mills\nhttps://example.org/mills",
    ],
)
def test_a_bibliography_goes_and_an_appendix_keeps_its_offsets(entries):
    text = f"{BODY}\n\nReferences\n\n{entries}\n\n{PROSE}\n\n{PROSE}"
    sentences = Cluster.from_texts([text]).sentences
    assert [text[s.start : s.end] for s in sentences[5:]] == [PROSE, PROSE]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("de", ["Am 3. Oktober kam er zum 2. Mal.", "Sie wählte die 3.", "Dann ging sie."]),
        ("de", ["Die 3. und 4. Klasse sah den 1. FC Elm.", "Es war 1999.", "Regen fiel."]),
        ("de", ["3. Oktober 2024 ist im 21. Jahrhundert.", "Er zählte bis 10.", "Anna kam."]),
        ("cs", ["Přišel 3. října do práce.", "Bylo jich 5.", "Mlýn stál."]),
        ("no", ["Han kom 17. mai til oss.", "Det regnet."]),
        ("pl", ["Przyszedł w 2. połowie roku.", "Młyn stał."]),
        (
            "he",
            ['ד"ר כהן הגיע.', 'הוא פגש את המנכ"ל.', 'הח"כים באו.', "ג'ון בא.", "פרופ' לוי הלך."],
        ),
        ("he", ['צה"ל אמר "שלום. ביי" והלך.', 'ה"טחנה הישנה" נסגרה.']),
        ("en", ["It opens in May.", "A cook fell ill.", "I said no.", "See fig. 2 and no. 5."]),
        ("en", ['The 27" screen is new.', "It works.", 'The 32" one broke.']),
        ("en", ['She said "Stop. I am 27" and left.', "We stayed."]),
    ],
)
def test_ordinals_abbreviations_and_inches(language, sentences):
    cluster = Cluster.from_texts(" ".join(sentences), language=language)
    assert [sentence.text for sentence in cluster.sentences] == sentences
