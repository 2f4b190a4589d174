import pytest

from tests.readers.helpers import MILL, cited, read, sentences

A, B, C, D = MILL
SAID = [(f"Ann: {A}", " (Ann)"), (B, " (Ann)"), (C, " (+44 7700 900123)")]


@pytest.mark.parametrize(
    "stamp",
    [
        "3/11/24, 8:02\u202fAM - ",
        "11.03.24, 08:02 - ",
        "11/03/2024 08:02 - ",
        "11/3/24, 8:02 a.\xa0m. - ",
        "2024/3/11 上午8:02 - ",
        "11.3.2024 klo 8.02 - ",
        "[8:02 AM, 3/11/2024] ",
    ],
)
def test_an_export_from_android(tmp_path, stamp):
    entries = [
        "Messages and calls are end-to-end encrypted. Tap to learn more.",
        'Ann changed the subject from "Mill" to "Mill: plans"',
        f"Ann: {A}\n{B} <This message was edited>",
        "Bo: <Medien ausgeschlossen>",
        "Bo: This message was deleted  ",
        f"+44 7700 900123: IMG-1.jpg (file attached)\n{C}",
        "Cy left",
    ]
    assert cited(read(tmp_path / "a.txt", "\n".join(stamp + entry for entry in entries))) == SAID


def test_an_export_from_ios(tmp_path):
    stamp = "[11/03/2024, 08:02:11] "
    lines = [
        f"{stamp}Mill: \u200eMessages and calls are end-to-end encrypted.",
        f"{stamp}Bo: \u200eAnn added Bo",
        f"{stamp}~\u202fAnn: {A}\n{B} \u200e<This message was edited>",
        f"\u200e{stamp}Bo: \u200eimage omitted",
        f"\u200e{stamp}Bo: plan.pdf • \u200e3 pages \u200edocument omitted",
        f"\u200e{stamp}\u202a+44 7700 900123\u202c: {C} \u200e<attached: 01-PHOTO.jpg>",
    ]
    assert cited(read(tmp_path / "_chat.txt", "\r\n".join(lines))) == SAID


def test_a_diary_is_no_chat(tmp_path):
    diary = "".join(f"11/03/2024, 0{hour}:00 - {text}\n" for hour, text in enumerate(MILL))
    assert read(tmp_path / "a.txt", diary).documents[0].text == diary


def test_a_message_that_names_a_file_stays(tmp_path):
    said = "I sent you plan.pdf (the new one)"
    assert sentences(tmp_path / "a.txt", f"11.03.24, 08:02 - Ann: {said}") == [f"Ann: {said}"]
