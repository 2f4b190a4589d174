"""What the command line gave an experiment, and what it may train and test on."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from uuid import UUID, uuid4

from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.experiments.harness.models import Learnt
from relis_gym.experiments.harness.overlap import apart_from
from relis_gym.experiments.harness.splits import REPORTING_YEAR, Splits, read_splits
from relis_gym.mdp.reward import RewardFunction
from relis_gym.reward_models import RougeMetric
from relis_gym.reward_models.relis.vectors import MINILM
from relis_gym.support.errors import RelisError, check_choice


@dataclass(frozen=True, kw_only=True)
class Setup:
    duc: str | None = None
    corpora: tuple[str, ...] = ()
    columns: tuple[tuple[str, str], ...] = ()  # of the corpora, as (role, name)
    test_year: str | None = None
    limit: int | None = None
    wordnet: bool = False
    neural: bool = False
    vectors: str | None = None
    categories: str | None = None  # TCSum's labelled texts
    judgements: str | None = None  # of the corpora's summaries
    agents: tuple[str, ...] = ()  # to be added as rows
    rewards: tuple[str, ...] = ()
    environments: tuple[str, ...] = ()  # in place of an experiment's own
    evaluations: tuple[int, ...] = ()  # likewise: budgets of them
    models: Path | None = None  # where trained rewards are kept for the next experiment
    run_id: UUID = field(default_factory=uuid4, repr=False)  # a process reads the data once a run

    @property
    def splits(self) -> Splits:
        return _splits(self.run_id, self.duc, self.corpora, self.columns, self.limit)

    @property
    def tested(self) -> list[str]:
        if self.test_year is None:
            return list(self.splits)
        check_choice("test year", self.test_year, self.splits)
        return [self.test_year]

    @property
    def reported(self) -> str:
        """The split of an experiment that has only one: DUC'04, or else the last."""
        return REPORTING_YEAR if REPORTING_YEAR in self.tested else self.tested[-1]

    @property
    def development(self) -> list[str]:
        """The splits on which settings may be chosen."""
        return [name for name in self.splits if name != REPORTING_YEAR]

    @property
    def word_vectors(self) -> str:
        return self.vectors or MINILM

    @property
    def categories_file(self) -> str | None:
        """As given, or else a `categories*.jsonl` in the DUC folder or one of its subfolders."""
        if self.categories or not self.duc:
            return self.categories
        folder = Path(self.duc)
        pattern = "categories*.jsonl*"
        found = sorted(folder.glob(pattern)) + sorted(folder.glob(f"*/{pattern}"))
        return str(found[0]) if found else None

    def training(self, split: str, among: Iterable[str] | None = None) -> list[Cluster]:
        """The clusters of the other splits, less those that share a document with `split`."""
        others = [name for name in (self.splits if among is None else among) if name != split]
        candidates = (cluster for name in others for cluster in self.splits[name])
        clusters = apart_from(self.splits[split], candidates)
        if not clusters:
            raise RelisError(
                f"nothing is left to train on: every other cluster shares a document with {split}"
            )
        return clusters

    def model(self, kind: str, split: str, seed: int, loss: str | None = None) -> RewardFunction:
        """A reward trained on `training(split)`."""
        return Learnt(kind, loss).trained_on(self.training(split), seed, self.models)

    def rouge(self, text: str, cluster: Cluster, words: int | None = None) -> dict[str, float]:
        """Recall in percent, at the cluster's own budget unless `words` is given."""
        words = words or words_of(cluster)
        metric = RougeMetric(words=words, language=cluster.language, wordnet=self.wordnet)
        return {f"rouge{n}": 100 * metric.recall(text, cluster.references, n) for n in (1, 2)}


def words_of(cluster: Cluster) -> int:
    """The budget that its corpus gives a cluster, or the usual one."""
    return Request().words_for(cluster)


@lru_cache(maxsize=2)
def _splits(
    run_id: UUID,
    duc: str | None,
    corpora: tuple[str, ...],
    columns: tuple[tuple[str, str], ...],
    limit: int | None,
) -> Splits:
    return read_splits(duc, corpora, dict(columns) or None, limit)
