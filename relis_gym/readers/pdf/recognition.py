"""The words on a scanned or photographed page, as Tesseract recognises them."""

import os
import re
import statistics
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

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
# Tesseract's confidence, of 100, in a page and in a paragraph.
_SURE = 80
_LEGIBLE = 55
_BODY_SIZE = 10  # points; a picture has no scale, so its usual type is taken to be this
_PATIENCE = 300  # seconds for one page


@cache
def what_to_install() -> str | None:
    """What a user lacks for reading pictures, or None if nothing."""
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

    SCANNED_PAGES.check(count)
    # Tesseract's threads slow it down many times over when another program wants a core.
    pytesseract.pytesseract.environ = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    engine = _Engine(pytesseract)
    illegible = []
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
        self._tesseract = tesseract
        self._packs = _installed(tesseract)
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
                    picture = turned
                    page = again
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
        changes = pack != self._pack
        self._pack = str(pack)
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
        word.left = scale * word.left
        word.right = scale * word.right
        word.baseline *= scale
        word.style = word.style._replace(size=round(scale * word.style.size, 1) or 1.0)
    return words


# A scan or a photograph made ready for recognition: evenly lit, level, and without grids.

# Pixels along the longer side, at which a page is read.
_SHORTEST = 2000
_LONGEST = 4000
_STEEPEST = 10  # degrees
# Levels of grey, out of 255.
_DARK = 100
_INK = 160
_RULE = 40  # pixels without a break, which the stroke of a letter seldom has


def cleaned(picture: Image.Image) -> Image.Image:
    """The picture in grey, at the size at which it is best recognised."""
    side = max(picture.size)
    scale = min(max(side, _SHORTEST), _LONGEST, 3 * side) / side
    width, height = (max(round(length * scale), 1) for length in picture.size)
    grey = picture.convert("L").resize((width, height), Image.Resampling.LANCZOS)
    return _without_grids(_level(_evenly_lit(grey)))


def _evenly_lit(picture: Image.Image) -> Image.Image:
    """Each pixel against the brightest paper near it, which takes out a shadow."""
    grey = np.asarray(picture)
    if np.median(grey) < min(grey.mean() - 1, _DARK):  # light text on a dark screen
        grey = 255 - grey
    paper = Image.fromarray(grey).reduce(8).filter(ImageFilter.MaxFilter(7))
    paper = paper.filter(ImageFilter.BoxBlur(3)).resize(picture.size, Image.Resampling.BILINEAR)
    light = np.maximum(np.asarray(paper), np.float32(1))
    return Image.fromarray(np.minimum(255 * (grey / light), 255).astype(np.uint8))


def _level(picture: Image.Image) -> Image.Image:
    """Tesseract drops whole lines of a page that is tilted by as little as a degree."""
    y, x = np.nonzero(np.asarray(picture.reduce(3)) < _INK)
    if not len(y):
        return picture

    def sharpness(degrees: float) -> float:
        """How closely the ink gathers in lines, be the page upright or on its side."""
        sine = np.sin(np.radians(degrees))
        cosine = np.cos(np.radians(degrees))
        return max(_gathering(y * cosine - x * sine), _gathering(x * cosine + y * sine))

    rough = max(np.arange(-_STEEPEST, _STEEPEST + 0.5, 0.5).tolist(), key=sharpness)
    tilt = max((rough + np.arange(-0.4, 0.5, 0.1)).tolist(), key=sharpness)
    if abs(tilt) < 0.15:
        return picture
    return picture.rotate(tilt, Image.Resampling.BICUBIC, expand=True, fillcolor=255)


def _gathering(places: Any) -> float:
    profile = np.bincount((places - places.min() + 0.5).astype(int))
    return float(np.square(np.diff(profile, prepend=0, append=0)).sum())


def _without_grids(picture: Image.Image) -> Image.Image:
    """The rules of a table would be read as letters."""
    grey = np.array(picture)
    shapes, _ = ndimage.label(grey < _INK)
    for number, box in enumerate(ndimage.find_objects(shapes), 1):
        height, width = shapes[box].shape
        if height > _RULE and width > 6 * _RULE and (shape := shapes[box] == number).mean() < 0.2:
            across, down = (ndimage.grey_opening(shape, size) for size in ((1, _RULE), (_RULE, 1)))
            grey[box][ndimage.maximum_filter(across | down, 5)] = 255
    return Image.fromarray(grey)
