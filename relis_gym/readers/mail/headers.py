"""Who wrote a message and when: from its own headers, or from those that a later one copies."""

import re
from contextlib import suppress
from email.utils import parseaddr, parsedate_to_datetime
from typing import NamedTuple

from relis_gym.readers.prose import tidy
from relis_gym.text.dates import date_in_header

# As Outlook, Gmail, Apple Mail and Thunderbird name them in each language.
_NAMES_OF_FIELD = {
    "sender": "from von de da van från fra od lähettäjä feladó kimden dari expéditeur nadawca "
    "de·la от від από מאת من 发件人 寄件者 差出人 送信元 보낸·사람 보낸사람",
    "date": "sent date gesendet datum envoyé enviado enviado·el enviada enviada·em fecha inviato "
    "data verzonden skickat sendt dato lähetetty päivämäärä päiväys wysłano wysłane odesláno "
    "elküldve dátum gönderildi tarih dikirim tanggal trimis отправлено дата надіслано στάλθηκε "
    "ημερομηνία נשלח תאריך التاريخ تم·الإرسال 发送时间 日期 时间 寄件日期 送信日時 日付 "
    "보낸·날짜 날짜",
    "subject": "subject betreff objet sujet asunto assunto oggetto onderwerp ämne emne aihe temat "
    "předmět tárgy konu subjek subiect тема θέμα נושא الموضوع 主题 主旨 件名 제목",
    "recipients": "to cc an à para a aan till til pour vastaanottaja do komu címzett kime kepada "
    "către kopie kopi kopia kopio copie dw кому копия προς אל إلى 收件人 抄送 副本 宛先 "
    "받는·사람 받는사람 참조",
    "other": "bcc reply-to antwort·an répondre·à importance priority attachments anlagen "
    "organization newsgroups message-id content-type",
}
_FIELD_OF_NAME = {
    name.replace("·", " "): field
    for field, names in _NAMES_OF_FIELD.items()
    for name in names.split()
}
_FIELD = re.compile(r"[* ]{0,4}([^\s:：*][^:：*]{0,15}?)\s?[:：]\**(.*)")
_MAILTO = re.compile(r"\[mailto:([^\[\]]*)\]")
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w.-]+\w")
# The old form of a sender. A list's archive also spells out the "@", in its own language.
_NAME_IN_BRACKETS = re.compile(r"([\w.+=-]+)(?:@| \w{1,3} )([\w-]+\.[\w.-]+)(?: \((.*)\))?")
_PREFIXES = re.compile(r"(?:\s*(?:\[[^\[\]]{0,40}\]|[^\W\d]{1,7}(?:\[\d+\])? ?[:：]))*\s*")
_PREFIX = re.compile(r"([^\W\d]+)(?:\[\d+\])? ?[:：]")
_FORWARD = frozenset(
    "fw fwd wg tr rv enc i doorst vb vl pd ilt továbbítás πρθ пересл 转发 轉寄 転送 전달".split()  # noqa: SIM905
)
_REPLY = frozenset(
    "re aw sv antw r res rif odp vá ynt bls atb ответ отв απ σχετ 回复 答复 回覆 返信 회신".split()  # noqa: SIM905
)
_LONGEST_BLOCK = 60  # lines


class Headers(NamedTuple):
    sender: str = ""
    date: str = ""
    subject: str = ""
    recipients: str = ""

    @property
    def name(self) -> str:
        if "<" in self.sender and not self.sender.startswith("<"):  # a comma may be unquoted
            return self.sender.partition("<")[0].strip(' "')
        name, address = parseaddr(self.sender)
        return name or (address if "@" in address else self.sender)

    @property
    def day(self) -> str | None:
        with suppress(ValueError, OverflowError):
            return date_in_header(self.date) or parsedate_to_datetime(self.date).date().isoformat()
        return None

    @property
    def label(self) -> str | None:
        return ", ".join(filter(None, [self.sender, self.day])) or None

    @property
    def topic(self) -> str:
        """The subject without "Re:", "Fwd:" and a list's tag."""
        return _PREFIXES.sub("", self.subject, count=1).casefold()

    @property
    def is_forward(self) -> bool:
        return self._prefix() in _FORWARD

    @property
    def is_reply(self) -> bool:
        return self._prefix() in _REPLY

    def is_addressed_to(self, other: "Headers") -> bool:
        address = _ADDRESS.search(other.sender)
        known_as = address[0] if address else other.name
        return bool(known_as) and known_as.casefold() in self.recipients.casefold()

    def _prefix(self) -> str:
        """The first one that tells, as the latest step puts its own in front."""
        opening = self.subject[: len(self.subject) - len(_PREFIXES.sub("", self.subject, count=1))]
        prefixes = (prefix.casefold() for prefix in _PREFIX.findall(opening))
        return next((prefix for prefix in prefixes if prefix in _FORWARD | _REPLY), "")


def address_in(text: str) -> str:
    """The first mail address in the text, or ""."""
    found = _ADDRESS.search(text)
    return found[0] if found else ""


def plain_sender(sender: str) -> str | None:
    """`Ann Vale <ann@example.org>` for `ann at example.org (Ann Vale)`. None for any other form."""
    if not (found := _NAME_IN_BRACKETS.fullmatch(sender)):
        return None
    address = f"{found[1]}@{found[2]}"
    return f"{found[3]} <{address}>" if found[3] and found[2] not in found[3] else address


def copied_headers(lines: list[str], place: int) -> tuple[Headers, int] | None:
    """The headers of an earlier message, if they start at this line, and the line after them."""
    if not _field(lines[place]):
        return None
    values: dict[str, str] = {}
    end = place
    last = ""
    for number in range(place, min(len(lines), place + _LONGEST_BLOCK)):
        line = lines[number]
        is_adjacent = number == end
        if found := _field(line):
            last, value = found
            if last in values and last not in {"recipients", "other"}:
                break
        elif not line.strip():
            continue
        elif is_adjacent and _is_wrapped(lines, number, last):
            value = line
        else:
            break
        values[last] = f"{values.get(last, '')} {value}"
        end = number + 1
    headers = Headers(*(tidy(values.get(field, "")) for field in Headers._fields))
    # "From: London", "To: Paris" and "Date: 3 May" make a journey.
    is_dated_mail = headers.date and ("@" in headers.sender or ":" in headers.date)
    if headers.sender and ("subject" in values or is_dated_mail):
        sender = plain_sender(headers.sender) or _MAILTO.sub(r"<\1>", headers.sender)
        return headers._replace(sender=sender), end
    return None


def _field(line: str) -> tuple[str, str] | None:
    found = _FIELD.fullmatch(line)
    field = _FIELD_OF_NAME.get(found[1].casefold()) if found else None
    return (field, found[2]) if found and field else None


def _is_wrapped(lines: list[str], place: int, field: str) -> bool:
    """Whether the line goes on with the header above it."""
    following = "".join(lines[place + 1 : place + 2])
    ends_a_long_one = (
        len(lines[place - 1]) > 60 and not following.strip() and len(lines[place]) < 60
    )
    lists_addresses = field in {"sender", "recipients"} and "@" in lines[place]
    return lists_addresses or ends_a_long_one or _field(following) is not None
