from email.message import EmailMessage

import pytest

from tests.helpers import STORY
from tests.readers.helpers import MILL, cited, read, sentences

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
def test_encodings_and_attachments(tmp_path, caplog, charset, transfer):
    message = mail(STORY[0], "Café", "Zoë Vale <zoe@example.org>")
    message.set_content(
        STORY[0].encode(charset), "text", "plain", cte=transfer, params={"charset": charset}
    )
    message.add_alternative(f"<p>{STORY[0]}", subtype="html")
    message.add_attachment(b"%PDF", "application", "pdf", filename="plan.pdf")
    cluster = read(tmp_path / "a.eml", bytes(message).replace(b"\n", b"\r\n"))
    assert cited(cluster) == [(STORY[0], " (Zoë Vale <zoe@example.org>, 2024-03-01)")]
    (document,) = cluster.documents
    assert (document.title, document.author, document.date) == ("Café", "Zoë Vale", "2024-03-01")
    assert "'plan.pdf'" in caplog.text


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
