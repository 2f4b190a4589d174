import json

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


def slack(user, text, **more):
    return {"type": "message", "user": user, "text": text, "ts": "1.0", **more}


def test_an_export_from_slack(tmp_path):
    ann, bo = ({"user_profile": {"real_name": name}} for name in ("Ann", "Bo"))
    messages = [
        slack("U2", "<@U2> has joined the channel", subtype="channel_join"),
        slack("U1", "Ask <@U2> for the <https://example.org|*new* map> in <#C1|mill>.", **ann),
        slack("U2", "Oats &amp; rye come on ~Monday~ _Friday_, 2*3*4 sacks in `bay_2`.", **bo),
        slack("U1", f"{A}\n{B}"),
        slack("U1", None),
    ]
    assert cited(read(tmp_path / "a.json", json.dumps(messages))) == [
        ("Ann: Ask @Bo for the new map in #mill.", " (Ann)"),
        ("Bo: Oats & rye come on Friday, 2*3*4 sacks in bay_2.", " (Bo)"),
        *SAID[:2],
    ]
    assert read(tmp_path / "a.json", column="text").documents[0].row == 1


def test_an_export_from_telegram(tmp_path):
    messages = [
        {"type": "service", "actor": "Ann", "action": "create_group", "text": ""},
        {"type": "message", "from": "Ann", "text": [A[:9], {"type": "bold", "text": A[9:]}]},
        {"type": "message", "from": "Ann", "forwarded_from": "Bo", "text": B},
        {"type": "message", "from": None, "text": C},
    ]
    chat = {"name": "Mill", "type": "private_group", "id": 1, "messages": messages}
    cluster = read(tmp_path / "a.json", json.dumps(chat))
    assert cited(cluster) == [(f"Ann: {A}", " (Ann)"), (f"Bo: {B}", " (Bo)"), (C, "")]
    assert cluster.documents[0].title == "Mill"
    account = read(tmp_path / "b.json", json.dumps({"chats": {"list": [chat, chat]}}))
    assert [document.part for document in account.documents] == ["chat=1", "chat=2"]


def test_a_page_from_telegram(tmp_path):
    bodies = [
        f'<div class="from_name">Ann</div><div class="text">{A}<br>{B}</div>',
        f'<div class="forwarded body"><div class="from_name">Bo <span>1.3.26</span></div>'
        f'<div class="text">{C}</div></div>',
        f'<div class="text">{D}</div>',
    ]
    form = '<div class="message default clearfix"><div class="body">{}</div></div>'
    assert cited(read(tmp_path / "messages.html", "".join(map(form.format, bodies)))) == [
        *SAID[:2],
        (f"Bo: {C}", " (Bo)"),
        (f"Ann: {D}", " (Ann)"),
    ]
