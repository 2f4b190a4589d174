"""Plays the policies that format 1 stored for rewards without a coverage form.

With x = left / budget, and θ split into w, a and b:

    V(y, left)  = sum of w[s] over s in y  +  a · (1, x, x²)     while the episode goes on
    V(y, ended) = sum of w[s] over s in y  +  b · (1, x, x²)
"""

from numpy.polynomial.polynomial import polyval

from relis_gym.mdp.rules import Rules
from relis_gym.support.arrays import Floats

BUDGET_TERMS = 6


def decode(rules: Rules, theta: Floats) -> list[int]:
    own, going_on, ended = theta[:-6], theta[-6:-3], theta[-3:]
    draft = rules.completed([])
    while len(legal := rules.legal(draft)):
        left = rules.budget - rules.cost[draft].sum()
        values = own[legal] + polyval((left - rules.cost[legal]) / rules.budget, going_on)
        if values.max() <= polyval(left / rules.budget, ended):
            break
        draft.append(int(legal[values.argmax()]))
    return draft
