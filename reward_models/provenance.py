"""What stands behind a reward's name: its files and, for a shipped model, its training documents.

A document is known by a digest of its first 300 letters and digits. A cluster counts as trained on
if its first document and half of them all are listed.

After training on other corpora, name them in `TRAINED_ON` and list their documents again:
python -m relis_gym.reward_models.provenance DATA
"""

import hashlib
import json
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.registry import REWARDS, fixed_name
from relis_gym.support.errors import RelisError
from relis_gym.support.plugins import source_files
from relis_gym.support.progress import collecting_warnings
from relis_gym.support.storage import Format, write_atomically
from relis_gym.text.document import Document

if TYPE_CHECKING:
    from relis_gym.data.entry import Entry

logger = logging.getLogger(__name__)

_DUC = ("duc2001", "duc2002")
_OTHER_GENRES = ("papers-train", "meetings-train", "stories-train", "reviews-train")
_LATER_NEWS = ("news-tac2009", "query-duc2006", "update-duc2007")
TRAINED_ON = {
    "concepts-v1": (*_DUC, "duc2001-training"),
    "concepts-v2": (*_DUC, "duc2001-training", *_LATER_NEWS, *_OTHER_GENRES),
    "features-v1": _DUC,
    "quality-v1": ("query-duc2006",),  # whose topics the rated summaries are of
}
TRAINED_ON |= dict.fromkeys(  # which are built on concepts-v2
    ("reader-v2", "reader-judged-v1", "answers-v2"), (*TRAINED_ON["concepts-v2"], "everyday-train")
)
AGENTS_WITHOUT_REWARD = ("lead", "random", "centroid")  # whose summaries owe nothing to training

_SHIPPED = Path(__file__).parent / "shipped"
_LIST = _SHIPPED / "training-documents.json"
_FORMAT = Format("training-documents", 1)
_OPENING = 300  # letters and digits, which no way of splitting or spacing a text changes


def reward_files(spec: str) -> list[Path]:
    """The model or source files that decide the values of a reward, once it has been made."""
    if spec in REWARDS:
        return sorted(_SHIPPED.glob(f"{fixed_name(spec)}.*"))
    return [Path(spec)] if Path(spec).is_file() else source_files(spec)


def training_corpora(cluster: "Cluster | Entry") -> set[str]:
    """The corpora of `TRAINED_ON` that hold this cluster's first document, and half of them all."""
    texts = _texts(cluster)
    first = _corpora_of().get(_document_digest(next(texts, "")))
    if not first:
        return set()
    homes = [first, *(_corpora_of().get(_document_digest(text), set()) for text in texts)]
    return {name for name in first if 2 * sum(name in home for home in homes) >= len(homes)}


def training_warning(reward: str | None, corpora: set[str]) -> str | None:
    """What to say of scores on clusters from `corpora`. None stands for an unknown reward."""
    models = list(TRAINED_ON) if reward is None else [fixed_name(reward)]
    models = [model for model in models if corpora & set(TRAINED_ON.get(model, ()))]
    if not models:
        return None
    seen = ", ".join(sorted(corpora & {name for model in models for name in TRAINED_ON[model]}))
    if reward is None:
        return (
            f"this corpus holds training data ({seen}) of {', '.join(models)}: "
            "if such a model made the summaries, their scores are too high"
        )
    return f"{models[0]} was trained on clusters of this corpus ({seen}): its scores are too high"


def warn_if_trained_on(reward: str, clusters: Iterable["Cluster | Entry"]) -> None:
    """Log a warning if a shipped reward was trained on any of these clusters."""
    if fixed_name(reward) in TRAINED_ON:
        corpora = set().union(*map(training_corpora, clusters))
        if message := training_warning(reward, corpora):
            logger.warning("%s", message)


def _texts(cluster: "Cluster | Entry") -> Iterator[str]:
    """File by file, since the first is enough to tell that a cluster is new."""
    if isinstance(cluster, Cluster):
        yield from (document.text for document in cluster.documents)
        return
    if cluster.names:
        yield from _quietly_read(cluster.documents)
        return
    yield from cluster.texts
    for file in cluster.files:
        yield from _quietly_read(replace(cluster, files=(file,)).documents)


def _quietly_read(read: Callable[[], list[Document]]) -> list[str]:
    """Faults are the summariser's to name."""
    with suppress(RelisError), collecting_warnings():
        return [document.text for document in read()]
    return []


def _document_digest(text: str) -> str:
    opening = re.sub(r"[\W_]+", "", text[: 10 * _OPENING]).casefold()[:_OPENING]
    return hashlib.blake2b(opening.encode(), digest_size=6).hexdigest()


@cache
def _corpora_of() -> dict[str, set[str]]:
    corpora: dict[str, set[str]] = {}
    for name, digests in json.loads(_LIST.read_bytes())["corpora"].items():
        for digest in digests.split():
            corpora.setdefault(digest, set()).add(name)
    return corpora


def list_training_documents(data: Path) -> None:
    """`data` holds each corpus under its name, as a folder or as JSON Lines in a subfolder."""
    from relis_gym.data.corpus import scan_corpus  # an environment imports no reader

    corpora = {}
    for name in sorted(set().union(*TRAINED_ON.values())):
        path = next(data.glob(f"*/{name}.jsonl*"), data / name)
        texts = (text for entry in scan_corpus(path) for text in _texts(entry))
        corpora[name] = " ".join(sorted(set(map(_document_digest, texts))))
    listing = json.dumps({**_FORMAT.stamp, "corpora": corpora}, indent=1)
    write_atomically(_LIST, f"{listing}\n".encode())


if __name__ == "__main__":
    list_training_documents(Path(sys.argv[1]))
