import struct
import time
from datetime import UTC, datetime
from email.message import EmailMessage

import msgforge
import pytest
from olefile import OleFileIO
from oxmsg.storage import Storage, Stream

from relis_gym import RelisError
from tests.helpers import STORY
from tests.readers.helpers import MILL, cited, read, sentences, zipped

A, B, C, D = MILL


def mail(body, subject="Re: The mill", sender="Ann Vale <ann@example.org>", **options):
    message = EmailMessage()
    message["From"], message["Subject"] = sender, subject
    message["Date"] = "Fri, 01 Mar 2024 09:30:00 +0100"
    message.set_content(body, **options)
    return message


OUTLOOK = """From: Bo Orrin <bo@example.org>
Sent: Monday, February 26, 2024 9:00 AM
To: Ann
Subject: The mill
"""


@pytest.mark.parametrize(
    "body",
    [
        f"Hi Bo,\n\n{A} {B}\n\nOn Mon, 26 Feb at 09:00, Bo <\nbo@example.org> wrote:\n\n> {C}",
        f"{A} {B}\n\nOn 26 Feb 2024, at 09:00, Bo Orrin wrote:\n\n{C}",
        f"{A} {B}\n\nAm 26.02.2024 um 09:00 schrieb Bo Orrin:\n> {C}",
        f"{A} {B}\n\n________________________________\n{OUTLOOK}\n{C}",
        f"{A} {B}\n-----Original Message-----\n{C}",
        f"Bo Orrin writes:\n> {C}\n{A}\n>> {D}\n\n{B}",
        f"{A} {B}\n-- \nAnn Vale\n{C}",
        f"{A} {B}\n\nKind regards,\n\nAnn Vale\nHead of Milling | Oakham Ltd.\n+44 1632 960000",
        f"{A} {B}\n\nAnn\n\nSent from my iPhone",
        f"{A} {B}\n\nThanks,\nAnn\nThis email is confidential and\nonly for its addressee.",
        f"CAUTION: This email came from outside the company.\n\n{A}\n\n{B}",
        f"{A.replace('Oakham', 'Oakham<https://example.org/oakham>')} {B}\n[cid:logo.png@01]",
    ],
    ids=range(12),
)
def test_only_the_senders_own_words_are_read(tmp_path, body):
    assert sentences(tmp_path / "a.eml", bytes(mail(body))) == [A, B]


@pytest.mark.parametrize("line", ["Thanks!", "The auditor wrote:", "From: the north", "Ann"])
def test_what_only_resembles_an_ending_ends_nothing(tmp_path, line):
    assert sentences(tmp_path / "a.eml", bytes(mail(f"{A}\n\n{line}\n\n{B}"))) == [A, line, B]


@pytest.mark.parametrize(
    "page",
    [
        f"<div>{A}</div><div><br></div><div>{B}</div><div class=gmail_signature>{D}</div>"
        "<div class=gmail_quote><div class=gmail_attr>On Monday Bo wrote:<br></div>"
        f"<blockquote class=gmail_quote>{C}</blockquote></div>",
        f"<p>{A}<o:p></o:p></p><p>{B}</p><hr><div id=divRplyFwdMsg><b>From:</b> Bo<br>"
        f"<b>Sent:</b> Monday<br><b>Subject:</b> Mill</div><p>{C}</p>",
        f"{A}<blockquote type=cite>{C}</blockquote>{B}",
        f"<div style='display:none'>{C}</div><table><tr><td>{A}<tr><td>{B}</table>",
    ],
    ids=range(4),
)
def test_mail_in_html_alone(tmp_path, page):
    assert sentences(tmp_path / "a.eml", bytes(mail(page, subtype="html"))) == [A, B]


