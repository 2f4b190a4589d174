"""RTF, written out as HTML so that one set of rules says what is seen.

Libraries for it keep hidden and struck-out words, and flatten exponents and tables.
"""

import html
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from relis_gym.readers import office
from relis_gym.readers.markup import blocks, parse
from relis_gym.readers.prose import Block, to_document, word_set
from relis_gym.readers.source import Source, is_utf8
from relis_gym.readers.subtitles import with_named_turns
from relis_gym.readers.typography import EMPTY_BOX, TICKED_BOX, as_shown
from relis_gym.readers.visible import keep_visible
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document
from relis_gym.text.sentences import GAP, SENTENCE_END, split_sentences

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|(?P<brace>[{}])"
    rb"|(?P<text>(?:[^\\{}]++|\\'[0-9a-fA-F]{2}|\\[\\{}])++)|\\(?P<sign>.)",
    re.S,
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n]", re.S)
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")
_PADDING = re.compile(rb"\s*\0")
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL (\d{1,5}) .*?\\f "([^"]+)"')
_HEADING = re.compile(r"heading ([1-6])|title", re.I)
_NOT_PROSE = re.compile(r"toc \d|contents \d|caption|table$|figure$|bibliography", re.I)
_OF_CHARACTER = word_set("b cb cf chcbpat deleted f fs highlight strike striked super up v")
_OF_PARAGRAPH = word_set("cbpat intbl ls outlinelevel s")
_CODEC_OF_WORD = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}
_CODEC_OF_CHARSET = {
    0: "cp1252", 77: "mac_roman", 78: "shift_jis", 79: "euc_kr", 80: "gb2312", 81: "big5",
    84: "mac_arabic", 85: "mac_greek", 86: "mac_turkish", 88: "mac_latin2", 89: "mac_cyrillic",
    128: "cp932", 129: "cp949", 130: "cp1361", 134: "cp936", 136: "cp950", 161: "cp1253",
    162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251",
    222: "cp874", 238: "cp1250", 254: "cp437", 255: "cp850",
}  # fmt: skip
_SIGNS = {
    "~": "\xa0", "-": "\xad", "_": "‑", "bullet": "•", "emdash": "—", "endash": "–",
    "emspace": "\u2003", "enspace": "\u2002", "qmspace": "\u2005", "tab": "\t", "page": "\n\n",
    "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”",
}  # fmt: skip
# Groups whose text is not the body's. Any that the format added later opens with "\*".
_DESTINATIONS = word_set(
    "* aftncn aftnsep aftnsepc annotation author buptim category colortbl comment company creatim "
    "do doccomm falt filetbl fldinst fonttbl footer footerf footerl footerr footnote ftncn ftnsep "
    "ftnsepc generator header headerf headerl headerr info keywords listoverridetable listtable "
    "listtext manager mmath mmathPict mmathPr nonesttables nonshppict object operator panose pict "
    "pn pntext printim private result revtbl revtim rxe shp shpgrp shprslt sp stylesheet subject "
    "tc template title txe upr xe xmlattrname xmlattrvalue xmlclose xmlopen bkmkend bkmkstart"
)
_UNREAD = "\ufffd"  # makes its sentence unusable, as leaving a formula out would make it false
_CUT = "\ufffc"  # where the file breaks off
_DEEPEST = 1000


@dataclass
class _Group:
    """What a pair of braces confines."""

    settings: dict[str, int] = field(default_factory=dict)
    destination: str = ""  # what its text is, if not the body
    in_box: bool = False


