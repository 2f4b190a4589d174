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


def credits(cluster):
    return [(s.text, who) for s, who in zip(cluster.sentences, spoken(cluster)[0], strict=True)]


CHAT = [
    ("avale", "the ferry is late again"),
    ("bo_r", "fog at the far pier"),
    ("Cy", "should we take the bus"),
    ("dee-2", "it left ten minutes ago"),
    ("eP", "there is another at six"),
    ("avale", "then we wait for that one"),
]


@pytest.mark.parametrize(
    ("name", "lead"), [("a.txt", ""), ("a.md", ""), ("a.txt", "- "), ("a.md", " * ")]
)
@pytest.mark.parametrize("form", ["{}: {}", "[{}] {}", "<{}> {}", "[10:02] <{}> {}"])
def test_each_line_of_a_chat_is_a_turn(tmp_path, name, lead, form):
    lines = [(form.format(who, said), who) for who, said in CHAT]
    text = "\n".join(lead + line for line, _ in lines)
    assert credits(read(tmp_path / name, text)) == lines


def test_a_line_break_of_a_page_ends_a_turn(tmp_path):
    lines = [(f"{who}: {said}", who) for who, said in CHAT]
    page = f"<p>{'<br>'.join(line for line, _ in lines)}</p>"
    assert credits(read(tmp_path / "a.html", page)) == lines


@pytest.mark.parametrize(
    "header",
    [
        "[Monday 9:0{n} AM] {name}",
        "[14:0{n}] {name}",
        "[3/4/2026 9:0{n} AM] {name}",
        "{name}  9:0{n} AM",
        "{name}\n  9:0{n} PM",
        "{name} Yesterday 9:0{n} AM",
        "{name} — Today at 9:0{n} AM",
        "{name}, [04.03.2026 10:0{n}]",
    ],
)
@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_a_pasted_chat_loses_its_headers(tmp_path, header, between):
    turns = list(zip(["Ann Vale", "Rook, Bo", "Cy Marsh", "Ann Vale"], SAID, strict=True))
    text = between.join(
        f"{header.format(name=name, n=n)}\n{said}" for n, (name, said) in enumerate(turns)
    )
    cluster = read(tmp_path / "a.txt", text)
    assert credits(cluster) == [(said, name) for name, said in turns]
    assert not any(spoken(cluster)[1])


@pytest.mark.parametrize("label", ["Decision", "Action Item", "Issue 7", "Next steps", "TODO"])
def test_a_field_of_notes_is_no_speaker(label):
    text = "\n\n".join(f"The {n} gate is loose.\n{label}: we mend the {n} gate" for n in "ABCD")
    cluster = Cluster.from_texts([text])
    assert len(cluster.sentences) == 8
    assert not any(spoken(cluster)[0])


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_minutes_credit_nobody_with_what_follows_a_turn(tmp_path, name):
    lines = [
        ("Chair: Ann Vale", None),
        ("Bo: The roof leaks over the stage.", "Bo"),
        ("cy: I saw it drip on Sunday.", "cy"),
        ("Dee thinks that the gutter is to blame.", None),
        ("Bo: A roofer can come in May.", "Bo"),
        ("Eli: That is after the play.", "Eli"),
        ("cy: Then we need a bucket.", "cy"),
        ("Decision: The roofer is booked.", None),
    ]
    assert credits(read(tmp_path / name, "\n".join(f"- {line}" for line, _ in lines))) == lines


def test_a_turn_of_a_transcript_may_have_several_paragraphs():
    cluster = Cluster.from_texts([written("{name}: {said}\n\nThat is all for now.", "\n\n")])
    assert spoken(cluster)[0] == [name for name in NAMES for _ in range(2)]


def test_a_wrapped_line_with_a_colon_is_no_turn():
    text = (
        written("{name}: {said}").replace(" the ", " the\n")
        + "\nAnn Vale: We still lack two\nthings: a date and a room."
    )
    last = ("Ann Vale: We still lack two things: a date and a room.", "Ann Vale")
    assert credits(Cluster.from_texts([text]))[-1] == last


@pytest.mark.parametrize(
    "text",
    [
        "Ferry 9:00 AM\nBus 10:30 AM\nFerry 1:00 PM\nBus 3:00 PM\nFerry 5:00 PM",
        "Mon 9:00 AM\nYoga.\nTue 9:00 AM\nChess.\nMon 1:00 PM\nChoir.\nTue 1:00 PM\nDance.",
    ],
)
def test_a_timetable_keeps_its_lines(text):
    cluster = Cluster.from_texts([text])
    assert cluster.text(range(len(cluster.sentences))).split() == text.split()
