"""Of two answers, the one that replaces the other is given."""

import re

import numpy as np

from relis_gym.reward_models.questions.search import Search
from relis_gym.reward_models.reader.comparison import corrections, repeats, updates
from relis_gym.support.arrays import Floats

_ABOUT_THE_PAST = re.compile(r"\b(?:before|earl|first|former|initial|old|original|previous)", re.I)
_PLAUSIBLE = 0.03  # share


def with_latest_first(found: Search, shares: Floats, replaced: list[tuple[int, int]]) -> Floats:
    """A sentence yields its share to a later one that corrects it. `replaced` are further pairs."""
    plausible = found.candidates[shares >= _PLAUSIBLE]
    if found.query.codes or _ABOUT_THE_PAST.search(found.query.text):
        return shares
    corrected = []
    if len(plausible) > 1:
        corrected += corrections(found.cluster, plausible).tolist()
        corrected += updates(found.cluster, repeats(found.cluster, plausible)).tolist()
    share_of = dict(zip(found.candidates.tolist(), shares.tolist(), strict=True))
    for old, new in [*replaced, *sorted(pair for pair in corrected if pair[1] in plausible)]:
        share_of[new] += share_of[old]
        share_of[old] = 0.0
    return np.array(list(share_of.values()))
