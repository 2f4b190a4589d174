"""Encoders of sentences and of tokens, and a reranker, on ONNX Runtime."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import numpy as np

from relis_gym.meaning.model_files import Converted, ModelUnsupported
from relis_gym.meaning.vector_cache import remembered
from relis_gym.support.arrays import Floats

if TYPE_CHECKING:
    from tokenizers import Encoding

Spans = Sequence[tuple[int, int]]

_MOST_THREADS = 8
_MOST_IN_A_PAIR = 512  # tokens
_CHARACTERS_PER_TOKEN = 12  # at most, in practice; the rest of a text need not be tokenised
_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda states: states.mean(axis=0),
    "max": lambda states: states.max(axis=0),
    "cls": lambda states: states[0],
    "lasttoken": lambda states: states[-1],
}


def _thread_count() -> int:
    """joblib and Dask give each worker its share of the cores through OMP_NUM_THREADS."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(share) if share.isdigit() else os.cpu_count() or 1, _MOST_THREADS))


def _on_threads(run: Callable[[Any], Floats], inputs: Sequence[Any]) -> list[Floats]:
    with ThreadPoolExecutor(_thread_count()) as threads:
        return list(threads.map(run, inputs))


class _Transformer:
    """Each text runs alone on one thread, so its result depends on nothing else."""

    def __init__(self, name: str, converted: Converted) -> None:
        # ONNX Runtime reports its use to its maker unless it is told not to before it starts.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer  # 1.0 has another interface, so setup.cfg bounds it

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(
            converted.graph, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_buffer(converted.tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(converted.most_tokens)
        self._most_characters = _CHARACTERS_PER_TOKEN * converted.most_tokens
        self.identity = f"{name}@{converted.checksum}"

    def _readable(self, text: str) -> str:
        return text[: self._most_characters].encode(errors="replace").decode()

    def _run(self, texts: tuple[str, ...]) -> Floats:
        """The output for one text, or for one pair."""
        valid: Any = map(self._readable, texts)
        return self._output(self._tokenizer.encode(*valid))

    def _output(self, tokens: "Encoding") -> Floats:
        rows = {
            "input_ids": tokens.ids,
            "token_type_ids": tokens.type_ids,
            "attention_mask": tokens.attention_mask,
        }
        feed = {name: np.array([rows[name]], np.int64) for name in self._inputs}
        return self._session.run(None, feed)[0][0]

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Transformer":
        return self


class SentenceEncoder(_Transformer):
    def __init__(self, name: str, converted: Converted) -> None:
        try:
            super().__init__(name, converted)
            states = self._run(("A trial.",))
        except Exception as error:  # those of ONNX Runtime and tokenizers share no other class
            raise ModelUnsupported(f"the encoder {name} cannot be run: {error}") from error
        if states.ndim != 2:
            raise ModelUnsupported(f"{name} is no sentence encoder, but a reranker or classifier")
        self._pool = _POOLINGS[converted.pooling]
        self._prompts = converted.prompts

    def encode(self, texts: Sequence[str]) -> Floats:
        """One vector for each text, to compare it with texts of its own kind."""
        return self._encode(texts, "default")

    def encode_query(self, texts: Sequence[str]) -> Floats:
        """One vector for each query, to compare it with documents."""
        return self._encode(texts, "query")

    def encode_document(self, texts: Sequence[str]) -> Floats:
        """One vector for each document, to compare it with queries."""
        return self._encode(texts, "document")

    def _encode(self, texts: Sequence[str], role: str) -> Floats:
        prompted = [self._prompts.get(role, "") + text for text in texts]
        return remembered(self.identity, prompted, self._pooled_states, "Reading for meaning")

    def _pooled_states(self, texts: list[str]) -> Floats:
        outputs = _on_threads(self._run, [(text,) for text in texts])
        return np.array([self._pool(states) for states in outputs])


class Reranker(_Transformer):
    """A cross-encoder, which reads a query and a text together."""

    def __init__(self, name: str, converted: Converted) -> None:
        super().__init__(name, converted._replace(most_tokens=_MOST_IN_A_PAIR))

    def score(self, query: str, texts: Sequence[str]) -> Floats:
        """For each text, the log-odds that it is relevant to the query."""

        def logits(missing: list[str]) -> Floats:
            return np.array(_on_threads(self._run, [(query, text) for text in missing]))

        return remembered(f"{self.identity} {query}", texts, logits, "Weighing answers").ravel()

    def span_states(self, query: str, texts: Sequence[tuple[str, Spans]]) -> list[Floats]:
        """For each text, the state of the pair's first token, and then the mean state of each span.

        Only a fine-tuned reranker gives these.
        """

        def run(marked: tuple[str, Spans]) -> Floats:
            text, spans = marked
            tokens = self._tokenizer.encode(self._readable(query), self._readable(text))
            states = self._output(tokens)
            return np.vstack([states[0], token_spans(tokens, spans) @ states])

        return _on_threads(run, texts)


def token_spans(pair: "Encoding", spans: Spans) -> Floats:
    """(spans, tokens): each row averages the tokens of a span of characters in the second text."""
    offsets = np.array(pair.offsets)[:, 0]
    starts, ends = np.array(spans).T[..., None]
    in_second = np.array(pair.sequence_ids) == 1
    inside = (starts <= offsets) & (offsets < ends) & in_second
    return (inside / inside.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)


class TokenEncoder(_Transformer):
    def tokens(self, text: str) -> list[int]:
        """The numbers of a text's first tokens, without the marks around it."""
        return self._tokenizer.encode(self._readable(text), add_special_tokens=False).ids

    def states(self, windows: Sequence[list[int]]) -> list[Floats]:
        """For each window of tokens, the last layer's state at each of them."""

        def run(tokens: list[int]) -> Floats:
            row = np.array([tokens], np.int64)
            return self._session.run(None, {"input_ids": row, "token_type_ids": 0 * row})[0][0]

        return _on_threads(run, windows)
