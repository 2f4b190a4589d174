"""Fit the concepts model, stage by stage, to the share of references that hold each cell."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.neural_network import MLPRegressor

from relis_gym.mdp.reward import Coverage
from relis_gym.metrics.statistics import spearman
from relis_gym.reward_models.concepts.examples import Evidence, Example, varied
from relis_gym.reward_models.concepts.features import (
    LANGUAGE_BOUND,
    Features,
    GramFeatures,
    sentence_targets,
)
from relis_gym.reward_models.concepts.grams import Columns, as_matrix
from relis_gym.reward_models.concepts.lexicon import Entries
from relis_gym.reward_models.concepts.model import (
    BANDS,
    ConceptsModel,
    Scorer,
    likely_grams,
    rough_log_shares,
)
from relis_gym.reward_models.concepts.networks import Networks, with_whole
from relis_gym.reward_models.relis.fitting import (
    EPOCHS,
    PAIRS,
    Adam,
    adam_step,
    draw_pairs,
    loss_code,
    pair_loss,
    rank_targets,
)
from relis_gym.support.arrays import Floats, Ints, offsets, one_thread, unpad
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import track

# Poisson regression by small networks.

_BATCH = 512
_RATE = 2e-3
_FEWEST_STEPS = 200  # a tiny corpus is passed over more often; longer training only memorises it
_SNAPSHOTS = 40
_LEAST_SPREAD = 0.15  # a column that is seldom set must not be blown up


class Design(NamedTuple):
    hidden: tuple[int, ...]
    members: int
    epochs: int
    decay: float  # the L2 penalty


class _Data(NamedTuple):
    x: Floats  # at half precision, to halve the memory
    mean: Floats
    spread: Floats
    y: Floats
    weights: Floats


@dataclass
class _Rows:
    """Rows gathered example by example, without the columns that are `left_out`."""

    left_out: Collection[str]
    _columns: list[str] = field(default_factory=list)
    _parts: list[tuple[Floats, Floats, Floats]] = field(default_factory=list)

    def add(self, columns: Columns, whole: Mapping[str, float], y: Floats, weights: Floats) -> None:
        named = with_whole(columns, whole)
        kept = {name: v for name, v in named.items() if name.split(": ")[-1] not in self.left_out}
        self._columns = list(kept)
        x = as_matrix(kept, len(y)).astype(np.float16, order="C")
        self._parts.append((x, y.astype(np.float32), weights.astype(np.float32)))

    def fit(self, design: Design, rng: np.random.Generator) -> Networks:
        """Networks whose outputs are log y. The rows are used up."""
        x, y, weights = map(np.concatenate, zip(*self._parts, strict=True))
        self._parts.clear()
        if not y.any():
            raise RelisError("the references share no word with their documents")
        sample = x[:: max(1, len(x) // 200_000)].astype(np.float32)
        mean = sample.mean(axis=0, dtype=float)
        spread = sample.std(axis=0, dtype=float)
        # A constant column must stay without effect.
        spread = np.where(spread < 1e-4, np.inf, spread.clip(_LEAST_SPREAD))
        level = float(np.average(y.max(axis=1), weights=weights))  # a new network predicts about 1
        data = _Data(x, mean, spread, y / level, weights / weights.mean())
        with one_thread():
            fitted = [_fit(data, design, rng) for _ in track(range(design.members), "fitting")]
        stacked = [np.stack(layer) for layer in zip(*fitted, strict=True)]
        n_layers = len(stacked) // 2
        layers = stacked[:n_layers]
        biases = [bias[:, None] for bias in stacked[n_layers:]]
        # Fold the standardisation into the first layer, and the level into the last.
        layers[0] = (layers[0] / spread[:, None]).astype(np.float32)
        biases[0] = (biases[0] - mean[None] @ layers[0]).astype(np.float32)
        biases[-1] = (biases[-1] + np.log(level)).astype(np.float32)
        return Networks(self._columns, layers, biases)


def _fit(data: _Data, design: Design, rng: np.random.Generator) -> list[Floats]:
    """Weights and then biases, averaged over the second half of training to remove Adam's noise."""
    network = MLPRegressor(
        loss="poisson",
        hidden_layer_sizes=design.hidden,
        alpha=design.decay,
        batch_size=_BATCH,
        learning_rate_init=_RATE,
        shuffle=False,
        random_state=int(rng.integers(2**31)),
    )
    n = len(data.x)
    epochs = max(design.epochs, int(np.ceil(_FEWEST_STEPS * _BATCH / n)))
    order = np.concatenate([rng.permutation(n) for _ in range(epochs)])
    snapshots = []
    for rows in np.array_split(order, _SNAPSHOTS):
        rows = rows[: len(rows) // _BATCH * _BATCH]
        inputs = data.x[rows].astype(np.float32)
        inputs -= data.mean.astype(np.float32)
        inputs /= data.spread.astype(np.float32)
        # A prediction can underflow to 0. That spoils the reported loss, and not the gradient.
        with np.errstate(invalid="ignore", divide="ignore"):
            network.partial_fit(inputs, data.y[rows].squeeze(), data.weights[rows])
        for layer in network.coefs_:  # dead units decay into subnormal numbers, which are slow
            layer[np.abs(layer) < 1e-8] = 0
        snapshots.append([array.copy() for array in (*network.coefs_, *network.intercepts_)])
    return [np.mean(array, axis=0) for array in zip(*snapshots[_SNAPSHOTS // 2 :], strict=True)]


# Fine-tune the concepts model on ranked summaries, with the paper's pairwise losses.
#
# It learns one vector δ, and multiplies every gain of a likely gram g by exp(δ · hidden(g)).

_FINE_TUNING_RATE = 1e-3

Play = Callable[[Example, Coverage], tuple[Ints, Floats]]  # gives summaries, and their U*


@dataclass(frozen=True, eq=False)
class RankedPool:
    hidden: Floats  # (likely grams, members * units), over the number of members
    earned: sparse.csr_array  # (summaries, likely grams) what each gram gives each summary
    rest: Floats  # (summaries,) and what the other grams do
    truth: Floats

    @classmethod
    def of(
        cls, model: ConceptsModel, example: Example, features: Features, play: Play
    ) -> "RankedPool":
        prediction = model.native(features, model.boosts.log_factors(features))
        networks = model.native.careful
        reward = model.table(prediction, example.words)
        pool, truth = play(example, reward)
        cells = [reward.cells(unpad(row)) for row in pool]
        listed = np.concatenate(cells)
        start = offsets(np.array(list(map(len, cells))))
        entries = reward.gains[listed], reward.cell_gram[listed], start
        earned = sparse.csr_array(entries, (len(pool), len(reward.depth)))[:, prediction.likely]
        hidden = networks.hidden(
            networks.rows(prediction.grams.full(prediction.likely), features.whole)
        )
        rest = reward.score(pool) - earned.sum(axis=1)
        return cls(np.hstack(list(hidden)) / len(networks), earned, rest, truth)

    def factors(self, delta: Floats) -> Floats:
        return np.exp(self.hidden @ delta.astype(np.float32))

    def utilities(self, delta: Floats) -> Floats:
        return self.rest + self.earned @ self.factors(delta)


def fine_tune(
    model: ConceptsModel,
    evidence: Evidence,
    fitted: Sequence[Example],
    unseen: Sequence[Example],
    play: Play,
    loss: str,
    rng: np.random.Generator,
) -> ConceptsModel:
    """Learn from the `fitted` examples, and keep the epoch that ranks the `unseen` ones best."""
    language = model.lexicon.language
    # The model's own lexicon has counted the references of the fitted examples.
    train = [
        RankedPool.of(model, x, Features(x.cluster, evidence.entries(x), x.words), play)
        for x in track(fitted, "playing")
        if x.cluster.language == language
    ]
    dev = [
        RankedPool.of(model, x, model.features(x.cluster, x.words), play)
        for x in unseen
        if model.scorer(x.cluster) is model.native
    ]
    delta = np.zeros(train[0].hidden.shape[1])
    adam = Adam(np.zeros_like(delta), np.zeros_like(delta), np.zeros(1))
    epochs = [delta.copy()]
    for _ in track(range(EPOCHS), "fine-tuning"):
        for index in rng.permutation(len(train)):
            gradient = _gradient(train[index], delta, loss, PAIRS // len(train), rng)
            adam_step(adam, delta, gradient, _FINE_TUNING_RATE)
        epochs.append(delta.copy())
    best = max(epochs, key=lambda d: sum(spearman(pool.utilities(d), pool.truth) for pool in dev))
    return shifted(model, best)


def _gradient(
    pool: RankedPool, delta: Floats, loss: str, n_pairs: int, rng: np.random.Generator
) -> Floats:
    utility = pool.utilities(delta)
    targets = rank_targets(pool.truth)
    # The losses compare utilities with ranks, so bring them to one scale.
    stretch = targets.std() / (utility.std() or 1)
    scaled = (utility - utility.mean()) * stretch
    pairs = draw_pairs(len(targets), n_pairs, rng)
    _, slopes = pair_loss(loss_code(loss), scaled[pairs], targets[pairs])
    by_summary = np.bincount(pairs.ravel(), slopes.ravel(), len(targets))
    by_gram = pool.earned.T @ (by_summary - by_summary.mean()) * stretch * pool.factors(delta)
    return by_gram @ pool.hidden


def shifted(model: ConceptsModel, delta: Floats) -> ConceptsModel:
    """The model with δ added to every output's weights."""
    careful = model.native.careful
    last = careful.weights[-1] + delta.reshape(len(careful), -1, 1).astype(np.float32)
    careful = replace(careful, weights=[*careful.weights[:-1], last])
    return replace(model, native=model.native._replace(careful=careful))


# The stages of the fit.

_AS_NEW_STYLE = 0.12  # of the examples, which teach what to do with a genre that was never counted
_MOST_BOOST = 2
_ONE_DOCUMENT = 0.4  # the weight of such an example: they are plentiful, and clusters are scarce
_SENTENCES_PER_EXAMPLE = 250
_ROUGH_HIDDEN = (32,)
_GRAMS_PER_EXAMPLE = 400  # besides those that a reference holds, for the rough network
_PORTABLE_EXAMPLES = 1000


@dataclass(frozen=True, kw_only=True)
class ConceptSettings:
    members: int = 3
    portable_members: int = 2  # 0 leaves other languages to the networks of the first
    hidden: tuple[int, ...] = (64, 32)
    epochs: int = 4
    decay: float = 0.15  # the L2 penalty
    subsets: bool = True  # also train on the variations that `examples` makes
    without: tuple[str, ...] = ()  # features left out, for ablations


class _Case(NamedTuple):
    features: Features
    held: Ints  # the grams that a reference holds
    targets: Floats  # (held, bands)
    weight: float

    def targets_of(self, grams: Ints) -> Floats:
        targets = np.zeros((len(self.features.cluster.ngrams), len(BANDS)), np.float32)
        targets[self.held] = self.targets
        return targets[grams]


def fit_concepts(
    examples: Sequence[Example], rng: np.random.Generator, settings: ConceptSettings | None = None
) -> tuple[ConceptsModel, Evidence]:
    """A model, and the counts from which its lexicon was made."""
    settings = settings or ConceptSettings()
    language = Counter(example.cluster.language for example in examples).most_common(1)[0][0]
    evidence = Evidence([x for x in examples if x.cluster.language == language], rng)
    examples = _balanced(examples, evidence.style)
    shortest, usual, longest = (
        np.quantile([x.words for x in examples], [0, 0.5, 1]).astype(int).tolist()
    )
    if settings.subsets:
        examples = _with_variations(examples, evidence.style, rng)

    cases = [
        _case(x, evidence.entries(x, as_new_style=rng.random() < _AS_NEW_STYLE))
        for x in track(examples, "features")
        if x.cluster.language == language
    ]
    native = _fit_scorer(cases, (shortest, longest), settings, rng)
    portable = None
    if settings.portable_members:
        cases.clear()
        cases = [
            _case(x, None) for x in track(_portable(examples, language, usual, rng), "features")
        ]
        without = (*settings.without, *LANGUAGE_BOUND)
        settings = replace(settings, members=settings.portable_members, without=without)
        portable = _fit_scorer(cases, (shortest, usual), settings, rng)
    return ConceptsModel(native, portable, evidence.lexicon()), evidence


def _portable(
    examples: Sequence[Example], language: str, usual_words: int, rng: np.random.Generator
) -> list[Example]:
    """The examples in other languages, and the weightiest of the rest.

    Long references are left out: without the lexicon, the networks would tell genres by budget.
    """
    short = [x for x in examples if x.words <= 1.5 * usual_words] or examples
    ranked = sorted(short, key=lambda x: (x.cluster.language == language, -x.weight * rng.random()))
    return ranked[:_PORTABLE_EXAMPLES]


def _balanced(examples: Sequence[Example], style: dict[int, int]) -> list[Example]:
    """A style with four times the reference words of another counts only twice as much."""
    mass: dict[int | None, float] = defaultdict(float)
    for example in examples:
        mass[style.get(example.source)] += example.weight * example.words
    most = max(mass.values())
    boost = {name: min(np.sqrt(most / total), _MOST_BOOST) for name, total in mass.items()}

    def factor(example: Example) -> float:
        several = len(example.cluster.documents) > 1
        return boost[style.get(example.source)] * (1 if several else _ONE_DOCUMENT)

    return [replace(example, weight=example.weight * factor(example)) for example in examples]


def _with_variations(
    examples: Sequence[Example], style: dict[int, int], rng: np.random.Generator
) -> list[Example]:
    def kind(example: Example) -> tuple[int | None, str]:
        return style.get(example.source), example.cluster.language

    peers = defaultdict(list)
    for example in examples:
        peers[kind(example)].append(example)
    return [made for x in track(examples, "varying") for made in varied(x, peers[kind(x)], rng)]


def _case(example: Example, entries: Entries | None) -> _Case:
    counts = example.reference_counts()
    held = np.flatnonzero(counts.any(axis=0))
    below = np.append(0, BANDS[:-1])
    in_band = (counts[:, held, None] - below).clip(0, BANDS - below) / (BANDS - below)
    features = Features(example.cluster, entries, example.words)
    return _Case(features, held, in_band.mean(axis=0), example.weight)


def _sample(chances: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows drawn with these chances, and the weights that undo the bias."""
    rows = np.flatnonzero(rng.random(len(chances)) < chances)
    return rows, 1 / chances[rows].clip(max=1)


def _fit_scorer(
    cases: list[_Case],
    lengths: tuple[int, int],
    settings: ConceptSettings,
    rng: np.random.Generator,
) -> Scorer:
    """Each stage learns from what the stages before it predict."""
    design = Design(settings.hidden, settings.members, settings.epochs, settings.decay)
    gathered = _Rows(settings.without)
    with one_thread():
        for case in track(cases, "sentences"):
            _add_sentences(gathered, case, rng)
        sentences = gathered.fit(design, rng)
        scored = [
            GramFeatures(
                case.features, sentences.outputs(case.features.sentence, case.features.whole)
            )
            for case in track(cases, "scoring sentences")
        ]
        for case, grams in track(zip(cases, scored, strict=True), "grams", len(cases)):
            _add_grams(gathered, case, grams, rng)
        rough = gathered.fit(design._replace(hidden=_ROUGH_HIDDEN, members=1), rng)
        for case, grams in track(zip(cases, scored, strict=True), "likely grams", len(cases)):
            _add_likely_grams(gathered, case, grams, rough_log_shares(rough, grams), rng)
        return Scorer(sentences, rough, gathered.fit(design, rng), lengths)


def _add_sentences(gathered: _Rows, case: _Case, rng: np.random.Generator) -> None:
    features = case.features
    kept = case.targets_of(np.arange(len(features.cluster.ngrams)))[:, 0]
    targets = sentence_targets(features.cluster, kept)
    interest = (targets[:, -1] + 0.03) * features.counts.weight
    rows, weights = _sample(_SENTENCES_PER_EXAMPLE * interest / interest.sum(), rng)
    columns = {name: values[rows] for name, values in features.sentence.items()}
    # A long sentence's shares are known better than a short one's.
    weights *= case.weight * features.counts.weight[rows] * np.exp(columns["sentence length"])
    gathered.add(columns, features.whole, targets[rows], weights)


def _add_grams(gathered: _Rows, case: _Case, grams: GramFeatures, rng: np.random.Generator) -> None:
    interest = grams.promise() ** 0.7
    chances = _GRAMS_PER_EXAMPLE * interest / interest.sum()
    chances[case.held] = np.maximum(chances[case.held], 0.7)
    rows, weights = _sample(chances, rng)
    columns = grams.rough(rows)
    targets = case.targets_of(rows)[:, :1]
    gathered.add(columns, case.features.whole, targets, case.weight * weights)


def _add_likely_grams(
    gathered: _Rows,
    case: _Case,
    grams: GramFeatures,
    log_shares: Floats,
    rng: np.random.Generator,
) -> None:
    likely = likely_grams(log_shares)
    is_held = case.targets_of(likely)[:, 0] > 0
    chances = 0.15 + 4 * np.exp(log_shares[likely]) + is_held
    rows, weights = _sample(chances * min(1, 1.5 * case.weight), rng)
    columns = grams.full(likely[rows])
    targets = case.targets_of(likely[rows])
    gathered.add(columns, case.features.whole, targets, case.weight * weights)
