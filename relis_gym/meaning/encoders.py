"""What an encoder is, and which one `encoder=` stands for. A process loads each model once."""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from threading import Lock
from typing import Any, Literal, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from relis_gym.meaning import hub, model_files
from relis_gym.meaning.model_files import Description, Model, ModelUnavailable, ModelUnsupported
from relis_gym.meaning.terms import WordEncoder
from relis_gym.meaning.transformers import Reranker, SentenceEncoder, TokenEncoder
from relis_gym.support.arrays import Floats
from relis_gym.support.errors import RelisError, check_choice
from relis_gym.support.storage import PathLike

logger = logging.getLogger(__name__)

WORDS = "words"
_DO_WITHOUT = "To match words with no model, pass `--encoder words`"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_PROBE = ["An encoder is known by what it makes of this sentence.", "And of that question, 42?"]


@runtime_checkable
class Encoder(Protocol):
    def encode(self, texts: list[str], /) -> ArrayLike:
        """One vector for each text. Texts that mean the same point the same way."""


EncoderSpec = Encoder | PathLike | None
Role = Literal["query", "document"]
T = TypeVar("T", bound=SentenceEncoder | Reranker | TokenEncoder)


def embed(encoder: Encoder, texts: Sequence[str], role: Role | None = None) -> Floats:
    """Rows of length 1 or 0, so that their products are cosines.

    Where queries are compared with documents, `role` says which these are. It goes to an encoder
    that has `encode_query` and `encode_document`, which apply the model's prompts.
    """
    if role is not None:
        check_choice("role", role, ("query", "document"))
    if not len(texts):
        return embed(encoder, _PROBE)[:0]
    encode = getattr(encoder, f"encode_{role}", encoder.encode) if role else encoder.encode
    answer = encode(list(texts))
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


def built_in_for(spec: EncoderSpec, languages: Collection[str]) -> Model | None:
    """The published model that `spec` stands for, or None if it is another encoder."""
    is_folder = isinstance(spec, str | os.PathLike) and spec != WORDS
    if spec is not None and not (is_folder and model_files.holds_models(Path(str(spec)))):
        return None
    english = set(languages) == {"en"}
    return model_files.ENGLISH_ENCODER if english else model_files.MULTILINGUAL_ENCODER


def choose_encoder(
    spec: EncoderSpec, languages: Collection[str], changed: Callable[[Model], Model] | None = None
) -> Encoder:
    """The encoder for texts in these languages, of which the documents' comes first.

    `changed` gives our fine-tuned form of a built-in model. Raises `ModelUnavailable` if the model
    cannot be had.
    """
    if model := built_in_for(spec, languages):
        return load_for(SentenceEncoder, changed(model) if changed else model, spec)
    if not isinstance(spec, str | os.PathLike):
        if isinstance(spec, type) or not isinstance(spec, Encoder):
            raise RelisError(
                f'an encoder is a model\'s name, a folder, "words" or an object with '
                f"encode(texts), not {spec!r:.80}"
            )
        return spec
    if spec == WORDS:
        return WordEncoder(next(iter(languages)))
    return _named(os.fspath(spec))


def encoder_or_words(
    spec: EncoderSpec,
    languages: Collection[str],
    *,
    changed: Callable[[Model], Model] | None = None,
    warn: bool = True,
) -> Encoder:
    """As `choose_encoder`, but words stand in for a built-in model that cannot be had.

    That is for themes. It is never for a question, where words would turn a refusal into an answer.
    """
    try:
        return choose_encoder(spec, languages, changed)
    except ModelUnavailable as error:
        home = home_of(spec)
        if spec is not None and not isinstance(home, _GivenFolder):  # it was asked for by name
            raise
        if warn:
            remedy = remedy_for(home)
            logger.warning("%s, so words are matched, not meaning; %s", error.__cause__, remedy)
        return WordEncoder(next(iter(languages)))


