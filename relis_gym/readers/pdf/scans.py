"""A scan or a photograph made ready for recognition: evenly lit, level, and without grids."""

from typing import Any

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

_SHORTEST, _LONGEST = 2000, 4000  # pixels along the longer side, at which a page is read
_STEEPEST = 10  # degrees
_DARK, _INK = 100, 160  # levels of grey, out of 255
_RULE = 40  # pixels without a break, which the stroke of a letter seldom has


def cleaned(picture: Image.Image) -> Image.Image:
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
        sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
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
