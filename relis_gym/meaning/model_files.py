"""The models' files: fetched once, converted to 8 bits, and from then on read from the disk."""

import hashlib
import json
import os
import sys
import zlib
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

from relis_gym.meaning.bert_graph import build_graph, can_build
from relis_gym.meaning.weight_changes import WeightChanges
from relis_gym.support.errors import RelisError
from relis_gym.support.progress import progress
from relis_gym.support.storage import Format, cache_folder, write_atomically

_CONVERTED = Format("converted-model", 1)
_MANIFEST, _GRAPH, _TOKENIZER = "model.json", "model.onnx", "tokenizer.json"
_WEIGHTS, _READY_MADE = "model.safetensors", "onnx/model.onnx"
_PLAIN_MODULES = ("Transformer", "Pooling", "Normalize")
_POOLINGS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}
_MOST_TOKENS = 256
_SECONDS_TO_ANSWER = 4


class ModelUnavailable(RelisError):
    """The model is not on this machine, and cannot be fetched now."""


class ModelUnsupported(RelisError):
    """The model is of a kind for which no graph is built here."""


@dataclass(frozen=True)
class Model:
    """A model on the Hugging Face Hub. The built-in ones are pinned, and their files checked."""

    name: str
    revision: str = "main"
    megabytes: int | None = None  # to download
    checksum: str | None = None  # how the SHA-256 of its configuration, tokenizer and weights opens
    changes: WeightChanges | None = field(default=None, compare=False)  # if we fine-tuned it

    def folder(self, home: Path) -> Path:
        tuned = f"--{self.changes.checksum}" if self.changes else ""
        return home / f"{self.name.replace('/', '--')}--{self.revision[:8]}{tuned}"


ENGLISH_ENCODER = Model(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    91,
    "0147dd92681809c0954171a67837492b",
)
ENGLISH_RERANKER = Model(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    92,
    "a1cadfb633618fbc6a9852a552c3030e",
)
MULTILINGUAL_ENCODER = Model(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    480,
    "6a7b35dcfb881901089d2343e1533156",
)
MULTILINGUAL_RERANKER = Model(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "1427fd652930e4ba29e8149678df786c240d8825",
    488,
    "f452eaeeb04daa60c5f552e1e5bc767d",
)
BUILT_IN = (ENGLISH_ENCODER, ENGLISH_RERANKER, MULTILINGUAL_ENCODER, MULTILINGUAL_RERANKER)


class Converted(NamedTuple):
    """All that running a model takes."""

    graph: bytes
    tokenizer: bytes
    most_tokens: int
    pooling: str

    @property
    def checksum(self) -> str:
        settings = f"{self.most_tokens} {self.pooling}".encode()
        return "".join(f"{zlib.crc32(part):08x}" for part in (self.graph, self.tokenizer, settings))


def models_home() -> Path:
    return Path(os.environ.get("RELIS_MODELS") or cache_folder() / "models")


def holds_models(folder: Path) -> bool:
    """Whether `relis models --to` wrote this folder."""
    return any(folder.glob(f"*/{_MANIFEST}"))


def read_converted(folder: Path) -> Converted | None:
    """None if a file is missing or damaged."""
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        _CONVERTED.check(manifest, folder)
        graph, tokenizer = ((folder / name).read_bytes() for name in (_GRAPH, _TOKENIZER))
        converted = Converted(graph, tokenizer, manifest["most_tokens"], manifest["pooling"])
        return converted if converted.checksum == manifest["checksum"] else None
    except (OSError, ValueError, KeyError):
        return None


def write_converted(converted: Converted, folder: Path) -> None:
    settings = {"most_tokens": converted.most_tokens, "pooling": converted.pooling}
    manifest = {**_CONVERTED.stamp, **settings, "checksum": converted.checksum}
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / _GRAPH, converted.graph)
    write_atomically(folder / _TOKENIZER, converted.tokenizer)
    write_atomically(folder / _MANIFEST, json.dumps(manifest).encode())


def obtain(model: Model, home: Path, *, patient: bool = False) -> Converted:
    """The model from `home`, where it is put first if need be.

    Unless `patient`, a hub that is silent for a few seconds counts as out of reach.
    """
    folder = model.folder(home)
    if converted := read_converted(folder):
        return converted
    from filelock import FileLock

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            if converted := read_converted(folder):  # another run was quicker
                return converted
            converted = convert(source_files(model, patient), model.changes)
            write_converted(converted, folder)
    except OSError as error:
        raise ModelUnavailable(f"cannot keep {model.name} in {home}: {error.strerror}") from error
    return converted


