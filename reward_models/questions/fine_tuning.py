"""Fine-tune the reranker on windows, with one softmax over their sentences and "none".

A question's loss is the mean of two cross-entropies: that any of its answers is chosen, and that
each is. Among its other windows alone, "none" is right.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForSequenceClassification

from relis_gym.meaning.checkpoints import WeightChanges
from relis_gym.meaning.model_files import ENGLISH_RERANKER, source_files
from relis_gym.meaning.transformers import token_spans
from relis_gym.meaning.word_vectors import word_vectors
from relis_gym.reward_models.questions.examples import Example
from relis_gym.reward_models.questions.query import read_query
from relis_gym.reward_models.questions.reranker import Window, windows_of
from relis_gym.reward_models.questions.search import retrieve
from relis_gym.support.progress import progress, track
from relis_gym.support.pytorch import MixedPrecision, repeatable, weights_of
from relis_gym.support.storage import Arrays

_THREADS = 2
_FROZEN_LAYERS = 1
_QUESTIONS_PER_STEP = 8
_ENCODER_RATE = 1e-4
_HEAD_RATE = 1e-3
_WARM_UP = 50  # steps, after which the rates fall to 0 in a line
_WINDOWS = 2  # at most, that are read with an answer in them, and as many without
_HARD_WINDOWS = 6  # the best retrieved ones without an answer, from which the others are drawn
_WITHOUT_ANSWER = 0.25  # the weight of the loss on those
_UNMARKED = 0.15  # the share of questions that lose their question mark
_WINDOWS_AT_ONCE = 4
_PADDED_TO = 4  # tokens, since a kernel is compiled for each shape


class _Question(NamedTuple):
    text: str
    answers: frozenset[int]
    answering: list[Window]
    others: list[Window]


class _Head(nn.Module):
    """The twin of `reranker.sentence_logits`. It starts as the published classifier."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.pooler = model.get_submodule("bert.pooler.dense")
        self.classifier = model.get_submodule("classifier")
        self.hidden = nn.Linear(self.pooler.in_features, 128)
        self.output = nn.Linear(128, 1)
        nn.init.zeros_(self.output.weight)

    def forward(self, firsts: Tensor, means: Tensor) -> Tensor:
        of_window = self.classifier(self.pooler(firsts).tanh())
        return (of_window / 2 + 2 * self.output(self.hidden(means).relu()))[:, 0]


def fine_tune(examples: Sequence[Example], seed: int = 0) -> tuple[WeightChanges, Arrays]:
    """One pass gives the changes to the published reranker, and the weights of its head."""
    source = source_files(ENGLISH_RERANKER, patient=True)
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    questions = list(map(_question, track(examples, "retrieving")))
    rng = np.random.default_rng(seed)
    questions += [each for each in questions if len(each.answers) > 1]  # these are the harder
    steps = -(-len(questions) // _QUESTIONS_PER_STEP)

    with repeatable(seed, _THREADS), progress("fine-tuning", total=steps) as advance:
        model = AutoModelForSequenceClassification.from_pretrained(
            source, attn_implementation="eager"
        )
        head = _Head(model)
        model.bert.pooler = None
        model.bert.encoder.layer[:_FROZEN_LAYERS].requires_grad_(False)
        encoder = MixedPrecision(model.bert)
        published = [*head.pooler.parameters(), *head.classifier.parameters()]
        groups = [
            {"params": [*encoder.exact.values(), *published], "lr": _ENCODER_RATE},
            {"params": [*head.hidden.parameters(), *head.output.parameters()], "lr": _HEAD_RATE},
        ]
        optimiser = torch.optim.AdamW(groups, weight_decay=0, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / _WARM_UP, 1 - step / steps)
        )
        for batch in np.array_split(rng.permutation(len(questions)), steps):
            drawn = [_drawn(questions[number], rng) for number in batch]
            logits = _logits(drawn, tokenizer, encoder.model, head)
            torch.stack(list(map(_loss, drawn, logits))).mean().backward()
            encoder.step(optimiser, head)
            schedule.step()
            advance(1)
    return WeightChanges.between(encoder.published, encoder.tuned), weights_of(head)


def _question(example: Example) -> _Question:
    cluster = example.cluster.asked(query=example.query)
    query = read_query(cluster)
    ranked = retrieve(cluster, query, word_vectors()).ranked
    answering = windows_of(cluster, query, ranked[np.isin(ranked, list(example.answers))])
    windows = windows_of(cluster, query, ranked)
    others = (window for window in windows if example.answers.isdisjoint(window.sentences))
    return _Question(query.text, example.answers, [*answering], [*islice(others, _HARD_WINDOWS)])


def _drawn(question: _Question, rng: np.random.Generator) -> _Question:
    """With the few windows of one step. The better retrieved are the likelier."""

    def some(windows: list[Window], count: int) -> list[Window]:
        order = np.argsort(
            np.arange(1, len(windows) + 1) ** 1.5 * rng.exponential(size=len(windows))
        )
        return [windows[place] for place in order[:count]]

    answering = some(question.answering, _WINDOWS)
    others = some(question.others, _WINDOWS)
    text = question.text.rstrip("?") if rng.random() < _UNMARKED else question.text
    return _Question(text, question.answers, answering, others)


def _logits(
    questions: list[_Question], tokenizer: Tokenizer, encoder: nn.Module, head: _Head
) -> list[Tensor]:
    """For each question, those of its windows' sentences, the answering windows first."""
    windows = [window for each in questions for window in each.answering + each.others]
    texts = [each.text for each in questions for _ in each.answering + each.others]
    pairs = [
        tokenizer.encode(text, window.text) for text, window in zip(texts, windows, strict=True)
    ]
    by_length = np.argsort(list(map(len, pairs)))
    logits = {}
    for numbers in np.array_split(by_length, -(-len(pairs) // _WINDOWS_AT_ONCE)):
        length = -(-len(pairs[numbers[-1]]) // _PADDED_TO) * _PADDED_TO
        for number in numbers:
            pairs[number].pad(length)
        tokens = torch.tensor([pairs[number].ids for number in numbers])
        types = torch.tensor([pairs[number].type_ids for number in numbers])
        output = encoder(tokens, attention_mask=tokens > 0, token_type_ids=types)
        for number, states in zip(numbers, output.last_hidden_state.float(), strict=True):
            shares = torch.from_numpy(token_spans(pairs[number], windows[number].spans))
            logits[number] = head(states[:1], shares @ states)
    in_order = iter(logits[number] for number in range(len(windows)))
    return [torch.cat([next(in_order) for _ in each.answering + each.others]) for each in questions]


def _loss(question: _Question, logits: Tensor) -> Tensor:
    sentences = [index for window in question.answering for index in window.sentences]
    none = -functional.pad(logits[len(sentences) :], (1, 0)).log_softmax(0)[0]
    if not sentences:
        return none
    right = [1 + place for place, index in enumerate(sentences) if index in question.answers]
    log_chances = functional.pad(logits, (1, 0)).log_softmax(0)[right]
    return _WITHOUT_ANSWER * none - (log_chances.logsumexp(0) + log_chances.mean()) / 2
