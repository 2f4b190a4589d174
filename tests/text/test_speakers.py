import pytest

from relis_gym import Cluster
from relis_gym.mdp.eligibility import eligibility
from tests.readers.helpers import read

TURNS = [
    ("Ann Vale", "The launch of the booking system moves to April"),
    ("Speaker 2", "Our payment provider has not approved the account."),
    ("Ann Vale", "Yeah, okay, sure, I mean, you know, right."),
    ("Speaker 2", "The message to customers goes out on Wednesday."),
]
NAMES, SAID = map(list, zip(*TURNS, strict=True))


def written(form, between="\n"):
    turns = (form.format(name=name, said=said, n=n) for n, (name, said) in enumerate(TURNS))
    return between.join(turns)


def spoken(cluster):
    (document,) = cluster.documents
    passages = [document.passage_at(sentence.start) for sentence in cluster.sentences]
    return [p.speaker for p in passages], [p.time for p in passages]


@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "form", ["{name}   1:0{n}\n{said}", "[{name}] 00:01:0{n}\n{said}", "{name} (01:0{n}):\n{said}"]
)
def test_a_label_above_its_turn_gives_speaker_and_time_and_is_no_sentence(form, between):
    text = written(form, between)
    cluster = Cluster.from_texts([text])
    assert [sentence.text for sentence in cluster.sentences] == SAID
    assert [text[sentence.start : sentence.end] for sentence in cluster.sentences] == SAID
    assert spoken(cluster) == (NAMES, [f"00:01:0{n}" for n in range(4)])


@pytest.mark.parametrize(
    "date", ["", "03/03/2026, 10:0{n}\xa0– ", "[3.3.26, 10:0{n}:07] ", "3/3/26, 9:0{n}\u202fPM - "]
)
def test_no_sentence_runs_into_the_next_turn(date):
    cluster = Cluster.from_texts([written(date + "{name}: {said}")])
    assert [sentence.text for sentence in cluster.sentences] == [f"{n}: {s}" for n, s in TURNS]
    assert spoken(cluster)[0] == NAMES


def test_a_formatted_file_keeps_its_speakers_up_to_the_next_heading(tmp_path):
    turns = written("**{name}:** {said}", "\n\n")
    cluster = read(tmp_path / "a.md", f"# Sync\n\n{turns}\n\n## Actions\n\n- Ask for a firm date")
    assert spoken(cluster)[0] == [*NAMES, None]
    assert eligibility(cluster).eligible.tolist() == [False, True, False, True, True]


def test_an_agenda_is_no_transcript():
    agenda = "Welcome 9:00\nCoffee 10:30\nLunch 12:30\nCoffee 15:00\nClose 17:00"
    cluster = Cluster.from_texts([agenda])
    assert not any(spoken(cluster)[0])
    assert "Lunch" in cluster.text(range(len(cluster.sentences)))
