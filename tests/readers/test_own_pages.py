"""A summary in HTML holds its sources too, but only what it chose has been read."""

from pathlib import Path

import pytest

from relis_gym import Cluster
from tests.helpers import FLOOD

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("release", ["0.1", "0.2", "0.3"])
def test_the_pages_of_earlier_releases_give_their_sentences(release):
    cluster = Cluster.from_paths(STORED / f"release-{release}" / "summary.html")
    assert [sentence.text[:18] for sentence in cluster.sentences] == [
        "The River Senn bur",
        "The flood wall was",
        "Similar walls prot",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_known_takes_our_page(relis, tmp_path, encoding):
    asked = ("summarize", FLOOD, "--words", 40)
    page = tmp_path / "summary.html"
    page.write_text(relis(*asked, "--format", "html").out, encoding)
    before = relis(*asked).out
    read = [sentence.text for sentence in Cluster.from_paths(page).sentences]
    assert all(text in before for text in read)
    after = relis(*asked, "--known", page).out
    assert "[1]" in after
    assert not any(text in after for text in read)
