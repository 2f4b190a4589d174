"""Every example in the manual runs, in order, in a folder of its own."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.helpers import ROOT, TIMEOUT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.M | re.S)
ELSEWHERE = re.compile(r"pip install|DUC")  # CI runs the first; the second needs minutes and data


def name(page):
    return page.stem


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", text))
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / (target or page.name)
        assert linked.stat().st_size
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]

    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in BLOCK.findall(text):
        if "sb3" in code and language == "python" and not find_spec("sb3_contrib"):
            pytest.skip("the last example needs the sb3 extra")
        if language == "python":
            exec(code, names)
        elif language == "sh" and not ELSEWHERE.search(code):
            done = subprocess.run(
                ["bash", "-ec", code],
                input="a\nb\n",
                capture_output=True,
                text=True,
                timeout=TIMEOUT,
            )
            assert done.returncode == 0, done.stderr


def test_the_readme_shows_real_output(relis, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = dict(BLOCK.findall((ROOT / "README.md").read_text("utf-8")))
    _, *arguments = shlex.split(blocks["sh"])
    assert blocks["text"].split() == relis(*arguments).out.split()
