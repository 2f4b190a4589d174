"""What a reward knows about a cluster that is no matter of more or less."""

from typing import NamedTuple

from relis_gym.mdp.eligibility import Eligibility
from relis_gym.support.arrays import Bools, Ints


class Advice(NamedTuple):
    """The rules of a readable summary take it up."""

    understood: Eligibility  # in place of what the surface rules say
    barred: Bools  # (sentences,) filler, replaced by a later fact, or known in other words
    rivals: Ints  # (pairs, 2) which tell one fact, or of which one replaces the other
    outcomes: Bools  # (sentences,) what a conversation decided, which its summary tells first