@pytest.mark.parametrize("charset", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("transfer", ["base64", "quoted-printable"])
def test_encodings(tmp_path, charset, transfer):
    message = mail(STORY[0], "Café", "Zoë Vale <zoe@example.org>")
    message.set_content(
        STORY[0].encode(charset), "text", "plain", cte=transfer, params={"charset": charset}
    )
    message.add_alternative(f"<p>{STORY[0]}", subtype="html")
    cluster = read(tmp_path / "a.eml", bytes(message).replace(b"\n", b"\r\n"))
    assert cited(cluster) == [(STORY[0], " (Zoë Vale <zoe@example.org>, 2024-03-01)")]
    (document,) = cluster.documents
    assert (document.title, document.author, document.date) == ("Café", "Zoë Vale", "2024-03-01")


def test_spaces_after_a_soft_line_break(tmp_path):
    data = bytes(mail(f"{A} {B}", cte="quoted-printable")).replace(b"=\n", b"=  \n")
    assert sentences(tmp_path / "a.eml", data) == [A, B]


def test_flowed_text(tmp_path):
    message = mail(A.replace("Oakham", "Oak \nham"), params={"format": "flowed", "delsp": "yes"})
    assert sentences(tmp_path / "a.eml", bytes(message)) == [A]


def test_a_forwarded_message_is_its_own_senders(tmp_path):
    body = f"{A}\n\n---------- Forwarded message ---------\n{OUTLOOK}\n{B}\n\n> {C}"
    assert cited(read(tmp_path / "a.eml", bytes(mail(body, "Fwd: The mill")))) == [
        (A, " (Ann Vale <ann@example.org>, 2024-03-01)"),
        (B, " (Bo Orrin <bo@example.org>, 2024-02-26)"),
    ]


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_a_mailbox(tmp_path, name):
    bodies = [f"{A}\n\n>From now on it is quiet.", f"> {A}", f"{B}\n\nFrom here we go on."]
    envelope = b"From ann@example.org Fri Mar  1 09:30:00 2024\n"
    box = b"\n".join(envelope + bytes(mail(body, sender="ann@example.org")) for body in bodies)
    first, third = (f"#message={n} (ann@example.org, 2024-03-01)" for n in (1, 3))
    assert cited(read(tmp_path / name, box)) == [
        (A, first),
        ("From now on it is quiet.", first),
        (B, third),
        ("From here we go on.", third),
    ]


ANN, BO = " (Ann Vale <ann@example.org>, 2024-03-01)", " (Bo Orrin <bo@example.org>, 2024-02-26)"
FROM_BO = "Bo Orrin <bo@example.org>"

# What each program writes between a reply and the message that it answers.
HISTORY = {
    "danish": f"Fra: {FROM_BO}\nSendt: 26. februar 2024 09:00\nTil: Ann\nEmne: Mølle\n",
    "finnish": f"Lähettäjä: {FROM_BO}\nLähetetty: ma 26. helmikuuta 2024 9.00\nAihe: Mylly\n",
    "french": f"De\xa0: {FROM_BO}\nEnvoyé\xa0: lundi 26 février 2024 09:00\nObjet\xa0: Moulin\n",
    "polish": f"Od: {FROM_BO}\nWysłano: poniedziałek, 26 lutego 2024 09:00\nTemat: Młyn\n",
    "russian": f"От: {FROM_BO}\nОтправлено: 26 февраля 2024 г. 9:00\nКому: Ann\nТема: Мельница\n",
    "chinese": f"发件人： {FROM_BO}\n发送时间： 2024年2月26日 9:00\n主题： 磨坊\n",
    "bold": f"*From:* {FROM_BO}\n*Sent:* 26 February 2024 09:00\n*Subject:* Mill\n",
    "wrapped": "From: Bo Orrin [mailto:bo@example.org]\nSent: 2/26/2024 9:00 AM\nTo: Ann;\n"
    + "Cy <cy@example.org>;\n" * 9
    + "Subject: Mill\n",
}
ATTRIBUTIONS = [
    f"---- On Mon, 26 Feb 2024 09:00:07 +0100 {FROM_BO} wrote ---",
    "---- On Mon, 26 Feb 2024 09:00:07 +0100 Bo Orrin\n<bo@example.org> wrote ----",
    f"Den man. 26. feb. 2024 kl. 09.00 skrev {FROM_BO}:",
    f"ma 26. helmik. 2024 klo 9.00 {FROM_BO} kirjoitti:",
    f"Le lun. 26 févr. 2024 à 09:00, {FROM_BO} a écrit\xa0:",
    f"2024年2月26日(月) 9:00 {FROM_BO}:",
    "-----Oprindelig meddelelse-----",
]


@pytest.mark.parametrize("heading", [*HISTORY.values(), *ATTRIBUTIONS], ids=range(15))
def test_history_in_other_languages_and_programs(tmp_path, heading):
    assert sentences(tmp_path / "a.eml", bytes(mail(f"{A}\n\n{heading}\n{C}"))) == [A]


@pytest.mark.parametrize(("language", "expected"), [("finnish", [A]), ("danish", [A, C])])
def test_vs_is_a_finnish_reply_and_a_danish_forward(tmp_path, language, expected):
    message = mail(f"{A}\n\n{HISTORY[language]}\n{C}", "VS: Mill")
    assert sentences(tmp_path / "a.eml", bytes(message)) == expected


def test_a_reply_under_a_new_subject_is_known_by_its_recipient(tmp_path):
    message = mail(f"{A}\n\n{OUTLOOK}\n{C}", "Oats")
    message["To"] = "bo@example.org"
    assert sentences(tmp_path / "a.eml", bytes(message)) == [A]


def test_a_journey_is_no_history(tmp_path):
    body = f"{A}\n\nFrom: Oakham\nTo: Brindle\nDate: 3 May\n\n{B}"
    assert sentences(tmp_path / "a.eml", bytes(mail(body)))[-1] == B


FORWARDS = {
    **{name: f"{heading}\n{B}" for name, heading in HISTORY.items()},
    "gmail": "---------- Forwarded message ---------\n"
    f"From: {FROM_BO}\nDate: Mon, Feb 26, 2024 at 9:00\u202fAM\nSubject: Mill\n"
    f"To: <a@b.org>\n\n\n{B}",
    "gmail german": "---------- Forwarded message ---------\n"
    f"Von: {FROM_BO}\nDate: Mo., 26. Feb. 2024 um 09:00 Uhr\nSubject: Mill\n\n{B}",
    "apple": "> Begin forwarded message:\n> \n"
    f"> From: {FROM_BO}\n> Subject: Mill\n> Date: 26 February 2024 at 09:00:07 CET\n> \n> {B}",
    "iphone": "Sent from my iPhone\n\nBegin forwarded message:\n\n"
    f"> From: {FROM_BO}\n> Date: February 26, 2024 at 9:00:07 PM PST\n"
    f"> Subject: Mill\n>\n> \ufeff{B}",
    "thunderbird": "-------- Forwarded Message --------\nSubject: \tMill\n"
    f"Date: \tMon, 26 Feb 2024 09:00:07 +0100\nFrom: \t{FROM_BO}\nTo: \tAnn\n\n\n\n{B}",
}


@pytest.mark.parametrize("subject", ["Fwd: Mill", "[mills] FW: Re: Mill", "For your files"])
@pytest.mark.parametrize("program", FORWARDS)
def test_a_forward_keeps_its_sender_and_date_under_any_subject(tmp_path, program, subject):
    message = mail(f"{A}\n\n{FORWARDS[program]}", subject)
    assert cited(read(tmp_path / "a.eml", bytes(message))) == [(A, ANN), (B, BO)]


@pytest.mark.parametrize(
    "page",
    [
        f"<div>{A}</div><div class=gmail_quote><div class=gmail_attr>---------- Forwarded message "
        "---------<br>From: <b>Bo Orrin</b> &lt;<a href=mailto:b>bo@example.org</a>&gt;<br>Date: "
        f"Mon, Feb 26, 2024 at 9:00 AM<br>Subject: Mill<br></div><br><div>{B}</div></div>",
        f"{A}<blockquote type=cite><div>Begin forwarded message:</div><div><b>From: </b>Bo Orrin "
        "&lt;bo@example.org&gt;</div><div><b>Date: </b>26 February 2024 at 09:00</div>"
        f"<div>{B}<blockquote type=cite>{C}</blockquote></div></blockquote>",
        f"<p>{A}<div>-------- Forwarded Message --------<table class=moz-email-headers-table>"
        "<tr><th>Subject:<td>Mill<tr><th>Date:<td>Mon, 26 Feb 2024 09:00 +0100"
        f"<tr><th>From:<td>Bo Orrin &lt;bo@example.org&gt;</table><p>{B}</div>",
    ],
    ids=["gmail", "apple", "thunderbird"],
)
def test_a_forward_in_html_alone(tmp_path, page):
    message = mail(page, "Oats", subtype="html")
    assert cited(read(tmp_path / "a.eml", bytes(message))) == [(A, ANN), (B, BO)]


@pytest.mark.parametrize("program", ["gmail", "apple", "bold"])
def test_a_message_forwarded_twice(tmp_path, program):
    inner = f"{C}\n\nThanks,\nCy\n\n{FORWARDS[program]}"
    body = (
        f"{A}\n\nFrom: Cy <cy@example.org>\nSent: 28 Feb 2024 10:00\nSubject: FW: Mill\n\n{inner}"
    )
    assert cited(read(tmp_path / "a.eml", bytes(mail(body, "FW: Mill")))) == [
        (A, ANN),
        (C, " (Cy <cy@example.org>, 2024-02-28)"),
        (B, BO),
    ]


def test_a_reply_to_a_forward_repeats_none_of_it(tmp_path):
    quoted = "> " + f"{C}\n\n{FORWARDS['gmail']}".replace("\n", "\n> ")
    message = mail(f"{A}\n\n{ATTRIBUTIONS[2]}\n{quoted}", "Re: Fwd: Mill")
    assert sentences(tmp_path / "a.eml", bytes(message)) == [A]


@pytest.mark.parametrize(
    "written",
    [
        A.replace("Oakham", "Oakham <https://example.org/oakham>"),
        A.replace("Oakham", "Oakham\n<https://example.org/oakham>"),
        A.replace("Oakham", "[Oakham](https://example.org/oakham)"),
        A.replace("Oakham", "Oakham [https://example.org/oakham]"),
        A.replace("at Oakham", "*at Oakham*"),
        A.replace("Oakham", '<a href="https://example.org"><b>Oakham</b></a>') + "<br>",
        A.replace(" Oakham", "&nbsp;Oakham"),
        f"<html><body><p>{A}</p></body></html>",
        f"[You don't often get email from a@example.org. Learn why this is important at\n"
        f"https://example.org/why ]\n\nHi Bo,\n\n{A}",
        f"Sie erhalten nicht oft eine E-Mail von a@example.org. Erfahren Sie, warum dies "
        f"wichtig ist<https://example.org>\n{A}",
        f"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n{A}\n"
        "-----BEGIN PGP SIGNATURE-----\nx",
    ],
    ids=range(11),
)
def test_links_markup_and_banners_stay_out_of_sentences(tmp_path, written):
    assert sentences(tmp_path / "a.eml", bytes(mail(written))) == [A]


@pytest.mark.parametrize("text", ["If x<b and b>y, then 2*3*4 is it.", "Put <name> in a <p> tag."])
def test_what_only_resembles_markup_stays(tmp_path, text):
    assert sentences(tmp_path / "a.eml", bytes(mail(text))) == [text]


def test_a_stuffed_line_of_flowed_text_is_no_quotation(tmp_path):
    body = f"Of the sacks \n >90% passed.\n\n >80% were dry.\n> {C[:9]} \n> {C[10:]}\n{A}"
    message = mail(body, params={"format": "flowed"})
    expected = ["Of the sacks >90% passed.", ">80% were dry.", A]
    assert sentences(tmp_path / "a.eml", bytes(message)) == expected


@pytest.mark.parametrize(
    ("charset", "text"),
    [
        ("iso-2022-jp", "工場は月曜日に閉鎖されました。"),
        ("gb18030", "石头"),
        ("gb2312", "磨坊关门了。"),
    ],
)
def test_a_declared_charset_holds(tmp_path, charset, text):
    message = mail("")
    body = f"{A * 20}\n\n{text}".encode(charset)
    message.set_content(body, "text", "plain", params={"charset": charset})
    assert sentences(tmp_path / "a.eml", bytes(message))[-1] == text


def test_text_around_a_picture_and_a_file(tmp_path, caplog):
    message = mail(A)
    message.add_attachment(b"x", "image", "png", filename="a.png", disposition="inline")
    message.add_attachment(B, disposition="inline")
    message.add_attachment(C, filename="c.txt", disposition="inline")
    assert cited(read(tmp_path / "a.eml", bytes(message))) == [
        (A, ANN),
        (B, ANN),
        (C, f"#attachment=c.txt{ANN}"),
    ]
    assert not caplog.text


def multipart(subtype, *parts, headers=""):
    body = "".join(f"--{subtype}\n{part}\n" for part in parts)
    return f"{headers}Content-Type: multipart/{subtype}; boundary={subtype}\n\n{body}--{subtype}--"


def test_a_digest_and_signed_mail(tmp_path, caplog):
    posts = [f"\n{mail(text, sender=FROM_BO)}" for text in (B, C)]
    mixed = multipart("mixed", f"\n{A}", multipart("digest", *posts))
    signature = "Content-Type: application/pgp-signature\n\nxyz"
    cluster = read(tmp_path / "a.eml", multipart("signed", mixed, signature, headers="From: Ann\n"))
    assert [(d.text, d.part, d.author) for d in cluster.documents] == [
        (A, None, "Ann"),
        (B, "attachment=1", "Bo Orrin"),
        (C, "attachment=2", "Bo Orrin"),
    ]
    assert not caplog.text


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "envelope", ["From ", "From - Fri Mar 01 2024", f"From {'list-' * 30}@example.org  Fri Mar  1"]
)
def test_every_separator_of_a_mailbox(tmp_path, envelope, line_end):
    bodies = [f"{A}\n\nFrom here we go on.\nNote: it is far.", B, C]
    box = "".join(f"{envelope}\n{mail(body)}\n" for body in bodies).replace("\n", line_end)
    assert [document.text for document in read(tmp_path / "a.mbox", box).documents] == bodies


