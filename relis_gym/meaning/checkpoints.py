"""A BERT checkpoint, with any changes that fine-tuning made, as an 8-bit ONNX graph."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from relis_gym.support.arrays import Floats
from relis_gym.support.storage import Arrays

# What fine-tuning changed in a model's weights, which is all of the model that we ship.
#
# Each matrix's change is rounded to a few levels, with a scale for each row. That keeps its effect,
# and packs into a tenth of the space.

_STEP = 0.6  # between two levels, in root mean squares of the row
_SCALE = ".scale"


@dataclass(frozen=True, eq=False)
class WeightChanges:
    arrays: Arrays  # by the weight's name; a matrix has whole numbers, and its scales beside it

    @classmethod
    def between(cls, before: Mapping[str, Floats], after: Mapping[str, Floats]) -> Self:
        """The changes that lead from one set of weights to another."""
        arrays = {}
        for name, weight in after.items():
            change = weight - before[name]
            if not change.any():
                continue
            if change.ndim == 1:
                arrays[name] = change.astype(np.float16)
                continue
            scales = _STEP * np.sqrt(np.square(change).mean(axis=1, keepdims=True)).clip(1e-12)
            arrays[name] = np.rint(change / scales).clip(-127, 127).astype(np.int8)
            arrays[name + _SCALE] = scales.astype(np.float32)
        return cls(arrays)

    def applied_to(self, weights: Mapping[str, Floats]) -> dict[str, Floats]:
        """The fine-tuned weights."""
        changed = dict(weights)
        for name in weights.keys() & self.arrays.keys():
            change = self.arrays[name].astype(np.float32) * self.arrays.get(name + _SCALE, 1)
            changed[name] = weights[name] + change
        return changed

    @cached_property
    def checksum(self) -> str:
        """Tells one set of changes from another."""
        running = 0
        for name in sorted(self.arrays):
            running = zlib.crc32(np.ascontiguousarray(self.arrays[name]).data, running)
        return f"{running:08x}"


# A BERT or RoBERTa checkpoint as an ONNX graph with 8-bit weights, built without torch.
#
# The graph reads one unpadded text. ONNX Runtime rounds a layer's whole input with one scale, so in
# a batch a text's vector would depend on the texts beside it.

_FAMILIES = ("bert", "roberta", "xlm-roberta")
_FUSED = "com.microsoft"  # the domain of ONNX Runtime's own operators
# Without VNNI, x86 adds pairs of products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 64


def can_build(config: Mapping[str, Any]) -> bool:
    """Whether `build_graph` knows the architecture of this configuration."""
    return (
        config.get("model_type") in _FAMILIES
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def build_graph(
    checkpoint: Path, config: Mapping[str, Any], changes: WeightChanges | None = None
) -> bytes:
    """From `input_ids` and `token_type_ids` to the last hidden states, or a classifier's logits.

    A model with `changes` gives its states, since our own networks stand above it.
    """
    import ml_dtypes  # noqa: F401 - gives NumPy the type bfloat16
    from safetensors.numpy import load_file

    weights = {
        name.removeprefix("bert.").removeprefix("roberta."): weight.astype(np.float32, copy=False)
        for name, weight in load_file(checkpoint).items()
    }
    graph = _Graph(changes.applied_to(weights) if changes else weights, config)
    states = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        states = graph.layer(states, f"encoder.layer.{layer}")
    classifies = not changes and any(name.startswith("classifier.") for name in weights)
    return graph.serialised(graph.classifier(states) if classifies else states)


def _rounded(matrix: Floats, largest: int) -> tuple[NDArray[np.int8], Floats]:
    """Whole numbers, and for each row the scale that restores it."""
    scales = np.maximum(matrix.max(axis=1), -matrix.min(axis=1)).clip(1e-12) / largest
    scaled = matrix / scales[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales


class _Graph:
    def __init__(self, weights: Mapping[str, Floats], config: Mapping[str, Any]) -> None:
        import onnx

        self.onnx = onnx
        self.weights = weights
        self.config = config
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def apply(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add a node, and return the name of its output. An array becomes a constant."""
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(array), name))
        return name

    def parameters(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def linear(self, states: str, *names: str) -> str:
        """The named layers side by side."""
        weights, biases = zip(*map(self.parameters, names), strict=True)
        matrix, scales = _rounded(np.concatenate(weights), _LARGEST_WEIGHT)
        bias = np.concatenate(biases)
        return self.apply(
            "DynamicQuantizeMatMul", states, matrix.T, scales, "", bias, domain=_FUSED
        )

    def add_and_norm(self, states: str, residual: str, name: str) -> str:
        gain, bias = self.parameters(f"{name}.LayerNorm")
        settings = {"epsilon": self.config["layer_norm_eps"], "domain": _FUSED}
        return self.apply("SkipLayerNormalization", states, residual, gain, bias, **settings)

    def embeddings(self) -> str:
        words, places, types = (
            self.weights[f"embeddings.{kind}_embeddings.weight"]
            for kind in ("word", "position", "token_type")
        )
        table, scales = _rounded(words, 127)
        rows = self.apply("Gather", table, "input_ids")
        rows = self.apply("Cast", rows, to=self.onnx.TensorProto.FLOAT)
        word = self.apply("Mul", rows, self.apply("Gather", scales[:, None], "input_ids"))

        first_place = 0 if self.config["model_type"] == "bert" else self.config["pad_token_id"] + 1
        length = self.apply("Shape", "input_ids", start=1)
        place = self.apply("Slice", places[first_place:], np.array([0]), length)
        segment = self.apply("Gather", types, "token_type_ids")
        return self.add_and_norm(word, self.apply("Add", place, segment), "embeddings")

    def layer(self, states: str, name: str) -> str:
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        query, key, value = (self.linear(states, part) for part in parts)
        heads = self.config["num_attention_heads"]
        mixed = self.apply("MultiHeadAttention", query, key, value, num_heads=heads, domain=_FUSED)
        attended = self.linear(mixed, f"{name}.attention.output.dense")
        states = self.add_and_norm(attended, states, f"{name}.attention.output")

        wide = self.apply("Gelu", self.linear(states, f"{name}.intermediate.dense"), domain=_FUSED)
        return self.add_and_norm(
            self.linear(wide, f"{name}.output.dense"), states, f"{name}.output"
        )

    def classifier(self, states: str) -> str:
        is_bert = self.config["model_type"] == "bert"
        inner = "pooler.dense" if is_bert else "classifier.dense"
        outer = "classifier" if is_bert else "classifier.out_proj"
        first_token = self.apply("Gather", states, np.array(0), axis=1)
        pooled = self.apply(
            "Tanh", self.apply("Gemm", first_token, *self.parameters(inner), transB=1)
        )
        return self.apply("Gemm", pooled, *self.parameters(outer), transB=1)

    def serialised(self, output: str) -> bytes:
        helper = self.onnx.helper
        types = self.onnx.TensorProto
        inputs = [
            helper.make_tensor_value_info(name, types.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, types.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "bert", inputs, outputs, self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
