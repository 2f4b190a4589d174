"""What an encoder is, and which one `encoder=` stands for. A process loads each model once."""

import hashlib
import logging
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from threading import Lock
from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from relis_gym.meaning import model_files
from relis_gym.meaning.model_files import Model, ModelUnavailable, ModelUnsupported
from relis_gym.meaning.transformers import Reranker, SentenceEncoder, TokenEncoder
from relis_gym.meaning.word_encoder import WordEncoder
from relis_gym.support import extras
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import PathLike

logger = logging.getLogger(__name__)

WORDS = "words"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_PROBE = ["An encoder is known by what it makes of this sentence.", "And of that question, 42?"]


@runtime_checkable
class Encoder(Protocol):
    def encode(self, texts: list[str], /) -> ArrayLike:
        """One vector for each text. Texts that mean the same point the same way."""


EncoderSpec = Encoder | PathLike | None
T = TypeVar("T", SentenceEncoder, Reranker, TokenEncoder)


def embed(encoder: Encoder, texts: Sequence[str]) -> Floats:
    """Rows of length 1 or 0, so that their products are cosines."""
    if not len(texts):
        return embed(encoder, _PROBE)[:0]
    answer = encoder.encode(list(texts))
    try:
        vectors = np.array(answer, np.float32)
    except (TypeError, ValueError):
        vectors = np.zeros(0, np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
        raise RelisError("encode(texts) must return one vector of finite numbers for each text")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return vectors


def encoder_identity(encoder: Encoder) -> str:
    """Differs between encoders whose vectors differ. What is stored or resumed records it."""
    if isinstance(encoder, SentenceEncoder | WordEncoder):
        return encoder.identity
    rounded = np.rint(100 * embed(encoder, _PROBE)).astype(np.int8)
    return f"{type(encoder).__name__}@{hashlib.sha256(rounded.tobytes()).hexdigest()[:16]}"


def choose_encoder(spec: EncoderSpec, languages: Collection[str]) -> Encoder:
    """The encoder for texts in these languages, of which the documents' comes first.

    A model that was named must be there. If the default one is not, words stand in for it.
    """
    words = WordEncoder(next(iter(languages)))
    if not isinstance(spec, str | os.PathLike | None):
        if isinstance(spec, type) or not isinstance(spec, Encoder):
            raise RelisError(
                f'an encoder is a model\'s name, a folder, "words" or an object with '
                f"encode(texts), not {spec!r:.80}"
            )
        return spec
    if spec == WORDS:
        return words
    if spec is not None and not model_files.holds_models(Path(spec)):
        return _named(os.fspath(spec))
    english = set(languages) == {"en"}
    model = model_files.ENGLISH_ENCODER if english else model_files.MULTILINGUAL_ENCODER
    return _built_in(SentenceEncoder, model, spec, "words are matched, not meaning") or words


def choose_reranker(spec: EncoderSpec, languages: Collection[str]) -> Reranker | None:
    """The reranker that goes with any encoder but words, if it can be had."""
    english = set(languages) == {"en"}
    model = model_files.ENGLISH_RERANKER if english else model_files.MULTILINGUAL_RERANKER
    return _built_in(Reranker, model, spec, "answers are judged less well")


_loaded: dict[Any, Any] = {}
_loading = Lock()  # a Dask worker's threads share one copy


def _built_in(kind: type[T], model: Model, spec: EncoderSpec, otherwise: str) -> T | None:
    try:
        return load(kind, model, home_of(spec))
    except ModelUnavailable as error:
        logger.warning("%s, so %s; run `relis models --download` when online", error, otherwise)
        return None


def home_of(spec: EncoderSpec) -> Path:
    """Where the built-in models are kept: in `spec` if `relis models --to` wrote it."""
    if isinstance(spec, str | os.PathLike) and model_files.holds_models(Path(spec)):
        return Path(spec)
    return model_files.models_home()


def load(kind: type[T], model: Model, home: Path) -> T:
    """The model, ready to run. Raises `ModelUnavailable` if it cannot be had."""
    key = kind, model.folder(home)
    with _loading:
        if key not in _loaded:
            _loaded[key] = kind(model.name, model_files.obtain(model, home))
        return _loaded[key]


def _named(name: str) -> Encoder:
    folder = Path(name).resolve()
    if not folder.is_dir() and not _HUB_NAME.fullmatch(name):
        raise RelisError(
            f"unknown encoder {name!r}: no such folder, nor words, nor a Hugging Face name such as "
            f"{model_files.ENGLISH_ENCODER.name}"
        )
    key = folder if folder.is_dir() else name
    if key not in _loaded:
        try:
            _loaded[key] = _from_folder(folder) if folder.is_dir() else _from_hub(name)
        except ModelUnsupported as error:
            _loaded[key] = _on_torch(name, error)
    return _loaded[key]


def _from_hub(name: str) -> Encoder:
    pinned = {model.name: model for model in model_files.BUILT_IN}
    return load(SentenceEncoder, pinned.get(name, Model(name)), model_files.models_home())


def _from_folder(folder: Path) -> Encoder:
    if converted := model_files.read_converted(folder):
        return SentenceEncoder("folder", converted)
    if not any((folder / name).exists() for name in ("config.json", "modules.json")):
        raise RelisError(f"{folder} holds no model, or a damaged one")
    return SentenceEncoder("folder", model_files.convert(folder))


def _on_torch(name: str, error: ModelUnsupported) -> Encoder:
    extras.require("neural", f"the encoder {name}")
    from sentence_transformers import SentenceTransformer

    try:
        return SentenceTransformer(name, device="cpu")
    except (OSError, ValueError) as cause:
        raise error from cause
