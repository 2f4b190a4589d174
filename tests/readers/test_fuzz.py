"""Seeded mutations of small files. Each must be read, or be refused with a cause."""

import os
import random

import pytest

from relis_gym import Cluster, RelisError
from relis_gym.experiments.speed.sample_files import WRITERS
from relis_gym.readers import READERS, Source, office
from tests.readers.helpers import MILL

ROUNDS = int(os.environ.get("RELIS_FUZZ_ROUNDS", 40))
SEEDS = {suffix: write(MILL) for suffix, write in reversed(WRITERS.values())}
PIECES = (
    *"\n\r\t\0\"',;:<>[]()&#*-.\\ \xad\u2060é中",
    *("\n\n", "\n> ", "\n-- \n", "1. ", "[^a]", "~~", "&#1;", "&#xD800;", "\n\nReferences\n\n"),
    *("<sup>", "</sup>", "<sub>", "<td>", "<li>", "<br>", "<h1>", "<pre>", "<math>", "<a href=#>"),
    *("<style>", "<html hidden>", "<body hidden>", "<v A>", "\n00:01.000 --> 00:02.000\n", "A: "),
    *("\nFrom: =?x?q?=ff?= <\n", "\nDate: 1 Jan 99999\n", "\nSubject: Fw: a\n", " wrote:\n"),
    *("\nContent-Type: multipart/mixed\n", "\nContent-Type: text/html; charset=\n", "Thanks\n"),
    *(")'(", ") Tj 4 Ts/F 6 Tf(", ") Tj 90 9 Td(", ") Tj/F 0 Tf(", "-)'(", "\\002"),
    *("{", "}", "\\cell ", "\\row ", "\\intbl ", "\\u-1", "\\red9;", "<table><tr><td rowspan=9>"),
)


def mutated(data, rng):
    for _ in range(rng.randint(1, 8)):
        start = rng.randrange(len(data) + 1)
        if rng.random() < 0.3:
            start = data.rfind(b"\n", 0, start) + 1
        other = rng.randrange(len(data) + 1)
        piece = rng.choice(PIECES).encode() if rng.random() < 0.8 else data[other : other + 40]
        data = data[:start] + piece + data[start + rng.choice((0, 0, 0, 1, 30)) :]
    return data


def variant(data, rng):
    if not data.startswith(b"PK"):
        return mutated(data, rng)
    parts = office.unpack(data, "", kinds=("",)) | {
        "mimetype": b"application/vnd.oasis.opendocument.spreadsheet"
    }
    name = rng.choice([name for name, part in parts.items() if b"Oakham" in part])
    return office.repack(parts | {name: mutated(parts[name], rng)}).getvalue()


@pytest.mark.parametrize("suffix", sorted(SEEDS.keys() & READERS.keys()))
def test_a_damaged_file_is_read_or_refused(suffix):
    assert READERS[suffix](Source("a", SEEDS[suffix], None, print))
    for seed in range(ROUNDS // (8 if suffix == ".pptx" else 1)):
        data = variant(SEEDS[suffix], random.Random(seed))
        try:
            documents = READERS[suffix](Source(f"a{suffix}", data, None, lambda warning: None))
            cluster = Cluster.from_documents(documents)
        except RelisError:
            continue
        for document in documents:
            for offsets in ([p.start for p in document.passages], list(document.page_starts)):
                assert offsets == sorted(offsets), seed
                assert all(0 <= offset <= len(document.text) for offset in offsets), seed
        for s in cluster.sentences:
            assert s.text == " ".join(documents[s.document].text[s.start : s.end].split()), seed


def test_damaged_text_keeps_its_offsets():
    for seed in range(10 * ROUNDS):
        text = mutated(SEEDS[".txt"], random.Random(seed)).decode(errors="replace")
        cluster = Cluster.from_texts(text)
        for s in cluster.sentences:
            assert s.text == " ".join(cluster.documents[0].text[s.start : s.end].split()), seed