def test_attachments_are_cited_through_their_message(tmp_path):
    inner = mail(C, sender=FROM_BO)
    inner.add_attachment(zipped({"d.md": D}), "application", "zip", filename="more.zip")
    message = mail(A)
    message.add_attachment(f"id,text\n1,{B}\n", subtype="csv", filename="rows.csv")
    message.add_attachment(b"x", "application", "msword", filename="old.doc")
    message.add_attachment(inner, filename="earlier.eml")
    cluster = read(tmp_path / "a.mbox", b"From -\n" + bytes(message))
    assert cited(cluster) == [
        (A, f"#message=1{ANN}"),
        (B, f"#message=1&attachment=rows.csv&row=2{ANN}"),
        (C, f"#message=1&attachment=earlier.eml ({FROM_BO}, 2024-03-01)"),
        (
            D,
            f"#message=1&attachment=earlier.eml&attachment=more.zip&file=d.md"
            f" ({FROM_BO}, 2024-03-01)",
        ),
    ]
    ((name, reason),) = cluster.skipped
    assert name == f"{tmp_path / 'a.mbox'}#message=1&attachment=old.doc"
    assert "old Word files" in reason
    with pytest.raises(RelisError, match=r"old\.doc"):
        read(tmp_path / "a.mbox", strict=True)


