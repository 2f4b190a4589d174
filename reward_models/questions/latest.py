"""Of two answers, the one that replaces the other is given."""

import re

import numpy as np

from relis_gym.reward_models.questions.search import Search
from relis_gym.reward_models.reader.comparison import corrections
from relis_gym.support.arrays import Floats

_ABOUT_THE_PAST = re.compile(r"\b(?:before|earl|first|former|initial|old|original|previous)", re.I)
_PLAUSIBLE = 0.03  # share


def with_latest_first(found: Search, shares: Floats) -> Floats:
    """A figure or a plan yields its share to a later one that corrects it."""
    cluster, plausible = found.cluster, np.sort(found.candidates[shares >= _PLAUSIBLE])
    if len(plausible) < 2 or _ABOUT_THE_PAST.search(found.query.text):
        return shares
    share_of = dict(zip(found.candidates.tolist(), shares.tolist(), strict=True))
    for old, new in sorted(corrections(cluster, plausible).tolist()):
        if new in plausible:
            share_of[old], share_of[new] = 0.0, share_of[old] + share_of[new]
    return np.array(list(share_of.values()))
