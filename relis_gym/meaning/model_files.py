"""The models' files: fetched once, converted to 8 bits, and from then on read from the disk."""

import json
import os
import re
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from relis_gym.meaning import hub
from relis_gym.meaning.checkpoints import WeightChanges, build_graph, can_build
from relis_gym.support import extras
from relis_gym.support.errors import RelisError
from relis_gym.support.storage import Format, cache_folder, write_atomically

_CONVERTED = Format("converted-model", 2)  # 2 added prompts, and poolings beside mean and cls
_MANIFEST = "model.json"
_GRAPH = "model.onnx"
_TOKENIZER = "tokenizer.json"
_WEIGHTS = "model.safetensors"
_READY_MADE = "onnx/model.onnx"
_PICKLED = "pytorch_model.bin"
_MAIN_WEIGHTS = (_WEIGHTS, _READY_MADE, _PICKLED, f"{_WEIGHTS}.index.json")
_SETTINGS = ("config.json", "modules.json", "config_sentence_transformers.json")
_PLAIN_MODULES = ("Transformer", "Pooling", "Normalize")
_POOLINGS = {
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
}
# E5 was trained with these, which only its model card gives.
_E5 = re.compile(r"(^|--)(multilingual-)?e5-(small|base|large)(-v2)?$")
_E5_PROMPTS = {"query": "query: ", "document": "passage: ", "default": "query: "}
_MOST_TOKENS = 256


class ModelUnavailable(RelisError):
    """The model is not on this machine, and cannot be fetched now."""


class ModelUnsupported(RelisError):
    """The model is no sentence encoder, or one that cannot be run here."""


@dataclass(frozen=True)
class Model:
    """A model on the Hugging Face Hub. The built-in ones are pinned to a revision."""

    name: str
    revision: str = "main"
    megabytes: int | None = None  # to download
    changes: WeightChanges | None = field(default=None, compare=False)  # if we fine-tuned it

    def folder(self, home: Path) -> Path:
        tuned = f"--{self.changes.checksum}" if self.changes else ""
        return home / f"{self.name.replace('/', '--')}--{self.revision[:8]}{tuned}"


ENGLISH_ENCODER = Model(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    91,
)
ENGLISH_RERANKER = Model(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    92,
)
MULTILINGUAL_ENCODER = Model(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    480,
)
MULTILINGUAL_RERANKER = Model(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "1427fd652930e4ba29e8149678df786c240d8825",
    488,
)


class Converted(NamedTuple):
    """All that running a model takes."""

    graph: bytes
    tokenizer: bytes
    most_tokens: int
    pooling: str
    prompts: Mapping[str, str] = {}  # what opens a "query", a "document", or by "default" a text

    @property
    def checksum(self) -> str:
        prompts = json.dumps(self.prompts, sort_keys=True) if self.prompts else ""
        settings = f"{self.most_tokens} {self.pooling}{prompts}".encode()
        return "".join(f"{zlib.crc32(part):08x}" for part in (self.graph, self.tokenizer, settings))


def models_home() -> Path:
    """The folder in which converted models are kept."""
    return Path(os.environ.get("RELIS_MODELS") or cache_folder() / "models")


def holds_models(folder: Path) -> bool:
    """Whether `relis models --to` wrote this folder."""
    return any(folder.glob(f"*/{_MANIFEST}"))


def was_converted(folder: Path) -> bool:
    """Whether a converted model was written here. It may be damaged since."""
    return (folder / _MANIFEST).exists()


def read_converted(folder: Path) -> Converted | None:
    """None if a file is missing or damaged."""
    try:
        manifest = json.loads((folder / _MANIFEST).read_bytes())
        _CONVERTED.check(manifest, folder)
        graph, tokenizer = ((folder / name).read_bytes() for name in (_GRAPH, _TOKENIZER))
        settings = manifest["most_tokens"], manifest["pooling"], manifest.get("prompts", {})
        converted = Converted(graph, tokenizer, *settings)
        return converted if converted.checksum == manifest["checksum"] else None
    except (OSError, ValueError, KeyError):
        return None


def write_converted(converted: Converted, folder: Path) -> None:
    """In the oldest format that holds the model, so that earlier releases can share the folder."""
    settings: dict[str, Any] = {"most_tokens": converted.most_tokens, "pooling": converted.pooling}
    if converted.prompts:
        settings["prompts"] = converted.prompts
    is_new = converted.prompts or converted.pooling not in ("mean", "cls")
    form = _CONVERTED if is_new else replace(_CONVERTED, version=1)
    manifest = {**form.stamp, **settings, "checksum": converted.checksum}
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / _GRAPH, converted.graph)
    write_atomically(folder / _TOKENIZER, converted.tokenizer)
    write_atomically(folder / _MANIFEST, json.dumps(manifest).encode())


