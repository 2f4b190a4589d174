"""Learn a reward from clusters with references, and measure it on clusters held out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from relis_gym.agents import make_agent
from relis_gym.data.cluster import Cluster
from relis_gym.data.request import Request
from relis_gym.mdp.reward import Coverage
from relis_gym.mdp.rules import make_rules
from relis_gym.metrics.statistics import spearman
from relis_gym.reward_models import RewardSpec, RougeMetric, RougeReward
from relis_gym.reward_models.concepts.examples import Example, plain_examples, sources_of
from relis_gym.reward_models.concepts.training import ConceptSettings, fine_tune, fit_concepts
from relis_gym.reward_models.relis.fitting import loss_code, split_dev
from relis_gym.reward_models.relis.linear import FeaturesModel, SummaryFeatures, Tagger
from relis_gym.reward_models.stored import StoredReward
from relis_gym.sampling import POOL_SIZE, random_pool
from relis_gym.summarizing.summarize import summarize
from relis_gym.support.arrays import Floats, Ints, pad, unpad
from relis_gym.support.errors import RelisError, check_choice, check_count
from relis_gym.support.progress import track
from relis_gym.task import Task

MODELS = ("concepts", "features")
_OWN_SUMMARIES = 150  # per cluster, from the agent, when a concepts model is fine-tuned
_PERTURBATION = 0.7  # of the log gains, so that those summaries differ


def train(
    clusters: Sequence[Cluster],
    *,
    model: str = "concepts",
    loss: str | None = None,
    words: int | None = None,
    seed: int = 0,
    tagger: Tagger | None = None,
    settings: ConceptSettings | None = None,
) -> StoredReward:
    """`loss` defaults to cross-entropy for `features`, and to no fine-tuning for `concepts`.

    `words` replaces each cluster's own budget, which is 100 where it has none.
    """
    check_choice("model", model, MODELS)
    check_count("seed", seed, 0)
    loss_code(loss or "ce")
    check_references(clusters, words)
    rng = np.random.default_rng(seed)
    if model == "features":
        pools = [
            (SummaryFeatures(cluster, _length(cluster, words), tagger)(pool), truth)
            for cluster, pool, truth in ranked_pools(track(clusters, "features"), words, rng)
        ]
        return FeaturesModel.fit(pools, loss or "ce", rng, tagger)
    if loss is None:
        return fit_concepts(plain_examples(clusters, words), rng, settings)[0]
    fitted, unseen = (plain_examples(part, words) for part in hold_out(clusters, rng))
    if not unseen:
        raise RelisError("fine-tuning needs two clusters that share no document, to test on one")
    base, evidence = fit_concepts(fitted, rng, settings)
    return fine_tune(base, evidence, fitted, unseen, partial(_own_summaries, rng), loss, rng)


def _length(cluster: Cluster, words: int | None) -> int:
    return Request(words=words).words_for(cluster)


def hold_out(
    clusters: Sequence[Cluster], rng: np.random.Generator
) -> tuple[list[Cluster], list[Cluster]]:
    """About 70% and 30%, with clusters that share a document on the same side."""
    sources = sources_of(clusters)
    seen = set(split_dev(sorted(set(sources)), rng)[0])
    pairs = list(zip(clusters, sources, strict=True))
    return [c for c, s in pairs if s in seen], [c for c, s in pairs if s not in seen]


def check_references(clusters: Sequence[Cluster], words: int | None) -> None:
    """Refuse to train on no clusters, or on one without a usable reference."""
    if not clusters:
        raise RelisError("training needs at least one cluster")
    for cluster in clusters:
        metric = RougeMetric(words=_length(cluster, words), language=cluster.language)
        try:
            metric.reference_tokens(cluster.references)
        except RelisError as error:
            raise RelisError(f"cluster {cluster.id}: {error}") from error


def ranked_pools(
    clusters: Iterable[Cluster], words: int | None, rng: np.random.Generator, size: int = POOL_SIZE
) -> Iterator[tuple[Cluster, Ints, Floats]]:
    """Each cluster with distinct random summaries and their U*."""
    for cluster in clusters:
        length = _length(cluster, words)
        pool = random_pool(make_rules(cluster, length), size, rng)
        yield cluster, pool, RougeReward().bind(cluster, length).score(pool)


def _own_summaries(
    rng: np.random.Generator, example: Example, reward: Coverage
) -> tuple[Ints, Floats]:
    """Good summaries, where the ranking matters, and as many random ones."""
    cluster = replace(example.cluster, references=example.references)
    summaries = []
    task = Task.create(cluster, reward, words=example.words)
    for _ in range(_OWN_SUMMARIES):
        noise = rng.lognormal(0, _PERTURBATION, len(reward.depth))[reward.cell_gram]
        perturbed = replace(task, reward=reward.with_gains(reward.gains * noise))
        summaries.append(tuple(sorted(make_agent("greedy").predict(perturbed))))
    summaries += map(unpad, random_pool(task.rules, _OWN_SUMMARIES, rng))
    pool = pad(list(dict.fromkeys(summaries)))
    return pool, RougeReward().bind(cluster, example.words).score(pool)


def quality(
    reward: RewardSpec, clusters: Sequence[Cluster], words: int | None, agent: str
) -> Floats:
    """Mean Spearman's ρ on random summaries, and ROUGE-1 and ROUGE-2 in percent."""
    rows = []
    pools = ranked_pools(track(clusters, "held out"), words, np.random.default_rng(0))
    for cluster, pool, truth in pools:
        summary = summarize(cluster, reward=reward, words=words, agent=agent)
        metric = RougeMetric(words=_length(cluster, words), language=cluster.language)
        recalls = [100 * metric.recall(summary.text, cluster.references, n) for n in (1, 2)]
        rows.append([spearman(summary.task.reward.score(pool), truth), *recalls])
    return np.mean(rows, axis=0)