def test_messages_within_messages_end_at_the_limit(tmp_path):
    message = mail(B)
    for _ in range(8):
        inner, message = message, mail(A)
        message.add_attachment(inner)
    cluster = read(tmp_path / "a.eml", bytes(message))
    assert len(cluster.documents) == 6
    assert "nesting limit of 5" in cluster.skipped[0][1]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_mail_saved_as_text(tmp_path, encoding):
    saved = "From:\t{}\nSent:\t{} 9:41 AM\nTo:\tCy\nSubject:\tRE: The mill\n\n{}\n\n"
    text = saved.format(
        "Ann Vale <ann@example.org>", "Friday, March 1, 2024", f"{A}\n\n{OUTLOOK}\n{C}"
    )
    text += saved.format(FROM_BO, "Monday, February 26, 2024", B)
    assert cited(read(tmp_path / "a.txt", text.encode(encoding))) == [(A, ANN), (B, BO)]


def test_a_messages_source_saved_as_text(tmp_path):
    source = bytes(mail(STORY[0], cte="quoted-printable"))
    assert cited(read(tmp_path / "a.txt", source)) == [(STORY[0], ANN)]


@pytest.mark.parametrize("kind", ["text_body", "html_body"])
def test_outlooks_own_format(tmp_path, kind):
    body = f"{STORY[0]}\n\n{OUTLOOK}\n{C}"
    message = msgforge.Message(
        "RE: Café",
        sender=("ann@example.org", "Ann Vale"),
        sent=datetime(2024, 3, 1, 9, tzinfo=UTC),
        **{kind: body.replace("\n", "<br>") if kind == "html_body" else body},
    )
    message.attach_bytes("plan.txt", B.encode())
    message.attach_bytes("logo.png", b"x", "image/png", content_id="logo")
    cluster = read(tmp_path / "a.msg", message.as_bytes())
    assert cited(cluster) == [(STORY[0], ANN), (B, f"#attachment=plan.txt{ANN}")]
    assert (cluster.documents[0].title, cluster.skipped) == ("RE: Café", ())


