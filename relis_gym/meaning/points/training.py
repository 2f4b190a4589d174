"""Fine-tune an encoder so that remarks lie close if they make one point. To rebuild what ships:

python -m relis_gym.meaning.points.training points-train.jsonl.xz en points-v1.npz
python -m relis_gym.meaning.points.training points-train.jsonl.xz multilingual OUT.npz

Further arguments name sources to leave out. A step takes remarks of one table, with the wordings of
its points. Each q of these that makes one point is compared with every other s:

    loss = 4 × logistic loss of 12 (cos(q, s) - 0.55), for "s makes q's point"
         + 0.5 × softmax loss of 15 cos(q, s), for each such s among those that do not
         + 0.3 × softmax loss of a linear layer on each remark, for its kind
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from relis_gym.meaning.checkpoints import WeightChanges
from relis_gym.meaning.model_files import (
    ENGLISH_ENCODER,
    MULTILINGUAL_ENCODER,
    Model,
    source_files,
)
from relis_gym.meaning.points import match
from relis_gym.meaning.points.match import KINDS, NON_ANSWER, PointWeights, Table
from relis_gym.support.arrays import Ints
from relis_gym.support.progress import track
from relis_gym.support.pytorch import MixedPrecision, repeatable, tensor

_EPOCHS = {ENGLISH_ENCODER: 3, MULTILINGUAL_ENCODER: 2}
_TUNED_LAYERS = 6  # the last ones; the multilingual model aligns its languages in those before
_RATE = 2e-4
_WARM_UP = 20  # steps
_REMARKS = 56  # in a step
_NON_ANSWERS = 3  # in a step
_AT_ONCE = 14  # texts of similar length
_MOST_TOKENS = 64
_SHARPNESS = 4  # of the layer for kinds


def fine_tune(model: Model, tables: Sequence[Table]) -> PointWeights:
    """About a quarter of an hour on one core."""
    source = source_files(model, patient=True)
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    rng = np.random.default_rng(0)
    steps = [step for _ in range(_EPOCHS[model]) for step in _epoch(tables, rng)]
    with repeatable(0):
        network = AutoModel.from_pretrained(source, add_pooling_layer=False)
        network.encoder.layer[:-_TUNED_LAYERS].requires_grad_(False)
        encoder = MixedPrecision(network)
        head = nn.Linear(network.config.hidden_size, len(KINDS))
        groups: Any = [
            {"params": encoder.exact.values()},
            {"params": head.parameters(), "lr": 5e-3},
        ]
        optimiser = torch.optim.Adam(groups, _RATE, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / _WARM_UP, 1 - step / len(steps))
        )
        for table, chosen in track(steps, "fine-tuning"):
            drawn = rng.choice(match.non_answers(), _NON_ANSWERS).tolist()
            declined = [rng.choice([text, f"{text.capitalize()}.", text.upper()]) for text in drawn]
            texts = [*(table.texts[index] for index in chosen), *table.wordings, *declined]
            _loss(table, chosen, _vectors(encoder.model, tokenizer, texts), head).backward()
            encoder.step(optimiser, head)
            schedule.step()
    layer = torch.column_stack([head.weight, head.bias]).detach().numpy()
    return PointWeights(WeightChanges.between(encoder.published, encoder.tuned), _SHARPNESS * layer)


def _epoch(tables: Sequence[Table], rng: np.random.Generator) -> list[tuple[Table, Ints]]:
    steps = []
    for table in tables:
        n = len(table.texts)
        parts = np.array_split(rng.permutation(n), max(1, round(n / _REMARKS)))
        steps += [(table, part) for part in parts]
    return [steps[index] for index in rng.permutation(len(steps))]


def _vectors(network: Any, tokenizer: Tokenizer, texts: list[str]) -> Tensor:
    tokens = [torch.tensor(tokenizer.encode(text).ids) for text in texts]
    order = torch.tensor(list(map(len, tokens))).argsort()
    sums = []
    for some in order.split(_AT_ONCE):
        padded = nn.utils.rnn.pad_sequence([tokens[index] for index in some], True, -1)
        states = network(padded.clamp(min=0), attention_mask=padded >= 0).last_hidden_state
        sums.append((states.float() * (padded >= 0)[..., None]).sum(dim=1))
    return functional.normalize(torch.cat(sums))[order.argsort()]


def _loss(table: Table, chosen: Ints, vectors: Tensor, head: nn.Module) -> Tensor:
    """`vectors` are of the chosen remarks, then of the points' wordings, then of non-answers."""
    n_points = len(table.wordings)
    makes = np.vstack([table.makes[chosen], np.eye(n_points, dtype=bool)])
    kinds = np.vstack([table.kinds(makes), np.eye(len(KINDS))[[NON_ANSWER] * _NON_ANSWERS]])
    of_kinds = functional.cross_entropy(_SHARPNESS * head(vectors), tensor(kinds))

    cosines = vectors[: len(makes)] @ vectors[: len(makes)].T
    is_match = tensor(makes @ makes.T)
    of_quotation = (makes.sum(axis=1) == 1) * np.repeat([1, 2], [len(chosen), n_points])
    weights = tensor(of_quotation[:, None] * (1 - np.eye(len(makes))))
    of_pairs = functional.binary_cross_entropy_with_logits(
        12 * (cosines - 0.55), is_match, weights, reduction="sum", pos_weight=tensor(2)
    )
    logits = 15 * cosines
    others = logits.masked_fill((is_match > 0) | (weights == 0), -1e4).logsumexp(1, keepdim=True)
    of_ranks = (functional.softplus(others - logits) * is_match * weights).sum()
    matches = (is_match * weights).sum().clamp(min=1)
    return 4 * of_pairs / weights.sum() + 0.5 * of_ranks / matches + 0.3 * of_kinds


if __name__ == "__main__":
    corpus, language, out, *left_out = sys.argv[1:]
    labelled = match.read_tables(corpus) + match.read_tables(match.FICTIONAL)
    published = ENGLISH_ENCODER if language == "en" else MULTILINGUAL_ENCODER
    fine_tune(published, [table for table in labelled if table.source not in left_out]).save(out)