def read(source: Source) -> list[Document]:
    """The visible text of an RTF file. Damage is warned of, and the rest is read."""
    if not source.data.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{\\rtf"):
        raise RelisError("it is damaged, or not an RTF file")
    with office.damage_named("an RTF file"):
        walk = _Walk()
        page = walk.html(_with_utf8_escaped(source.data))
        page = page.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if walk.damage:
        source.warn(f"{source.name} is damaged: {walk.damage}")
    found = with_named_turns(list(map(_before_cut, blocks(keep_visible(parse(page))))))
    title = walk.aside["title"]
    author = walk.aside["author"]
    return [to_document(found, source.name, title=title, author=author)]


def _with_utf8_escaped(data: bytes) -> bytes:
    """Scripts write UTF-8 straight into RTF, whatever code page it names."""

    def escaped(run: re.Match[bytes]) -> bytes:
        units = memoryview(run[0].decode().encode("utf-16")).cast("H")[1:]
        return b"{%b}" % b"".join(b"\\u%d" % unit for unit in units)

    return _BEYOND_ASCII.sub(escaped, data[data.index(b"{") :]) if is_utf8(data) else data


def _before_cut(block: Block) -> Block:
    """Half a sentence can be false, as "a grant of 15" is of 15,000."""
    if not block.text.endswith((_CUT, f"{_CUT}.")):  # a table's row gets a full stop
        return block
    text = block.text.rpartition(_CUT)[0].rstrip()
    if not SENTENCE_END.search(text[-8:]):
        text = text[: max((start for _, start, _ in split_sentences(text, "en")), default=0)]
    return block._replace(text=text)


def _tokens(data: bytes) -> Iterator[re.Match[bytes]]:
    place = data.index(b"{")
    while token := _TOKEN.match(data, place):
        place = token.end() + (max(int(token["number"] or 0), 0) if token["word"] == b"bin" else 0)
        yield token


class _Walk:
    def __init__(self) -> None:
        self.aside: dict[str, str] = defaultdict(str)  # the text of each destination
        self.damage = ""
        self._groups = [_Group()]
        self._codec = "cp1252"
        self._default_font = 0
        self._fallback = 0
        self._codecs: dict[int, str] = {}
        self._names: dict[tuple[str, int], str] = defaultdict(str)  # of fonts and styles
        self._colours: list[str] = []
        self._channels: list[int] = []
        self._pieces: dict[bool, list[str]] = {False: [], True: []}  # of the body, and of a box
        self._opening = ""  # the tag around the latest text
        self._page: list[str] = []
        self._table = Table()

    def html(self, data: bytes) -> str:
        end = len(data.rstrip(b"} \t\r\n\0\x1a"))
        for token in _tokens(data):
            if token["text"]:
                self._text(_ESCAPE.sub(_unescaped, token["text"]))
                continue
            awaits_likeness = self._fallback > 0
            self._fallback = 0
            if token["brace"] == b"{":
                self._groups.append(replace(self._group, settings=dict(self._group.settings)))
                if len(self._groups) > _DEEPEST:
                    raise RelisError("it is damaged: its groups nest too deep")
            elif not token["brace"]:
                word = (token["word"] or token["sign"]).decode("latin-1")
                if not (awaits_likeness and _is_character(word)):
                    self._word(word, int(token["number"] or 1))
            elif len(self._groups) > 2:
                self._groups.pop()
            elif token.end() > end or _PADDING.match(data, token.end()):
                break
            else:
                self.damage = "a brace closes it early, and what follows was read too"
        else:
            self.damage = "it is cut short or lacks a closing brace, so text may be missing"
            self._pieces[self._group.in_box].append(_CUT)
        self._end_paragraph()
        return "".join(self._page) + self._table.close()

    @property
    def _group(self) -> _Group:
        return self._groups[-1]

    def _word(self, word: str, number: int) -> None:
        group = self._group
        settings = self._group.settings
        if word in _OF_CHARACTER or word in _OF_PARAGRAPH or word == "uc":
            settings[word] = number
        elif word in {"plain", "pard", "nosupersub"}:
            for name in {"plain": _OF_CHARACTER, "pard": _OF_PARAGRAPH}.get(word, ("super", "up")):
                settings.pop(name, None)
        elif word == "u":
            self._write(chr(number % 0x10000))
            self._fallback = settings.get("uc", 1)
        elif word == "shptxt":
            group.destination = ""
            group.in_box = True
        elif word in _DESTINATIONS:
            self._enter(word)
        elif not self._sets_up(word, number) and not group.destination:
            self._lay_out(word, number)

    def _enter(self, destination: str) -> None:
        if destination == "mmath":
            self._write(_UNREAD)
        elif destination == "fldinst":
            self.aside[destination] = ""
        elif destination in {"listtext", "pntext"}:
            self._pieces[self._group.in_box].append("• " * (not self._group.destination))
        self._group.destination = destination

    def _sets_up(self, word: str, number: int) -> bool:
        if word == "ansicpg" or word in _CODEC_OF_WORD:
            self._codec = _CODEC_OF_WORD.get(word) or (f"cp{number}" if number else "cp1252")
        elif word == "deff":
            self._default_font = number
        elif word == "fcharset" and number in _CODEC_OF_CHARSET:
            self._codecs[self._group.settings.get("f", 0)] = _CODEC_OF_CHARSET[number]
        elif word in {"red", "green", "blue"}:
            self._channels.append(number)
        elif word == "fftype" and number == 1:
            self._pieces[self._group.in_box].append(EMPTY_BOX)
        elif (
            word == "ffres" and number == 1 and self._pieces[self._group.in_box][-1:] == [EMPTY_BOX]
        ):
            self._pieces[self._group.in_box][-1] = TICKED_BOX
        else:
            return False
        return True

    def _lay_out(self, word: str, number: int) -> None:
        if word in {"par", "sect", "nestcell", "\n", "\r"}:
            self._end_paragraph()
        elif word == "cell":
            self._group.settings["intbl"] = 1
            self._end_paragraph()
            self._table.end_cell()
        elif word == "line":
            self._pieces[self._group.in_box].append("<br>")
        elif word == "fldrslt" and (symbol := _SYMBOL_FIELD.match(self.aside["fldinst"])):
            self._write(as_shown(chr(int(symbol[1])), symbol[2]))
            self._group.destination = word
        elif not self._table.take(word, self._colour(number) if word == "clcbpat" else number):
            self._write(_SIGNS.get(word, ""))

    def _text(self, raw: bytes) -> None:
        # After a Unicode character comes its likeness in the code page, for older programs.
        raw, self._fallback = raw[self._fallback :], max(self._fallback - len(raw), 0)
        font = self._group.settings.get("f", self._default_font)
        codec = self._codecs.get(font, self._codec)
        self._write(raw.decode("mac_roman" if codec == "cp10000" else codec, "replace"))

    def _write(self, text: str) -> None:
        destination = self._group.destination
        settings = self._group.settings
        if destination == "colortbl":
            for _ in range(text.count(";")):
                self._colours.append(
                    "rgb({},{},{})".format(*self._channels) if self._channels else ""
                )
                self._channels = []
        elif destination in {"fonttbl", "stylesheet"}:
            kind = "f" if destination == "fonttbl" else "s"
            self._names[kind, settings.get(kind, 0)] += text.rstrip(";")
        elif destination in {"title", "author", "fldinst"}:
            self.aside[destination] += text
        elif text and not destination:
            self._write_formatted(html.escape(text))

    def _colour(self, number: int | None) -> str:
        return self._colours[number] if number and 0 < number < len(self._colours) else ""

    def _write_formatted(self, text: str) -> None:
        setting = self._group.settings.get
        pieces = self._pieces[self._group.in_box]
        if any(map(setting, ("v", "strike", "striked", "deleted"))):
            pieces.append(GAP)
            return
        rules = {
            "color": self._colour(setting("cf")),
            "background": self._colour(setting("highlight") or setting("chcbpat") or setting("cb")),
            "font-size": f"{setting('fs', 24) / 2}pt",
            "font-family": html.escape(self._names["f", setting("f", self._default_font)].strip()),
        }
        style = ";".join(f"{name}:{value}" for name, value in rules.items() if value)
        tag = "sup" if setting("super") or setting("up", 0) > 4 else "b" if setting("b") else "span"
        opening = f'<{tag} style="{style}">'
        closing = f"</{tag}>"
        if opening == self._opening and pieces[-1:] == [closing]:
            pieces.insert(-1, text)
        else:
            pieces += [opening, text, closing]
        self._opening = opening

    def _end_paragraph(self) -> None:
        setting = self._group.settings.get
        in_box = self._group.in_box
        name = self._names["s", setting("s", 0)].strip()
        tag = "p"
        if heading := _HEADING.fullmatch(name):
            tag = f"h{heading[1] or 1}"
        elif setting("outlinelevel", 9) in range(6):
            tag = f"h{setting('outlinelevel', 0) + 1}"
        elif _NOT_PROSE.match(name):
            tag = "figcaption"
        ground = "unknown" if in_box else self._colour(setting("cbpat"))
        text = "".join(self._pieces[in_box])
        self._pieces[in_box] = []
        paragraph = f'<{tag} style="background:{ground}">{text}</{tag}>'
        if setting("intbl"):
            self._table.add(paragraph)
        else:
            self._page += [self._table.close(), paragraph * bool(text)]


def _is_character(word: str) -> bool:
    return bool(_SIGNS.get(word, "").strip("\t\n"))


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes.fromhex(escape[1].decode()) if escape[1] else escape[2] or b""


# An RTF table as HTML. RTF has only rows, each with the right edges of its own cells.


@dataclass
class _Cell:
    right: int = 0
    ground: str = ""
    joins_left: bool = False
    joins_above: bool = False
    html: str = ""
    rows: int = 1


class Table:
    def __init__(self) -> None:
        self._rows: list[list[_Cell]] = []
        self._shapes: list[_Cell] = []  # they hold for each row until new ones are given
        self._shape = _Cell()
        self._contents: list[list[str]] = [[]]

    def take(self, word: str, value: int | str) -> bool:
        """Whether the control word is one that shapes a table."""
        match word:
            case "trowd":
                self._shapes = []
                self._shape = _Cell()
            case "clcbpat":
                self._shape.ground = str(value)
            case "clmrg":
                self._shape.joins_left = True
            case "clvmrg":
                self._shape.joins_above = True
            case "cellx":
                self._shape.right = int(value)
                self._shapes.append(self._shape)
                self._shape = _Cell()
            case "row":
                self._end_row()
            case _:
                return False
        return True

    def add(self, paragraph: str) -> None:
        self._contents[-1].append(paragraph)

    def end_cell(self) -> None:
        self._contents.append([])

    def close(self) -> str:
        """The rows so far, if there are any."""
        if any(self._contents):
            self._end_row()
        rows = self._rows
        self._rows = []
        # Programs round the same edge differently from row to row.
        edges = sorted({_rounded(cell.right) for row in rows for cell in row})
        above: dict[int, _Cell] = {}
        spans = []
        for row in rows:
            columns = [bisect_right(edges, _rounded(cell.right)) for cell in row]
            kept = []
            for cell, start, end in zip(row, [0, *columns], columns, strict=False):
                if cell.joins_above and end in above:
                    above[end].rows += 1
                else:
                    above[end] = cell
                    kept.append((cell, max(end - start, 1)))
            spans.append(kept)
        written = "".join(f"<tr>{''.join(_html(*span) for span in row)}</tr>" for row in spans)
        return f"<table>{written}</table>" if rows else ""

    def _end_row(self) -> None:
        row: list[_Cell] = []
        contents = [content for content in self._contents if content]
        for content, shape in zip_longest(contents, self._shapes[: len(contents)]):
            shape = shape or _Cell()
            if shape.joins_left and row:
                row[-1].right = shape.right
            else:
                row.append(replace(shape, html="".join(content)))
        self._rows.append(row)
        self._contents = [[]]


def _rounded(twips: int) -> int:
    return round(twips / 20)


def _html(cell: _Cell, columns: int) -> str:
    spans = f"colspan={columns} rowspan={cell.rows}"
    return f'<td {spans} style="background:{cell.ground}">{cell.html}</td>'