def test_a_digest_in_plain_text(tmp_path):
    post = "Message: {}\nDate: Mon, 26 Feb 2024 09:00:00 +0100\nFrom: {}\nSubject: Re: Mill\n"
    post += "Message-ID: <1@example.org>\nContent-Type: text/plain\n\n{}\n\n> {}\n\n-------\n\n"
    body = "Today's Topics:\n\n   1. Re: Mill (Bo Orrin)\n\n"
    body += post.format(1, FROM_BO, A, D) + post.format(2, FROM_BO, B, A)
    message = mail(body, "Mills Digest, Vol 3, Issue 1")
    assert cited(read(tmp_path / "a.eml", bytes(message))) == [(A, BO), (B, BO)]


def test_a_forward_below_a_quotation(tmp_path):
    body = f"{ATTRIBUTIONS[0].strip('- ')}:\n> {C}\n\n{A}\n\n{FORWARDS['gmail']}"
    assert cited(read(tmp_path / "a.eml", bytes(mail(body)))) == [(A, ANN), (B, BO)]


def test_an_outlook_message_with_rich_text_alone(tmp_path, monkeypatch):
    for name in ("_BODY", "_HTML"):  # the writer always adds these
        monkeypatch.setattr(f"relis_gym.readers.mail.outlook.{name}", 0)
    message = msgforge.Message("Mill", html_body=f"<p>{A}</p><p>{STORY[0]}</p>")
    assert sentences(tmp_path / "a.msg", message.as_bytes()) == [A, STORY[0]]