def obtain(model: Model, home: Path, *, patient: bool = False, fetch: bool = True) -> Converted:
    """The model from `home`, where it is put first if need be.

    Unless `patient`, a hub that is silent for a few seconds counts as out of reach.
    Unless `fetch`, the hub is not asked, and the published files must be in its cache.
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
            source = source_files(model, patient) if fetch else _cached_whole(model)
            if source is None:
                raise ModelUnavailable(
                    f"{model.name} is not on this machine, and nothing is downloaded when the "
                    "encoder is a folder"
                )
            converted = convert(source, model.changes)
            write_converted(converted, folder)
    except OSError as error:
        raise ModelUnavailable(f"cannot keep {model.name} in {home}: {error.strerror}") from error
    return converted


class Description:
    """What a published model's small files say about it, before its weights are there."""

    def __init__(self, source: Path, files: Collection[str] | None = None) -> None:
        """`files` are the names of all its files, if `source` does not hold them yet."""
        self._source = source
        present = (*_MAIN_WEIGHTS, _TOKENIZER)
        self._files = files or [name for name in present if (source / name).exists()]
        self.config = self._read("config.json")
        self._modules = self._read("modules.json")
        self._encoding = self._read("config_sentence_transformers.json")
        poolers = (module for module in self._modules if module["type"].endswith("Pooling"))
        pooler = next((module["path"] for module in poolers), "1_Pooling")
        self._pooler = self._read(f"{pooler}/config.json")

    def _read(self, name: str) -> Any:
        path = self._source / name
        try:
            return json.loads(path.read_bytes()) if path.exists() else {}
        except ValueError as error:
            raise RelisError(f"{path} is damaged: {error}") from error

    @property
    def most_tokens(self) -> int:
        """How much of a text is read."""
        trained_on = self._read("sentence_bert_config.json").get("max_seq_length")
        places = self.config.get("max_position_embeddings", 512) - 2  # RoBERTa skips two
        return min(trained_on or places, _MOST_TOKENS)

    @property
    def pooling(self) -> str:
        """How the tokens' states become one vector. Several ways are joined by "+"."""
        flags = [key for key, on in self._pooler.items() if key.startswith("pooling_mode_") and on]
        modes = self._pooler.get("pooling_mode") or [_POOLINGS.get(flag, flag) for flag in flags]
        return modes if isinstance(modes, str) else "+".join(modes) or "mean"

    @property
    def prompts(self) -> dict[str, str]:
        """What opens a "query", a "document", and by "default" any other text; or nothing."""
        given = self._encoding.get("prompts") or {}
        default = given.get(self._encoding.get("default_prompt_name")) or ""
        documents = (given.get(name) for name in ("document", "passage", "corpus"))
        document = next(filter(None, documents), given.get("document", default))
        prompts = {"query": given.get("query", default), "document": document, "default": default}
        if any(prompts.values()):
            return {role: prompt or "" for role, prompt in prompts.items()}
        in_cache = self._source.parent.name == "snapshots"
        named = self._source.parents[1] if in_cache else self._source
        return _E5_PROMPTS if _E5.search(named.name) else {}

    @property
    def graph_file(self) -> str | None:
        """The file that is, or becomes, its ONNX graph. None if it needs sentence-transformers."""
        is_plain = all(module["type"].endswith(_PLAIN_MODULES) for module in self._modules)
        skips_prompt = self.prompts and not self._pooler.get("include_prompt", True)
        is_pooled = self.pooling in _POOLINGS.values() and not skips_prompt
        if not (is_plain and is_pooled and _TOKENIZER in self._files):
            return None
        if can_build(self.config) and _WEIGHTS in self._files:
            return _WEIGHTS
        return _READY_MADE if _READY_MADE in self._files else None

    def check_encoder(self, name: str) -> None:
        """Raise unless this is a sentence encoder that can run with what is installed."""
        architecture = " ".join(self.config.get("architectures") or ())
        kind = self._encoding.get("model_type", "SentenceTransformer")
        has_head = re.search("For[A-Z]|LMHead", architecture)
        # Some encoders still name the head of their pretraining, but then they list their modules.
        if "Classification" in architecture or (has_head and not self._modules):
            kind = architecture
        elif not (self._modules or (self.config and _TOKENIZER in self._files)):
            kind = "model without a tokenizer.json or a modules.json"
        if kind != "SentenceTransformer":
            raise ModelUnsupported(
                f"{name} is no sentence encoder, but a {kind}: choose one such as "
                f"{ENGLISH_ENCODER.name}"
            )
        if self.graph_file:
            return
        own = (module["type"].startswith("sentence_transformers.") for module in self._modules)
        if "auto_map" in self.config or not all(own):
            raise ModelUnsupported(f"the encoder {name} brings its own code, which is never run")
        extras.require("neural", f"the encoder {name}")