def load_for(kind: type[T], model: Model, spec: EncoderSpec) -> T:
    """A pinned model, from where `spec` allows. `ModelUnavailable` says how to get or avoid it."""
    home = home_of(spec)
    try:
        return load(kind, model, home)
    except ModelUnavailable as error:
        raise ModelUnavailable(f"{error}: {remedy_for(home)}. {_DO_WITHOUT}") from error


def remedy_for(home: Path) -> str:
    """How to get a model that is missing from this home."""
    if isinstance(home, _GivenFolder) and model_files.holds_models(home):
        return "run that again where there is a network"
    return (
        "run `relis models --download` when online, or `relis models --to FOLDER` on another "
        "machine and pass `--encoder FOLDER`"
    )


class _GivenFolder(type(Path())):  # type: ignore[misc]  # Path itself has subclasses from 3.12
    """A folder that was given as the encoder, which may also be the models' usual home."""


def home_of(spec: EncoderSpec) -> Path:
    """What to give `load` as the home: `spec` if it is a folder, and else the usual one."""
    if isinstance(spec, str | os.PathLike) and spec != WORDS and Path(spec).is_dir():
        return _GivenFolder(spec)
    return model_files.models_home()


_loaded: dict[Any, Any] = {}
_loading = Lock()  # a Dask worker's threads share one copy


def load(kind: type[T], model: Model, home: Path) -> T:
    """The model, ready to run. Raises `ModelUnavailable` if it cannot be had.

    A folder from `home_of` is never written to, and the hub is not asked. If `relis models --to`
    wrote it, it must hold the model. If it holds one encoder, this machine must have the model.
    """
    is_given = isinstance(home, _GivenFolder)
    is_closed = is_given and model_files.holds_models(home)
    if is_given and not is_closed:
        home = model_files.models_home()
    key = kind, model.folder(home)
    with _loading:
        if key not in _loaded:
            if is_closed:
                converted = model_files.read_converted(model.folder(home))
            else:
                converted = model_files.obtain(model, home, fetch=not is_given)
            if converted is None:
                tuned = ", as we fine-tuned it," if model.changes else ""
                raise ModelUnavailable(
                    f"{model.name}{tuned} is missing or damaged in {home}, the folder that "
                    "`relis models --to` wrote"
                )
            _loaded[key] = kind(model.name, converted)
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
        except ModelUnavailable as error:
            advice = f"check the name, or give its folder as --encoder. {_DO_WITHOUT}"
            raise ModelUnavailable(f"{error}: {advice}") from error
    return _loaded[key]


def _from_hub(name: str) -> Encoder:
    built_in = model_files.ENGLISH_ENCODER, model_files.MULTILINGUAL_ENCODER
    model = next((model for model in built_in if model.name == name), Model(name))
    home = model_files.models_home()
    if model not in built_in and not model_files.was_converted(model.folder(home)):
        source = model_files.encoder_files(model)
        if not Description(source).graph_file:
            return _on_torch(name, source)
    return load(SentenceEncoder, model, home)


def _from_folder(folder: Path) -> Encoder:
    converted = model_files.read_converted(folder)
    if converted is None:
        if not any((folder / name).exists() for name in ("config.json", "modules.json")):
            raise RelisError(f"{folder} holds no model, or a damaged one")
        description = Description(folder)
        description.check_encoder(str(folder))
        if not description.graph_file:
            return _on_torch(str(folder), folder)
        converted = model_files.convert(folder)
    encoder = SentenceEncoder(str(folder), converted)
    encoder.identity = f"folder@{converted.checksum}"  # the same wherever the folder is moved
    return encoder


def _on_torch(name: str, source: Path) -> Encoder:
    hub.switch_off_telemetry()
    from sentence_transformers import SentenceTransformer

    prompts = Description(source).prompts
    try:
        return SentenceTransformer(
            str(source),
            device="cpu",
            local_files_only=True,
            prompts=prompts,
            default_prompt_name="default" if prompts.get("default") else None,
            model_kwargs={"dtype": "float32"},  # 16 bits are slow and rough on a CPU
        )
    except Exception as error:  # torch, transformers and safetensors each have their own
        raise ModelUnsupported(f"the encoder {name} cannot be run: {error}") from error