@pytest.mark.parametrize("header_size", [24, 32])
def test_an_outlook_message_within_another(tmp_path, monkeypatch, header_size):
    outer = msgforge.Message("Outer", text_body=A).attach_bytes("inner.msg", b"").as_bytes()
    storage = Storage.from_ole(OleFileIO(outer))
    inner = Storage.from_ole(OleFileIO(msgforge.Message("Inner", text_body=B).as_bytes()))
    # The writer cannot enclose a message, so its place is made by hand.
    inner.path = "__substg1.0_3701000D"
    (properties,) = (stream for stream in inner.streams if "properties" in stream.name)
    properties.bytes_ = properties.bytes_[32 - header_size :]
    next(storage.iter_attachment_storages()).storages = (inner,)
    monkeypatch.setattr(Storage, "from_ole", lambda file: storage)
    assert cited(read(tmp_path / "a.msg", outer)) == [(A, ""), (B, "#attachment=inner.msg")]


@pytest.mark.parametrize(
    "own",
    [
        "External doors are sound, but the outside stairs have rotted.",
        "External email will be down on Friday.",
        "Warning: the external disk with our email has failed.",
        "Caution: do not open the sluice before noon.",
        "This email came from outside the company, so I have not opened it.",
        "Disclaimer: I counted the sacks in the dark.",
        "This message is confidential: the miller resigns on Friday.",
        "To unsubscribe a member, ask the clerk.",
        "You are receiving this message because your rent is late.",
    ],
)
def test_what_only_resembles_a_banner_or_a_footer_stays(tmp_path, own):
    assert sentences(tmp_path / "a.eml", bytes(mail(f"{own}\n\n{A}\n\n{own}"))) == [own, A, own]


