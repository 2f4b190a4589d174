"""What a cross-input policy sees of each sentence. No column depends on a reference."""

import numpy as np

from relis_gym.mdp.coverage import Coverage
from relis_gym.reward_models.heuristics import document_coverage
from relis_gym.support.arrays import Floats
from relis_gym.task import Task

COLUMNS = (
    "legal",
    "taken",
    "gain",
    "gain per word",
    "length",
    "position",
    "overlap",
    "budget left",
)
LEGAL, TAKEN, GAIN, DENSITY, LENGTH, POSITION, OVERLAP, LEFT = range(len(COLUMNS))


class Candidates:
    """Describes a task's sentences, with every column between 0 and 1.

    The gain is in the document frequency of the content words and bigrams that a sentence adds,
    never in the task's reward, which may read references. The overlap is the share of a
    sentence's gain that the draft has taken already.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.salience: Coverage = document_coverage(task.cluster, bigrams_only=False, fewest=2)
        self.solo_gains = solo = self.salience.gains_after([])
        self.best_gain = solo.max() or 1.0
        self.best_density = (solo / task.cluster.lengths).max() or 1.0

    def observe(self, draft: tuple[int, ...]) -> Floats:
        task, rules = self.task, self.task.rules
        chosen = np.array(draft, np.int32)
        columns = np.zeros((task.n_sentences, len(COLUMNS)))
        columns[:, GAIN] = gains = self.salience.gains_after(draft)
        columns[:, OVERLAP] = (self.solo_gains - gains) / np.maximum(self.solo_gains, 1)
        columns[task.legal(draft), LEGAL] = 1
        columns[chosen, TAKEN] = 1
        columns[:, DENSITY] = columns[:, GAIN] / task.cluster.lengths / self.best_density
        columns[:, GAIN] /= self.best_gain
        columns[:, LENGTH] = rules.cost / rules.budget
        columns[:, POSITION] = 1 / task.cluster.positions
        columns[:, LEFT] = 1 - rules.cost[chosen].sum() / rules.budget
        return columns.clip(0, 1)