def convert(source: Path, changes: WeightChanges | None = None) -> Converted:
    """From the folder of a sentence-transformers model or a cross-encoder."""
    from safetensors import SafetensorError

    model = Description(source)
    if model.graph_file is None:
        raise ModelUnsupported(f"{source} holds neither a plain BERT model nor an ONNX graph")
    path = source / model.graph_file
    try:
        is_ready = model.graph_file == _READY_MADE
        graph = path.read_bytes() if is_ready else build_graph(path, model.config, changes)
    except (SafetensorError, KeyError) as error:
        raise ModelUnsupported(f"{path} is damaged, or not laid out as BERT is: {error}") from error
    tokenizer = (source / _TOKENIZER).read_bytes()
    return Converted(graph, tokenizer, model.most_tokens, model.pooling, model.prompts)


def source_files(model: Model, patient: bool) -> Path:
    """The published files, in the Hugging Face cache."""
    if source := _cached_whole(model):
        return source
    with _asking_the_hub(model, patient):
        offered = hub.offered_files(model.name, model.revision, patient=patient)
        small = [name for name in offered if name.endswith(_SETTINGS)]
        large = [name for name in (_WEIGHTS, _READY_MADE) if name in offered][:1]
        hub.announce(model.name, model.megabytes)
        is_cut_short = hub.cached(model.name, model.revision) is not None
        files = [*small, _TOKENIZER, *large]
        return hub.download(model.name, model.revision, files, again=is_cut_short)


def encoder_files(model: Model) -> Path:
    """The published files of any encoder. One that cannot run is refused before its weights."""
    cached = hub.cached(model.name, model.revision)
    if not cached or not any((cached / name).exists() for name in _MAIN_WEIGHTS):
        return _download_encoder(model)
    if not (cached / "modules.json").exists():  # transformers leaves out pooling and prompts
        with suppress(ModelUnavailable):
            return _download_encoder(model)
    Description(cached).check_encoder(model.name)
    return cached


def _download_encoder(model: Model) -> Path:
    with _asking_the_hub(model, patient=False):
        offered = hub.offered_files(model.name, model.revision, patient=False)
        small = [name for name in offered if name.endswith(_SETTINGS)]
        source = hub.download(model.name, model.revision, small) if small else None
    if source is None:
        raise ModelUnsupported(f"{model.name} is no sentence encoder: it has no config.json")
    # An exported graph may want other inputs or files, which shows only once it is here.
    if _WEIGHTS in offered or f"{_READY_MADE}_data" in offered:
        offered = [name for name in offered if name != _READY_MADE]
    description = Description(source, offered)
    description.check_encoder(model.name)
    graph_file = description.graph_file
    files = [_TOKENIZER, graph_file] if graph_file else _files_for_torch(offered)
    if not set(files) & set(_MAIN_WEIGHTS):
        raise ModelUnsupported(f"the encoder {model.name} has no weights that can be read")
    if not all((source / name).exists() for name in files):
        hub.announce(model.name, model.megabytes)
    with _asking_the_hub(model, patient=False):
        return hub.download(model.name, model.revision, files)


def _files_for_torch(offered: list[str]) -> list[str]:
    """The main weights come last, so that they show that a download was finished."""

    def is_needed(name: str) -> bool:
        if name.endswith(_PICKLED):
            return name.replace(_PICKLED, _WEIGHTS) not in offered
        return name.endswith((".json", ".txt", ".model", ".safetensors"))

    own = (name for name in offered if not name.startswith(("onnx/", "openvino/")))
    return sorted(filter(is_needed, own), key=lambda name: name in _MAIN_WEIGHTS)


_out_of_reach: dict[Model, str] = {}  # so that a batch waits for the hub once, not for every row


@contextmanager
def _asking_the_hub(model: Model, patient: bool) -> Iterator[None]:
    if model in _out_of_reach and not patient:
        raise ModelUnavailable(_out_of_reach[model])
    try:
        yield
    except Exception as error:  # the hub's client passes on those of whichever HTTP library it uses
        _out_of_reach[model] = f"cannot download {model.name} ({hub.cause_of(error)})"
        raise ModelUnavailable(_out_of_reach[model]) from error


def _cached_whole(model: Model) -> Path | None:
    from safetensors import SafetensorError, safe_open

    source = hub.cached(model.name, model.revision)
    if source is None or not (source / _TOKENIZER).exists():
        return None
    try:
        with safe_open(source / _WEIGHTS, "numpy"):  # which holds its header to its length
            return source
    except (OSError, SafetensorError):
        return source if (source / _READY_MADE).exists() else None