@pytest.mark.parametrize(
    "body",
    [
        "CAUTION: This email originated from outside of the organization. Do not click links or\n"
        f"open attachments unless you know the sender.\n{A} {B}",
        f"[EXTERNAL EMAIL] DO NOT CLICK links or attachments from strangers.\n\n{A} {B}",
        f"*** External Sender ***\n\n{A} {B}",
        f"{A} {B}\n\nDISCLAIMER: This e-mail is for the intended recipient alone.",
        f"{A} {B}\n\n--\nAnn Vale, Miller\n{C}\n\nOakham Ltd.",
        f"{A}\n\n--\n\n{B}",
        f"{A}\n-- \n{B.replace(' in ', f'{chr(10)}in ')}",
        f"{A}\n\n-- \nAnn Vale\n\n{B}",
        f"{A}\n\nSent from my iPhone\n\n> {C}\n\n{B}",
        f"{A} {B}\n-------------- next part --------------\nAn HTML attachment was scrubbed...",
        f"{A} {B}\n\nCheers,\nAnn\n\n" + f"> {C}\n" * 99 + "\n--\nDr Ann B. Vale\nOakham",
    ],
    ids=range(11),
)
def test_banners_and_rules_take_no_text_with_them(tmp_path, body):
    assert sentences(tmp_path / "a.eml", bytes(mail(body))) == [A, B]


@pytest.mark.parametrize("subject", ["Mill", "Re: Mill", "Fwd: Mill"])
@pytest.mark.parametrize(
    "line",
    [
        "On 3 March 2024, the inspector wrote:",
        "On 3 March at 10:15, the inspector wrote:",
        "Our agent (cy@example.org) wrote:",
        "Am 12.03.2024 schrieb der Müller:",
        "== Original plan ==",
        "--\nSecond notice",
    ],
)
def test_the_sender_goes_on_after_an_introduction(tmp_path, line, subject):
    message = mail(f"{A}\n\n{line}\n\n{B}", subject)
    assert cited(read(tmp_path / "a.eml", bytes(message)))[-1] == (B, ANN)


@pytest.mark.parametrize("last", ["Bring gloves.", B.replace(" in ", "\nin ")])
def test_a_short_or_wrapped_sentence_is_no_signature(tmp_path, last):
    found = sentences(tmp_path / "a.eml", bytes(mail(f"{A}\n\nThanks!\n\n{last}")))
    assert found[-1] == last.replace("\n", " ")


