import os
import textwrap
from importlib.resources import files

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from relis_gym import RelisError
from relis_gym.readers.pdf.recognition import what_to_install
from tests.helpers import run_python
from tests.readers.helpers import MILL, cited, read, sentences

A, B, C, D = MILL
needs_tesseract = pytest.mark.skipif(
    what_to_install() is not None and "CI" not in os.environ, reason="needs Tesseract"
)


def page(text):
    picture = Image.new("L", (1000, 400), "white")
    font = ImageFont.truetype(str(files("reportlab") / "fonts/Vera.ttf"), 28)
    ImageDraw.Draw(picture).text((60, 60), textwrap.fill(text, 56), font=font, spacing=12)
    return picture


@needs_tesseract
def test_a_crooked_photograph_in_a_shadow(tmp_path):
    crooked = page(" ".join(MILL)).rotate(2, Image.Resampling.BICUBIC, fillcolor="white")
    shaded = Image.fromarray((np.asarray(crooked) * np.linspace(0.35, 0.9, 1000)).astype(np.uint8))
    shaded.rotate(90, expand=True).save(tmp_path / "a.jpg", quality=85)
    cluster = read(tmp_path / "a.jpg")
    assert cited(cluster) == [(text, "") for text in MILL]
    assert all(passage.recognised for passage in cluster.documents[0].passages)


@needs_tesseract
def test_only_the_scanned_page_of_a_pdf_is_marked(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"), pagesize=(500, 200))
    canvas.drawString(20, 150, A)
    canvas.drawString(20, 135, B)
    canvas.showPage()
    canvas.drawImage(ImageReader(page(f"{C} {D}")), 0, 0, 500, 200)
    canvas.save()
    cluster = read(tmp_path / "a.pdf")
    assert cited(cluster) == list(zip(MILL, ["#page=1"] * 2 + ["#page=2"] * 2, strict=True))
    marks = [cluster.documents[0].passage_at(s.start).recognised for s in cluster.sentences]
    assert marks == [False, False, True, True]


@needs_tesseract
def test_a_sentence_runs_over_the_pages_of_a_tiff(tmp_path):
    first, second = page(f"{A} {B[:38]}"), page(f"{B[38:].strip()} {C}")
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second])
    assert cited(read(tmp_path / "a.tif")) == [(A, "#page=1"), (B, "#page=1"), (C, "#page=2")]


@needs_tesseract
def test_pictures_that_cannot_be_read_say_why(tmp_path):
    Image.linear_gradient("L").save(tmp_path / "sky.png")
    Image.new("1", (10_000, 9_000)).save(tmp_path / "huge.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "sky.png").read_bytes()[:100])
    causes = {"sky": "without legible text", "huge": "picture size limit", "cut": "damaged"}
    for name, cause in causes.items():
        with pytest.raises(RelisError, match=cause):
            sentences(tmp_path / f"{name}.png")


@pytest.mark.parametrize(
    ("without", "advice"),
    [("sys.modules['pytesseract'] = None", "ocr extra"), ("os.environ['PATH'] = ''", "Tesseract")],
)
def test_a_missing_part_is_named(tmp_path, without, advice):
    page(A).save(tmp_path / "a.png")
    page(A).save(tmp_path / "b.pdf")
    code = f"""
import os, sys; {without}
from relis_gym.readers import read_paths
try:
    read_paths([{str(tmp_path)!r}], warn=print)
except Exception:
    pass"""
    picture, scan = run_python(code).splitlines()
    assert "it is a picture; to read it, install" in picture
    assert "it is scanned; to read it, install" in scan
    assert advice in scan
