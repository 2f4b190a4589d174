"""Scans and photographs of pages. They are laid out as the pages of a PDF are."""

import warnings
from collections.abc import Iterator
from io import BytesIO

from PIL import Image, ImageOps

from relis_gym.readers.pdf import page_blocks, recognition
from relis_gym.readers.prose import to_document
from relis_gym.readers.source import Source
from relis_gym.support.errors import RelisError
from relis_gym.support.limits import PIXELS
from relis_gym.text.document import Document

_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "TIFF", "WEBP")
_SMALLEST = 100  # pixels along the longer side; an icon holds no sentence


def read(source: Source) -> list[Document]:
    """The text that is recognised in a picture, or in each page of a TIFF."""
    if lacking := recognition.what_to_install():
        raise RelisError(f"it is a picture; {lacking}")
    try:
        with warnings.catch_warnings(action="ignore"):  # of its size, for which we have a limit
            file = Image.open(BytesIO(source.data), formats=_FORMATS)
        # The further frames of other formats are an animation or a preview.
        count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
        is_icon = max(file.size) < _SMALLEST
        runs = [] if is_icon else list(recognition.recognise(_pages(file, count), count, source))
    except RelisError:
        raise
    except Image.DecompressionBombError:
        PIXELS.check(2 * PIXELS.most)
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise RelisError("it is damaged, or not a picture") from error
    if not any(runs):
        raise RelisError("it is a picture without legible text")
    return [to_document(page_blocks(runs, source), source.name, paged=count > 1)]


def _pages(file: Image.Image, count: int) -> Iterator[Image.Image]:
    for number in range(count):
        file.seek(number)
        PIXELS.check(file.width * file.height)
        page = ImageOps.exif_transpose(file)
        if page.mode.startswith("I"):  # sixteen bits, which a conversion would clip
            page = page.convert("I").point(lambda level: level / 256)
        elif page.has_transparency_data:
            page = Image.alpha_composite(
                Image.new("RGBA", page.size, "white"), page.convert("RGBA")
            )
        across, down = file.info.get("dpi", (1, 1))
        if 1.5 * down < across < 3 * down:  # a fax
            page = page.convert("L").resize((page.width, round(page.height * across / down)))
        yield page