@pytest.mark.parametrize("unit", ["-", "=", "_", "*", "- ", "--\n"])
def test_a_long_rule_takes_no_time(tmp_path, unit):
    sentences(tmp_path / "a.eml", bytes(mail(A)))
    started = time.process_time()
    assert sentences(tmp_path / "a.eml", f"From: Ann\n\n{A}\n\n{unit * 50_000} end")[0] == A
    assert time.process_time() - started < 3


def test_deleted_mail_is_left_out(tmp_path):
    flags = [": 0009", ": 0001", "2: 00200000", ": damaged"]
    messages = zip(flags, map(mail, MILL), strict=True)
    box = "".join(f"From -\nX-Mozilla-Status{flag}\n{message}\n" for flag, message in messages)
    found = cited(read(tmp_path / "a.mbox", box))
    assert found == [(B, f"#message=2{ANN}"), (D, f"#message=4{ANN}")]


@pytest.mark.parametrize(
    ("sender", "name"),
    [
        ("ann at example.org (Ann Vale)", "Ann Vale"),
        ("ann en example.org (Vale, Ann (Mill))", "Vale, Ann (Mill)"),
        ("ann at example.org\n (=?utf-8?q?Zo=C3=AB_Vale?=)", "Zoë Vale"),
        ("ann@example.org (Zoë Vale)", "Zoë Vale"),
        ("ann at example.org (ann at example.org)", "ann@example.org"),
    ],
)
def test_the_sender_in_a_lists_archive(tmp_path, sender, name):
    box = f"From ann at example.org  Fri Mar  1 09:30:00 2024\nFrom: {sender}\n\n{A}"
    assert read(tmp_path / "2024-March.txt", box).documents[0].author == name


@pytest.mark.parametrize(
    ("declared", "actual"),
    [("iso-8859-15",) * 2, ("ibm858",) * 2, ("us-ascii", "cp1252"), ("latin1", "utf-8")],
)
@pytest.mark.parametrize(
    ("name", "opening"), [("a.txt", ""), ("a.csv", "text\n"), ("a.htm", "<p>")]
)
def test_an_attachment_has_its_own_charset(tmp_path, name, opening, declared, actual):
    message, text = mail(A), "A sack of oats costs €9 at the mill."
    data = f"{opening}{text}".encode(actual)
    message.add_attachment(data, "text", "plain", filename=name, params={"charset": declared})
    assert sentences(tmp_path / "a.eml", bytes(message)) == [A, text]


@pytest.mark.parametrize("padding", [0, 4, 8])
@pytest.mark.parametrize(
    ("saved", "sent", "codec", "text"),
    [
        (950, 950, "cp950", "磨坊星期一關門了。"),
        (936, 936, "gbk", "磨坊星期一關門了。"),
        (None, 50220, "cp932", "工場①は月曜日に閉鎖されました。"),
        (874, 874, "cp874", "โรงสีปิดเมื่อวันจันทร์"),
        (1251, 20866, "cp1251", "Старая мельница закрылась в понедельник."),
        (None, 28591, "cp1252", "They don’t pay €9 for ½ a sack."),
        (None, 65001, "cp1252", "They don’t pay €9 for ½ a sack."),
    ],
)
def test_outlooks_code_pages_and_padding(tmp_path, monkeypatch, saved, sent, codec, text, padding):
    pages = [(tag, page) for tag, page in ((0x3FFD, saved), (0x3FDE, sent)) if page]
    table = b"".join(struct.pack("<HHIQ", 3, tag, 6, page) for tag, page in pages)
    streams = [Stream(f"__substg1.0_{tag}001E", text.encode(codec)) for tag in ("0037", "1000")]
    streams.append(Stream("__properties_version1.0", bytes(32) + table + bytes(padding)))
    # The writer makes only Unicode messages.
    monkeypatch.setattr(Storage, "from_ole", lambda file: Storage("", tuple(streams), ()))
    (document,) = read(tmp_path / "a.msg", msgforge.Message("Mill").as_bytes()).documents
    assert (document.title, document.text) == (text, text)
