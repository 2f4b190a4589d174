import textwrap

import pytest

from tests.readers.helpers import MILL, cited, read, sentences

A, B, C, D = MILL


def vtt(*payloads, name=lambda number: "", step=3):
    cues = (
        f"{name(n)}00:{step * n:06.3f} --> 00:{step * (n + 1):06.3f} line:0\n{payload}\n"
        for n, payload in enumerate(payloads)
    )
    return "WEBVTT\nKind: captions\n\nNOTE Nobody said this.\n\n" + "\n".join(cues)


@pytest.mark.parametrize(
    "label",
    ["{}: {}", "<v {}>{}</v>", "<v.loud {}><i>{}</i>", "[{}]: {}", ">> {}: {}"],
)
@pytest.mark.parametrize("name", ["", "{}\n", "0f1e-77/{}-0\n"])
def test_sentences_are_joined_across_cues(tmp_path, label, name):
    said = [
        ("Ann Vale", A[:24]),
        ("Bo", "Mm-hm."),
        ("Ann Vale", f"{A[25:]} {B[:12]}"),
        ("Ann Vale", B[13:]),
    ]
    text = vtt(*(label.format(*cue) for cue in said), name=name.format)
    assert cited(read(tmp_path / "a.vtt", text)) == [
        ("Mm-hm.", "#t=00:00:03 (Bo)"),
        (A, "#t=00:00:00 (Ann Vale)"),
        (B, "#t=00:00:06 (Ann Vale)"),
    ]


@pytest.mark.parametrize("between", ["\r\n\r\n", "\r\n"])
def test_subrip(tmp_path, between):
    cues = [
        "{\\an8}[wheel creaks]\r\nThe mill opened in",
        "<font color=red>1931</font>",
        "and sold oats &amp; rye.",
        "- Who owns it\r\n- Remember this: nobody does.",
    ]
    text = between.join(
        f"{n + 1}\r\n01:00:0{n},000 --> 01:00:0{n},900\r\n{cue}" for n, cue in enumerate(cues)
    )
    assert cited(read(tmp_path / "a.srt", text)) == [
        ("The mill opened in 1931 and sold oats & rye.", "#t=01:00:00"),
        ("Who owns it", "#t=01:00:03"),
        ("Remember this: nobody does.", "#t=01:00:03"),
    ]


def rolling(text):
    """As YouTube writes it: each line is typed under the last, and then shown again alone."""
    payloads, last = [], " "
    for line in textwrap.wrap(text, 32):
        payloads += [f"{last}\n{line.replace(' ', '<00:00:01.000><c> ')}</c>", f"{line}\n "]
        last = line
    return vtt(*payloads, step=0.5)


def test_rolling_captions_say_everything_once(tmp_path):
    assert sentences(tmp_path / "a.vtt", rolling(" ".join(MILL))) == MILL


def test_growing_captions_say_everything_once(tmp_path):
    assert sentences(tmp_path / "a.vtt", vtt(A[:9], A[:24], A, B)) == [A, B]


def test_speech_without_punctuation_is_cut_into_stretches(tmp_path, caplog):
    speech = " ".join(MILL).replace(".", "").lower()
    stretches = sentences(tmp_path / "a.vtt", rolling(speech))
    assert " ".join(stretches) == speech
    assert len(stretches) == 2
    assert "no punctuation" in caplog.text


@pytest.mark.parametrize(
    ("name", "cue"),
    [
        ("a.sbv", "0:00:0{0}.000,0:00:0{1}.000\n{2}\n"),
        ("a.txt", "0:00:0{0}.000,0:00:0{1}.000\n{2}\n"),
        ("a.txt", "00:00:0{0},000 --> 00:00:0{1},000\n{2}\n"),
        ("a.txt", "[00:0{0}.000 --> 00:0{1}.000]  {2}"),
        ("a.txt", "[00:00:0{0}.000 --> 00:00:0{1}.000]   {2}"),
        ("a.txt", "[{0}.00s -> {1}.00s] {2}"),
        ("a.txt", "[00:00:0{0}] {2}"),
        ("a.txt", "(0:0{0}) {2}\n"),
        ("a.txt", "0:0{0}\n{2}"),
    ],
)
def test_other_forms_of_timed_speech(tmp_path, name, cue):
    pieces = [A[:24], f"{A[25:]} {B[:12]}", B[13:]]
    text = "\n".join(cue.format(n, n + 1, piece) for n, piece in enumerate(pieces))
    assert cited(read(tmp_path / name, text)) == [(A, "#t=00:00:00"), (B, "#t=00:00:01")]


def test_two_voices_on_one_line(tmp_path):
    assert cited(read(tmp_path / "a.vtt", vtt(f"<v Ann>{A}</v> <v Bo>{B}</v>"))) == [
        (A, "#t=00:00:00 (Ann)"),
        (B, "#t=00:00:00 (Bo)"),
    ]


@pytest.mark.parametrize("said", ["If x<y and y>z, stop.", "If a<b and b>c, type <name> here."])
def test_signs_of_comparison_are_no_tags(tmp_path, said):
    assert sentences(tmp_path / "a.srt", f"1\n00:00:01,000 --> 00:00:02,000\n<i>{said}</i>") == [
        said
    ]
