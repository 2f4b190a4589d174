"""Fine-tune the encoder, the scorer and the judge together. Only this needs PyTorch.

An input's loss has three terms: the cross-entropy of each labelled output, a softmax over the input
for the sentences of its summary, and the cross-entropy of each fault in its judged drafts.
The result is the mean of the weights along the way, which overfits less than the last of them.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from relis_gym.meaning.checkpoints import WeightChanges
from relis_gym.meaning.model_files import ENGLISH_ENCODER, source_files
from relis_gym.reward_models.sentence_scorer import networks
from relis_gym.reward_models.sentence_scorer.labels import Labelled
from relis_gym.reward_models.sentence_scorer.networks import (
    DECISION,
    ENCODED,
    FAULTS,
    N_OF_PAIRS,
    N_OF_SENTENCES,
    OUTPUTS,
    SUMMARY,
)
from relis_gym.reward_models.sentence_scorer.scorer import (
    WINDOW,
    WORDS_READ,
    Scorer,
    Window,
    concept_gains,
    excerpt,
    windows_of,
)
from relis_gym.support.arrays import PADDING, pad
from relis_gym.support.progress import progress
from relis_gym.support.pytorch import MixedPrecision, repeatable

# The networks of `networks` in PyTorch, which only training needs. A test holds them together.

_OWN = 192
_CONTEXT = 96
_STATE = 128
_LINK = 64
_DROPOUT = 0.15


class Networks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        described = N_OF_SENTENCES + 2
        self.own = nn.Linear(2 * ENCODED + described, _OWN)
        self.gru = nn.GRU(_OWN + described, _CONTEXT, bidirectional=True)
        self.whole = nn.Linear(2 * _CONTEXT, _STATE)
        self.state = nn.Linear(_OWN + 2 * _CONTEXT + described, _STATE)
        self.outputs = nn.Linear(_STATE, len(OUTPUTS))
        nn.init.constant_(self.outputs.bias, -2)

        self.pair = nn.Linear(N_OF_PAIRS, _LINK)
        self.later = nn.Linear(_STATE, _LINK)
        self.earlier = nn.Linear(_STATE, _LINK)
        self.adjacent = nn.Parameter(torch.zeros(_LINK))
        self.judged = nn.Linear(_STATE + _LINK, _LINK)
        self.faults = nn.Linear(_LINK, len(FAULTS))
        nn.init.constant_(self.faults.bias, -2)
        self.dropout = nn.Dropout(_DROPOUT)

    def sentence_states(self, means: Tensor, firsts: Tensor, features: Tensor) -> Tensor:
        vectors = nn.functional.normalize(means - means.mean(dim=0))
        cosines = vectors @ vectors.T
        likeness = cosines.tril(-1).amax(dim=1), cosines.triu(1).amax(dim=1)
        described = torch.column_stack([features, *likeness])
        encoded = self.dropout(torch.hstack([means, firsts]))
        own = self.dropout(self.own(torch.hstack([encoded, described])).relu())
        context = self.dropout(self.gru(torch.hstack([own, described]))[0])
        whole = self.whole(context.mean(dim=0))
        return (self.state(torch.hstack([own, context, described])) + whole).relu()

    def draft_states(self, states: Tensor, pairs: Tensor, drafts: Tensor) -> Tensor:
        places = torch.arange(drafts.shape[1])
        listed = states[drafts]
        distance = places[:, None] - places
        links = self.pair(pairs[drafts[:, :, None], drafts[:, None, :]])
        links = links + self.later(listed)[:, :, None] + self.earlier(listed)[:, None, :]
        links = links + (distance == 1)[..., None] * self.adjacent
        is_earlier = (distance > 0) & (drafts != PADDING)[:, None, :]
        linked = (links * is_earlier[..., None]).amax(dim=2).relu()
        return self.judged(torch.cat([listed, linked], dim=-1)).relu()


# The training loop.

_WINDOWS_AT_ONCE = 12  # more would outgrow the processor's cache
_USUAL_SENTENCES = 60  # in an input; a longer one weighs more, but not in proportion
# The items of minutes are rare, and under half of the inputs are labelled for them.
_WEIGHTS = {
    "decision": 3,
    "action": 2,
    "open": 2,
    "needs context": 0.7,
    "replaced": 0.5,
    "answer": 0.3,
}
_OUTPUT_WEIGHTS = torch.tensor([_WEIGHTS.get(output, 1) for output in OUTPUTS])
# BERT's [MASK], and the first token that is no mark.
_MASK = 103
_FIRST_WORD = 1996


class Settings(NamedTuple):
    epochs: int = 4
    inputs_per_step: int = 4
    encoder_rate: float = 2e-4
    network_rate: float = 2e-3
    weight_decay: float = 0.05  # of the networks; the encoder has none
    warm_up: float = 0.05  # of the steps, after which the rates fall in a line
    last_rate: float = 0.3  # as a share of the first
    averaged: float = 0.7  # the share of the steps, at the end, whose weights are averaged
    masked: float = 0.06  # the share of tokens that are hidden, so that no input is learnt by heart
    ranking: float = 0.15  # the weight of the softmax over an input


class _Example(NamedTuple):
    windows: list[Window]
    features: Tensor
    targets: Tensor
    drafted: Tensor  # the rows of the sentences that some draft holds
    pairs: Tensor  # of those
    drafts: Tensor  # padded rows of numbers among those
    faults: Tensor


def fine_tune(labelled: Sequence[Labelled], seed: int = 0) -> Scorer:
    """A scorer and a judge that start from the published encoder."""
    settings = Settings()
    source = source_files(ENGLISH_ENCODER, patient=True)
    tokenizer = AutoTokenizer.from_pretrained(source)
    examples = [
        _example(own, lambda text: tokenizer.encode(text, add_special_tokens=False, verbose=False))
        for own in labelled
    ]
    rng = np.random.default_rng(seed)
    steps_per_epoch = -(-len(examples) // settings.inputs_per_step)
    steps = settings.epochs * steps_per_epoch

    def share_of_rate(step: int) -> float:
        rising = (step + 1) / (settings.warm_up * steps)
        return min(rising, 1 - (1 - settings.last_rate) * step / steps)

    with repeatable(seed), progress("fine-tuning", total=steps) as advance:
        encoder = _Encoder(source)
        networks = Networks()
        groups: list[dict[str, Any]] = [
            {"params": encoder.exact.values(), "lr": settings.encoder_rate, "weight_decay": 0},
            {"params": networks.parameters(), "lr": settings.network_rate},
        ]
        optimiser = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, share_of_rate)
        weights = encoder.exact | dict(networks.named_parameters())
        mean = {name: weight.detach().clone() for name, weight in weights.items()}
        for _ in range(settings.epochs):
            for batch in np.array_split(rng.permutation(len(examples)), steps_per_epoch):
                for number in batch:
                    (_loss(examples[number], encoder, networks, settings) / len(batch)).backward()
                encoder.step(optimiser, networks)
                schedule.step()
                counted = max(schedule.last_epoch - int((1 - settings.averaged) * steps), 1)
                for name, weight in weights.items():
                    mean[name].lerp_(weight.detach(), 1 / counted)
                advance(1)
    of_networks = {name: weight.numpy() for name, weight in mean.items()}
    of_encoder = {name: of_networks.pop(name) for name in encoder.exact}
    return Scorer.of(WeightChanges.between(encoder.published, of_encoder), of_networks)


def _example(labelled: Labelled, tokenize: Callable[[str], list[int]]) -> _Example:
    """Of a long input it holds what a summary reads, or all if it is labelled for minutes."""
    cluster = labelled.cluster
    targets = labelled.targets
    drafted = labelled.drafted
    for_minutes = np.flatnonzero(~np.isnan(targets[:, DECISION]))
    read = np.unique(np.concatenate([excerpt(cluster, WORDS_READ), for_minutes, drafted]))
    drafts, faults = labelled.padded_drafts()
    return _Example(
        windows=windows_of(cluster, read, tokenize),
        features=torch.from_numpy(networks.of_sentences(cluster, read, concept_gains(cluster))),
        targets=torch.from_numpy(targets[read]),
        drafted=torch.from_numpy(np.searchsorted(read, drafted)),
        pairs=torch.from_numpy(networks.of_pairs(cluster, drafted)),
        drafts=torch.from_numpy(drafts).long(),
        faults=torch.from_numpy(faults).long(),
    )


class _Encoder(MixedPrecision):
    def __init__(self, source: Any) -> None:
        options = {"attn_implementation": "eager", "add_pooling_layer": False}
        super().__init__(AutoModel.from_pretrained(source, **options))

    def __call__(self, windows: list[Window], masked: float = 0.0) -> tuple[Tensor, Tensor]:
        """The mean of each sentence's token states, and the first of them."""
        means = []
        firsts = []
        for numbers in np.array_split(range(len(windows)), -(-len(windows) // _WINDOWS_AT_ONCE)):
            some = [windows[number] for number in numbers]
            tokens = torch.from_numpy(pad([window.tokens for window in some])).long()
            # One length for all, since a kernel is compiled for each shape.
            tokens = functional.pad(tokens, (0, WINDOW - tokens.shape[1]), value=PADDING)
            tokens[(torch.rand(tokens.shape) < masked) & (tokens >= _FIRST_WORD)] = _MASK
            output = self.model(tokens.clamp(min=0), attention_mask=tokens != PADDING)
            states = output.last_hidden_state.float().flatten(0, 1)
            spans = [np.add(window.spans, row * WINDOW) for row, window in enumerate(some)]
            start, end = torch.from_numpy(np.concatenate(spans)).T[..., None]
            place = torch.arange(len(states))
            means.append((((start <= place) & (place < end)) / (end - start)) @ states)
            firsts.append(states[start[:, 0]])
        return torch.cat(means), torch.cat(firsts)


def _loss(example: _Example, encoder: _Encoder, networks: Networks, settings: Settings) -> Tensor:
    means, firsts = encoder(example.windows, settings.masked)
    states = networks.sentence_states(means, firsts, example.features)
    logits = networks.outputs(networks.dropout(states))
    weights = _OUTPUT_WEIGHTS * ~example.targets.isnan()
    targets = example.targets.nan_to_num()
    loss = functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
    loss = loss / np.sqrt(_USUAL_SENTENCES * max(len(targets), _USUAL_SENTENCES / 2))
    if (chosen := targets[:, SUMMARY]).any():
        ranking = functional.cross_entropy(logits[:, SUMMARY], chosen / chosen.sum())
        loss = loss + settings.ranking * ranking
    if len(example.drafts):
        judged = networks.draft_states(states[example.drafted], example.pairs, example.drafts)
        of_faults = functional.pad(networks.faults(judged), (1, 0)).mT
        faults = functional.cross_entropy(
            of_faults, example.faults, ignore_index=PADDING, reduction="sum"
        )
        loss = loss + faults / _USUAL_SENTENCES
    return loss
