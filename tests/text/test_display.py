from relis_gym.text.display import displayable, printable


def test_marks_and_form_feeds_are_not_shown_as_damage():
    text = "one\ftwo \u202bשלום\u202c \u2067x\u2069 \u202eend\x1b"
    assert printable(text) == "one two שלום x end\ufffd"
    assert displayable(text) == "one\ntwo \u202bשלום\u202c \u2067x\u2069 end\ufffd"
