"""The reward that a scorer and a judge make, and its file."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.mdp.reward import BoundReward
from relis_gym.meaning.encoders import WORDS
from relis_gym.meaning.weight_changes import WeightChanges
from relis_gym.reward_models.reader import networks
from relis_gym.reward_models.reader.excerpts import GUIDE
from relis_gym.reward_models.reader.judge import JudgedDrafts
from relis_gym.reward_models.reader.scorer import Scorer
from relis_gym.reward_models.reader.table import Settings, make_table
from relis_gym.reward_models.registry import stored_reward
from relis_gym.reward_models.stored import StoredReward
from relis_gym.support.arrays import Floats
from relis_gym.support.networks import logistic, prefixed, unprefixed
from relis_gym.support.storage import Arrays

LANGUAGE = "en"
_OF_ENCODER, _OF_NETWORKS = "encoder:", "networks:"  # before the names of a file's arrays


@dataclass(frozen=True, eq=False, repr=False)
class ReaderModel(StoredReward):
    """`table` has the reward's equation, and `judge` what is added to it if `judged`."""

    kind = "reader-2"
    item_cuts = 0.15, 0.3, 0.2  # which gave the best F1 on the development inputs

    scorer: Scorer
    settings: Settings = Settings()  # noqa: RUF009
    judged: bool = False

    def bind(self, cluster: Cluster, words: int) -> BoundReward:
        if not _is_for_scorer(cluster):
            return stored_reward(GUIDE).bind(cluster, words)
        table = make_table(cluster, words, self.scorer, self.settings)
        return JudgedDrafts(cluster, table, self.scorer.weights) if self.judged else table.coverage

    def with_judge(self) -> Self:
        """The same model, with the judge reading every draft."""
        return replace(self, judged=True)

    def item_chances(self, cluster: Cluster) -> Floats:
        """For every sentence, the chances that it is a decision, an action and an open question."""
        from relis_gym.reward_models.reader.bag_of_words import item_logits  # it imports SciPy

        logits = self.scorer(cluster, np.arange(len(cluster.sentences))).logits[:, networks.ITEMS]
        return logistic(logits + item_logits(self.scorer.weights, cluster))

    def to_arrays(self) -> tuple[dict[str, Any], Arrays]:
        changes, weights = self.scorer.changes.arrays, self.scorer.weights
        arrays = prefixed(_OF_ENCODER, changes)
        arrays |= {_OF_NETWORKS + name: array.astype(np.float16) for name, array in weights.items()}
        return {"settings": self.settings._asdict(), "judged": self.judged}, arrays

    @classmethod
    def from_arrays(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        changes = WeightChanges(unprefixed(_OF_ENCODER, arrays))
        scorer = Scorer.of(changes, unprefixed(_OF_NETWORKS, arrays))
        networks.check_weights(scorer.weights)
        settings = Settings(**{name: float(value) for name, value in header["settings"].items()})
        return cls(scorer, settings, bool(header["judged"]))


def shipped_model() -> ReaderModel:
    """`reader-v2`."""
    model = stored_reward("reader-v2")
    assert isinstance(model, ReaderModel)
    return model


def shipped_with_judge() -> ReaderModel:
    """`reader-judged-v1`."""
    return shipped_model().with_judge()


def _is_for_scorer(cluster: Cluster) -> bool:
    """It reads English prose, and no query. A table's rows are summarised by their themes."""
    rows = sum(document.row is not None and not document.author for document in cluster.documents)
    is_prose = cluster.language == LANGUAGE and 2 * rows <= len(cluster.documents)
    return is_prose and not cluster.query and cluster.request.encoder != WORDS