def convert(source: Path, changes: WeightChanges | None = None) -> Converted:
    """From the folder of a sentence-transformers model or a cross-encoder."""

    def settings(name: str) -> Any:
        return json.loads((source / name).read_bytes()) if (source / name).exists() else {}

    config = settings("config.json")
    modules = [module["type"] for module in settings("modules.json")]
    pooled = settings("1_Pooling/config.json")
    modes = [key for key, chosen in pooled.items() if key.startswith("pooling_mode_") and chosen]
    pooling = pooled.get("pooling_mode") or "+".join(_POOLINGS.get(key, key) for key in modes)
    is_plain = all(module.endswith(_PLAIN_MODULES) for module in modules)
    if not (is_plain and pooling in ("", "mean", "cls") and (source / _TOKENIZER).exists()):
        raise ModelUnsupported(f"{source} holds no plain sentence encoder")
    if can_build(config) and (source / _WEIGHTS).exists():
        graph = build_graph(source / _WEIGHTS, config, changes)
    elif (source / _READY_MADE).exists():
        graph = (source / _READY_MADE).read_bytes()
    else:
        raise ModelUnsupported(f"{source} holds neither a BERT model nor an ONNX graph")
    trained_on = settings("sentence_bert_config.json").get("max_seq_length") or _MOST_TOKENS
    tokenizer = (source / _TOKENIZER).read_bytes()
    return Converted(graph, tokenizer, min(trained_on, _MOST_TOKENS), pooling or "mean")


def source_files(model: Model, patient: bool) -> Path:
    """The published files, in the Hugging Face cache."""
    from huggingface_hub import try_to_load_from_cache

    weights = try_to_load_from_cache(model.name, _WEIGHTS, revision=model.revision)
    if isinstance(weights, str) and _is_whole(model, Path(weights).parent):
        return Path(weights).parent
    if model in _out_of_reach and not patient:
        raise ModelUnavailable(_out_of_reach[model])
    try:
        source = _download(model, patient, again=False)
        if not _is_whole(model, source):
            source = _download(model, patient, again=True)
    except Exception as error:  # the hub's client passes on those of whichever HTTP library it uses
        _out_of_reach[model] = f"cannot download {model.name} ({_cause(error)})"
        raise ModelUnavailable(_out_of_reach[model]) from error
    if not _is_whole(model, source):
        raise ModelUnavailable(f"the download of {model.name} is damaged")
    return source


_out_of_reach: dict[Model, str] = {}  # so that a batch waits for the hub once, not for every row


def _cause(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return "the hub does not offer it"
    return getattr(error, "strerror", None) or "the hub is out of reach"


def _is_whole(model: Model, source: Path) -> bool:
    if not all((source / name).exists() for name in ("config.json", _TOKENIZER)):
        return False
    if model.checksum is None:
        return True
    return (source / _WEIGHTS).exists() and _checksum(source).startswith(model.checksum)


def _checksum(source: Path) -> str:
    digest = hashlib.sha256()
    for name in ("config.json", _TOKENIZER, _WEIGHTS):
        with (source / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _download(model: Model, patient: bool, *, again: bool) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files
    from tqdm import tqdm

    def list_files() -> list[str]:
        return list_repo_files(model.name, revision=model.revision)

    offered = list_files() if patient else _within(_SECONDS_TO_ANSWER, list_files)
    small = [name for name in offered if name.endswith(("config.json", "modules.json"))]
    large = [name for name in (_WEIGHTS, _READY_MADE) if name in offered][:1]
    size = f" ({model.megabytes} MB)" if model.megabytes else ""
    print(f"Downloading {model.name}{size}, once. Your text is not sent.", file=sys.stderr)

    total = model.megabytes and model.megabytes * 10**6
    with progress(f"Downloading a model{size}", total=total, unit="B") as advance:

        class Relay(tqdm):
            def __init__(self, **_: Any) -> None:
                super().__init__(disable=True)

            def update(self, n: float | None = 1) -> None:
                advance(int(n or 0))

        options: Any = {"revision": model.revision, "force_download": again, "tqdm_class": Relay}
        for name in [*small, *large]:
            hf_hub_download(model.name, name, **options)
        return Path(hf_hub_download(model.name, _TOKENIZER, **options)).parent


def _within(seconds: float, ask: Callable[[], list[str]]) -> list[str]:
    """The client's own timeouts yield to the environment's, and do not cover a name look-up."""
    answer: Future[list[str]] = Future()

    def run() -> None:
        try:
            answer.set_result(ask())
        except Exception as error:
            answer.set_exception(error)

    Thread(target=run, daemon=True).start()
    return answer.result(seconds)
