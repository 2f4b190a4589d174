"""The hits of summary-level ROUGE-L (Lin, 2004). A test holds them to rouge-score's."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

Tokens = Sequence[str]


def union_lcs_hits(reference: Sequence[Tokens], summary: Sequence[Tokens]) -> int:
    """The reference's tokens that lie on a longest common subsequence with a summary's sentence.

    Both are lists of sentences. Each token of the summary is credited once at most.
    """
    matched: Counter[str] = Counter()
    for sentence in reference:
        places = {place for other in summary for place in _common_places(sentence, other)}
        matched.update(sentence[place] for place in places)
    return (matched & Counter(chain.from_iterable(summary))).total()


def _common_places(first: Tokens, second: Tokens) -> Iterator[int]:
    """Where in `first` a longest common subsequence stands."""
    lengths = [[0] * (len(second) + 1)]  # of the subsequence, for each pair of prefixes
    for token in first:
        above, row = lengths[-1], [0]
        for j, other in enumerate(second):
            row.append(above[j] + 1 if token == other else max(above[j + 1], row[j]))
        lengths.append(row)
    i, j = len(first), len(second)
    while i and j:
        if first[i - 1] == second[j - 1]:
            i, j = i - 1, j - 1
            yield i
        elif lengths[i][j - 1] > lengths[i - 1][j]:
            j -= 1
        else:
            i -= 1
