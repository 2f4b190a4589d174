"""Sizes past which input is refused, so that a stray file cannot exhaust the memory."""

from dataclasses import dataclass

from relis_gym.support.errors import RelisError


@dataclass(frozen=True)
class Limit:
    name: str
    most: int
    unit: str

    def check(self, size: int, subject: str = "it") -> None:
        if size > self.most:
            raise RelisError(
                f"{subject} is over the {self.name} limit of {self.most:,} {self.unit}"
            )


FILE_SIZE = Limit("file size", 250_000_000, "bytes")
UNPACKED_SIZE = Limit("unpacked size", 200_000_000, "bytes")
ARCHIVED_FILES = Limit("archive size", 20_000, "files")
NESTING = Limit("nesting", 5, "archives or messages within one another")
TEXT_SIZE = Limit("text size", 200_000_000, "characters")
CELLS = Limit("workbook size", 20_000_000, "cells")
REPEATS = Limit("repetition", 50_000, "copies of cells")
SCANNED_PAGES = Limit("scan length", 1_000, "pages")
PIXELS = Limit("picture size", 80_000_000, "pixels")
SENTENCES = Limit("sentence", 1_000_000, "sentences")
WORDS = Limit("summary length", 10_000, "words")
