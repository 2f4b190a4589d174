"""The same paragraphs as a file of each kind, and files that are awkward to parse."""

import json
import textwrap
import zipfile
from collections.abc import Callable
from io import BytesIO

import pptx

from relis_gym.text.speakers import as_clock

_OFFICE = "http://schemas.openxmlformats.org"
_LINES_PER_PAGE = 55


def _archive(parts: dict[str, str]) -> bytes:
    file = BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return file.getvalue()


def _word(paragraphs: list[str]) -> bytes:
    body = "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in paragraphs)
    opening = f'<w:document xmlns:w="{_OFFICE}/wordprocessingml/2006/main">'
    return _archive({"word/document.xml": f"{opening}<w:body>{body}</w:body></w:document>"})


def _workbook(paragraphs: list[str]) -> bytes:
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    names = 'xmlns:table="urn:table" xmlns:office="urn:office" xmlns:text="urn:text"'
    rows = (f"<table:table-row>{cell.format(text)}</table:table-row>" for text in paragraphs)
    return _archive(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'<table:table {names} table:name="Rows">{"".join(rows)}</table:table>',
        }
    )


def _open_document(paragraphs: list[str]) -> bytes:
    body = "".join(f"<p>{text}</p>" for text in paragraphs)
    return _archive({"content.xml": f"<document><body><text>{body}</text></body></document>"})


def _book(paragraphs: list[str]) -> bytes:
    spine = "<item id='a' href='a.xhtml'/><itemref idref='a'/>"
    return _archive(
        {
            "META-INF/container.xml": "<container><rootfile full-path='a.opf'/></container>",
            "a.opf": f"<package>{spine}</package>",
            "a.xhtml": "".join(f"<p>{text}</p>" for text in paragraphs),
        }
    )


def _slides(paragraphs: list[str]) -> bytes:
    deck = pptx.Presentation()
    file = BytesIO()
    for start in range(0, len(paragraphs), 10):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.placeholders[1].text = "\n".join(paragraphs[start : start + 10])
    deck.save(file)
    return file.getvalue()


def _pdf(paragraphs: list[str]) -> bytes:
    """Without a table of objects, which PDFium rebuilds."""
    lines = [line for text in paragraphs for line in (*textwrap.wrap(text, 90), "")]
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects: list[str] = []
    for start in range(0, len(lines), _LINES_PER_PAGE):
        shown = "".join(f"({line})'" for line in lines[start : start + _LINES_PER_PAGE])
        drawing = f"BT/F 10 Tf 12 TL 50 750 Td{shown}ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 4} 0 R{font}>>")
        objects.append(f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream")
    pages = " ".join(f"{number + 3} 0 R" for number in range(0, len(objects), 2))
    tree = f"<</Type/Pages/Kids[{pages}]/Count {len(objects) // 2}/MediaBox[0 0 612 792]>>"
    numbered = enumerate(["<</Type/Catalog/Pages 2 0 R>>", tree, *objects], 1)
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in numbered)
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def _subtitles(paragraphs: list[str]) -> bytes:
    lines = [(n % 3, line) for n, text in enumerate(paragraphs) for line in textwrap.wrap(text, 60)]
    cues = (
        f"{as_clock(time)}.000 --> {as_clock(time + 1)}.000\n<v Speaker {speaker}>{line}"
        for time, (speaker, line) in enumerate(lines)
    )
    return "\n\n".join(["WEBVTT", *cues]).encode()


def _each(form: str, opening: str = "") -> Callable[[list[str]], bytes]:
    return lambda paragraphs: (opening + "".join(map(form.format, paragraphs))).encode()


_MESSAGE = "From a@example.org Fri Mar  1 09:30:00 2024\nFrom: a@example.org\n\n{0}\n\n> {0}\n\n"

# A row's label, its file's extension, and the writer of that file.
WRITERS: dict[str, tuple[str, Callable[[list[str]], bytes]]] = {
    "Text": (".txt", _each("{}\n\n")),
    "Markdown": (".md", _each("## Part\n\n{}\n\n")),
    "HTML": (".html", _each("<h2>Part</h2><p>{}</p>", "<nav>Home</nav><article>")),
    "PDF": (".pdf", _pdf),
    "Word": (".docx", _word),
    "Slides": (".pptx", _slides),
    "OpenDocument": (".odt", _open_document),
    "RTF": (".rtf", _each("\\pard {{\\fs22 {}}}\\par\n", "{\\rtf1 ")),
    "EPUB": (".epub", _book),
    "CSV": (".csv", _each("1,{}\n", "stars,text\n")),
    "JSON Lines": (".jsonl", lambda texts: "\n".join(json.dumps({"a": t}) for t in texts).encode()),
    "Workbook": (".ods", _workbook),
    "Mailbox": (".mbox", _each(_MESSAGE)),
    "One mail": (".eml", _each("> Why?\n\n{}\n\n", "From: a@example.org\n\n")),
    "Subtitles": (".vtt", _subtitles),
    "Markdown, open footnote marks": (".md", _each("[^a [^a [^a {} ")),
    "HTML, nested sidebars": (".html", _each("<div class=sidebar><p>{}</p>")),
    "HTML, unclosed tags": (".html", _each("<font size=2><p>{}")),
}
