import pytest

from relis_gym.text.display import direction, displayable, printable


def test_marks_and_form_feeds_are_not_shown_as_damage():
    text = "one\ftwo \u202bשלום\u202c \u2067x\u2069 \u202eend\x1b"
    assert printable(text) == "one two שלום x end\ufffd"
    assert displayable(text) == "one\ntwo \u202bשלום\u202c \u2067x\u2069 end\ufffd"


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("NASA שיגרה היום לוויין חדש.", "en", "rtl"),
        ("BBC: أعلنت الوزارة عن خطة جديدة.", "", "rtl"),
        ("Brisk Kettle Mark Two הושק.", "he", "rtl"),
        ("שלום is what the sign at the gate said.", "en", "ltr"),
        ("The sign at the gate said שלום to every visitor.", "he", "ltr"),
        ("Welcome to حيفا", "ar", "ltr"),
        ("The café opened in 2020.", "he", "ltr"),
    ],
)
def test_direction_goes_by_all_the_words(text, language, expected):
    assert direction(text, language) == expected
