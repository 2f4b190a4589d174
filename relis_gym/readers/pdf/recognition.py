"""The words on a scanned or photographed page, as Tesseract recognises them."""

import os
import re
import statistics
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from relis_gym.readers.pdf.runs import Run, Style, page_runs
from relis_gym.readers.source import Source
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import SCANNED_PAGES
from relis_gym.support.progress import track
from relis_gym.text.languages import detect_language

Picture = Any  # one of Pillow's
Element = Any

_PACKS = (
    "ar:ara cs:ces da:dan de:deu el:ell en:eng es:spa fi:fin fr:fra he:heb hi:hin hu:hun id:ind "
    "it:ita ja:jpn ko:kor nl:nld no:nor pl:pol pt:por ro:ron ru:rus sv:swe th:tha tr:tur uk:ukr "
    "zh:chi_sim"
)
_PACK_OF_LANGUAGE = dict(pair.split(":") for pair in _PACKS.split())
_PACK_OF_SCRIPT = {
    "Arabic": "ara",
    "Cyrillic": "rus",
    "Devanagari": "hin",
    "Greek": "ell",
    "Han": "chi_sim",
    "Hangul": "kor",
    "Hebrew": "heb",
    "Japanese": "jpn",
    "Korean": "kor",
    "Thai": "tha",
}
_UNSPACED = re.compile("[\u3000-\u9fff\uff00-\uff65]")
_MISREAD_BULLETS = frozenset("*»«¢+°")
_SURE, _LEGIBLE = 80, 55  # Tesseract's confidence, of 100, in a page and in a paragraph
_BODY_SIZE = 10  # points; a picture has no scale, so its usual type is taken to be this
_PATIENCE = 300  # seconds for one page


@cache
def what_to_install() -> str | None:
    try:
        import pytesseract
    except ImportError:
        return 'to read it, install Tesseract and the ocr extra (pip install "relis-gym[ocr]")'
    try:
        if _installed(pytesseract):
            return None
    except (OSError, pytesseract.TesseractError):
        pass
    return "to read it, install Tesseract (apt install tesseract-ocr, or brew install tesseract)"


def recognise(pictures: Iterable[Picture], count: int, source: Source) -> Iterator[list[Run]]:
    """The runs of each picture. None are found where the text is illegible."""
    import pytesseract

    from relis_gym.readers.pdf.scans import cleaned

    SCANNED_PAGES.check(count)
    # Tesseract's threads slow it down many times over when another program wants a core.
    pytesseract.pytesseract.environ = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    engine, illegible = _Engine(pytesseract), []
    remaining = iter(pictures)
    for number in track(range(count), "Recognising text"):
        try:
            words = engine.read(cleaned(next(remaining)))
        except RuntimeError as error:
            raise RelisError(f"Tesseract failed on it: {error}") from error
        illegible += [] if words else [number]
        yield page_runs(words)
    for pack in sorted(engine.lacking):
        source.warn(
            f"{source.name} needs Tesseract's {pack!r} language pack, and may be misread without "
            f"it (apt install tesseract-ocr-{pack.replace('_', '-')})"
        )
    if 0 < len(illegible) < count:
        source.warn(f"found no legible text on {len(illegible)} scanned pages of {source.name}")


def _installed(tesseract: Any) -> list[str]:
    return sorted(set(tesseract.get_languages()) - {"osd", "equ"})


class _Engine:
    """Reads a page in the language of the one before, and again if that seems to be wrong."""

    def __init__(self, tesseract: Any) -> None:
        self._tesseract, self._packs = tesseract, _installed(tesseract)
        self._pack = "eng" if "eng" in self._packs else self._packs[0]
        self.lacking: set[str] = set()

    def read(self, picture: Picture) -> list[Run]:
        page = self._page(picture)
        if _confidence(page) < _SURE:
            turn, script = self._orientation(picture)
            pack_before = self._pack
            if self._choose(_PACK_OF_SCRIPT.get(script, "eng")) | bool(turn):
                turned = picture.rotate(-turn, expand=True)
                again = self._page(turned)
                if _confidence(again) > _confidence(page):
                    picture, page = turned, again
                else:
                    self._pack = pack_before
        text = "".join(word.text for word in _words(page))
        if len(text) > 100 and self._choose(_PACK_OF_LANGUAGE.get(detect_language([text]))):
            page = self._page(picture)
        return _to_scale(list(_words(page)))

    def _choose(self, pack: str | None) -> bool:
        """Whether that changes the pack in use."""
        if pack not in self._packs:
            self.lacking |= {pack} if pack else set()
            return False
        changes, self._pack = pack != self._pack, str(pack)
        return changes

    def _page(self, picture: Picture) -> Element:
        from lxml import html

        picture.format = "BMP"  # which is quick to hand over
        return html.fromstring(
            self._tesseract.image_to_pdf_or_hocr(
                picture, self._pack, extension="hocr", timeout=_PATIENCE
            )
        )

    def _orientation(self, picture: Picture) -> tuple[int, str]:
        """The degrees to turn it clockwise, and its script."""
        config = "-c min_characters_to_try=20"
        try:
            found = self._tesseract.image_to_osd(picture, config=config, output_type="dict")
        except self._tesseract.TesseractError:  # too little text to tell
            return 0, ""
        return found["rotate"], found["script"] if found["script_conf"] > 1 else ""


def _numbers(element: Element, name: str) -> list[float]:
    """One of hOCR's properties, as in `title="bbox 10 20 90 40; x_wconf 96"`."""
    found = re.search(rf"\b{name} ([-\d. e]+)", element.get("title", ""))
    return [float(number) for number in found[1].split()] if found else []


def _confidence(element: Element) -> float:
    words = element.find_class("ocrx_word")
    return statistics.fmean([_numbers(word, "x_wconf")[0] for word in words] or [0])


def _words(page: Element) -> Iterator[Run]:
    for paragraph in page.find_class("ocr_par"):
        for line in paragraph if _confidence(paragraph) >= _LEGIBLE else ():
            if _numbers(line, "textangle"):
                continue
            start, top, _, bottom = _numbers(line, "bbox")
            slope, offset = _numbers(line, "baseline") or (0, 0)
            style = Style(
                next(iter(_numbers(line, "x_size")), 0) or bottom - top + 1, recognised=True
            )
            for word in line:
                left, _, right, _ = _numbers(word, "bbox")
                if text := word.text_content().strip():
                    if word is line[0] and text in _MISREAD_BULLETS:
                        text = "•"
                    space = "" if _UNSPACED.match(text) else " "
                    baseline = bottom + offset + slope * (left - start)
                    yield Run(space + text, left, right, -baseline, style)


def _to_scale(words: list[Run]) -> list[Run]:
    scale = _BODY_SIZE / statistics.median([word.style.size for word in words] or [1])
    for word in words:
        word.left, word.right = scale * word.left, scale * word.right
        word.baseline *= scale
        word.style = word.style._replace(size=round(scale * word.style.size, 1) or 1.0)
    return words
