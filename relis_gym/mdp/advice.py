"""What a reward knows about a cluster that is no matter of more or less."""

from typing import NamedTuple

from relis_gym.mdp.eligibility import Eligibility
from relis_gym.support.arrays import Bools, Ints


class Advice(NamedTuple):
    """The rules of a readable summary take it up."""

    understood: Eligibility  # in place of what the surface rules say
    barred: Bools  # (sentences,) corrected later, or known to the reader
    rivals: Ints  # (pairs, 2) which tell one fact; in place of those that share most words
    first: Bools  # (sentences,) what has changed since a known version, which is told first
