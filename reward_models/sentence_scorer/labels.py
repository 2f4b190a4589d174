"""Labels on sentences, on whole inputs and on drafts, read and checked.

docs/training.md defines their forms. All become targets for the scorer's outputs, or judged drafts.
"""

import hashlib
import logging
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from numbers import Integral
from reprlib import repr as brief_repr
from typing import Any, NamedTuple

import numpy as np

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.sentence_scorer.networks import FAULTS, OUTPUTS
from relis_gym.support.arrays import Ints, pad
from relis_gym.support.errors import RelisError, check_choice
from relis_gym.text.speakers import without_label

logger = logging.getLogger(__name__)

_MINUTES = {"decisions": "decision", "actions": "action", "open": "open"}
_LISTS = ("summary", "also", "needs_context", "replaced", *_MINUTES)
_NO_ITEM = dict.fromkeys(_MINUTES.values(), 0)
_MINOR = {"summary": 0, "useful": 0, **_NO_ITEM}
_MAIN = {"summary": 1, "useful": 1, **_NO_ITEM}
# What each role says of the scorer's outputs.
_ROLES = {
    "filler": _MINOR | {"faulty": 1},
    "detail": _MINOR,
    "finding": _MAIN,
    "figure": _MAIN,
    "proposal": _NO_ITEM,
    "decision": _MAIN | {"decision": 1},
    "action": _NO_ITEM | {"useful": 1, "action": 1},
    "question": _NO_ITEM | {"open": 1},
}
_RELATIONS = ("neither", "same", "replaces")  # the last: the second sentence replaces the first
_CONVERSATIONS = ("minutes", "speech", "mail")  # the genres whose items are labelled
_SAMPLED = slice(4, None, 5)  # the sentences that are labelled for context, beside the useful ones
_REPEAT = 1 + FAULTS.index("repeat")

_FORMS = (
    'a label holds "id", and then "sentence" with "role" or "alone"; "first", "second" and '
    '"relation"; "sentences" and "faults"; or "labels"'
)


class Draft(NamedTuple):
    sentences: list[int]
    faults: list[int]  # 0 for none, and else 1 + its place in `FAULTS`


class Labelled:
    """One cluster's labels. `targets` is (sentences, outputs), and NaN where nothing is said."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.targets = np.full((len(cluster.sentences), len(OUTPUTS)), np.nan, np.float32)
        self.drafts: list[Draft] = []
        # Today's index for each number that the labels use, or None if it is now split otherwise.
        self._numbering: Sequence[int | None] = range(len(cluster.sentences))

    @property
    def drafted(self) -> Ints:
        """The sentences that some draft holds."""
        return np.unique([s for draft in self.drafts for s in draft.sentences]).astype(int)

    def padded_drafts(self) -> tuple[Ints, Ints]:
        """A row for each draft: its sentences as places in `drafted`, and their faults."""
        drafted = self.drafted
        places = [np.searchsorted(drafted, draft.sentences).tolist() for draft in self.drafts]
        return pad(places), pad([draft.faults for draft in self.drafts])

    def add(self, row: Mapping[str, Any]) -> None:
        """Take in one label of any form."""
        if row.get("labels") is not None:
            self._add_input(row)
        elif row.get("faults") is not None:
            self._add_draft(row)
        elif row.get("relation") is not None:
            self._add_pair(row)
        else:
            self._add_sentence(row)

    def _add_sentence(self, row: Mapping[str, Any]) -> None:
        role = row.get("role")
        alone = row.get("alone")
        if role is None and alone is None:
            raise RelisError(_FORMS)
        if not isinstance(alone, bool | None):
            raise RelisError(f'"alone" must be true or false, not {brief_repr(alone)}')
        said = {} if alone is None else {"needs context": int(not alone), "faulty": int(not alone)}
        if role is not None:
            check_choice("role", role, _ROLES)
            said |= _ROLES[role]
        for output, value in said.items():
            self._set(self._found([row.get("sentence")]), output, value)

    def _add_pair(self, row: Mapping[str, Any]) -> None:
        relation = row["relation"]
        check_choice("relation", relation, _RELATIONS)
        pair = self._found([row.get("first"), row.get("second")])
        if len(pair) < 2:
            return
        if pair[0] == pair[1]:
            raise RelisError('"first" and "second" must be two sentences')
        if relation == "replaces":
            self._set(pair[:1], "replaced", 1)
            self._set(pair[:1], "summary", 0)
            self._set(pair[:1], "useful", 0)
        else:
            self.drafts.append(Draft(pair, [0, _REPEAT * (relation == "same")]))

    def _add_draft(self, row: Mapping[str, Any]) -> None:
        given = _listed(row, "sentences")
        faults = _listed(row, "faults")
        if not given or len(given) != len(faults):
            raise RelisError('"faults" must hold a fault, or null, for each of "sentences"')
        for fault in filter(None, faults):
            check_choice("fault", fault, FAULTS)
        sentences = self._found(given)
        if len(sentences) < len(given):
            return
        self.drafts.append(Draft(sentences, [1 + FAULTS.index(f) if f else 0 for f in faults]))
        for sentence, fault in zip(sentences, faults, strict=True):
            # After the sentence before it, a sentence may be clear that is not so otherwise.
            if fault not in (None, "repeat") or sentence - 1 not in sentences:
                self._set([sentence], "faulty", int(fault not in (None, "repeat")))

    def _add_input(self, row: Mapping[str, Any]) -> None:
        labels = row["labels"]
        if not isinstance(labels, Mapping) or not labels.get("summary"):
            raise RelisError('"labels" must be an object with a list of sentences in "summary"')
        for key in labels:
            check_choice("list of labels", key, _LISTS)
        if row.get("sentences") is not None:
            self._numbering = self._aligned([given["text"] for given in row["sentences"]])
        everyone = range(len(self._numbering))

        def mark(output: str, chosen: list[Any], among: Iterable[Any] = everyone) -> None:
            self._set(self._found(among), output, 0)
            self._set(self._found(chosen), output, 1)

        summary = _listed(labels, "summary")
        useful = summary + _listed(labels, "also")
        mark("summary", summary)
        mark("useful", useful)
        if "needs_context" in labels:
            mark("needs context", _listed(labels, "needs_context"), [*useful, *everyone[_SAMPLED]])
        if "replaced" in labels:
            mark("replaced", _listed(labels, "replaced"))
        for key, output in _MINUTES.items():
            if key in labels and row.get("genre") in (None, *_CONVERSATIONS):
                mark(output, _listed(labels, key))
        if row.get("questions"):
            mark("answer", [index for asked in row["questions"] for index in asked["sentences"]])
        if chosen := sorted(self._found(summary)):
            self.drafts.append(Draft(chosen, [0] * len(chosen)))

    def _set(self, sentences: list[int], output: str, value: int) -> None:
        self.targets[sentences, OUTPUTS.index(output)] = value

    def _aligned(self, texts: list[str]) -> list[int | None]:
        today = [sentence.text for sentence in self.cluster.sentences]
        numbering: list[int | None] = [None] * len(texts)
        for then, now, size in SequenceMatcher(None, texts, today, False).get_matching_blocks():
            numbering[then : then + size] = range(now, now + size)
        if lost := numbering.count(None):
            share = f"{lost} of the {len(texts)} labelled sentences"
            # A sentence that is only cut otherwise today is no sign of other documents.
            whole = " ".join(" ".join(d.text for d in self.cluster.documents).split())
            absent = sum(" ".join(text.split()) not in whole for text in texts)
            if 2 * min(lost, absent) > len(texts):
                raise RelisError(f"cluster {self.cluster.id} lacks {share}")
            logger.warning("cluster %s lacks %s, whose labels are left out", self.cluster.id, share)
        return numbering

    @cached_property
    def _by_digest(self) -> dict[str, int]:
        backwards = reversed(list(enumerate(self.cluster.sentences)))
        return {digest(sentence.text): index for index, sentence in backwards}

    def _found(self, sentences: Iterable[Any]) -> list[int]:
        return [index for index in map(self._index, sentences) if index is not None]

    def _index(self, given: Any) -> int | None:
        if isinstance(given, str):
            index = self._by_digest.get(given, self._by_digest.get(digest(given)))
            if index is not None:
                return index
        elif not isinstance(given, Integral) or isinstance(given, bool):
            raise RelisError(f"a sentence is given by its text, digest or index; {_FORMS}")
        elif 0 <= int(given) < len(self._numbering):
            return self._numbering[int(given)]
        raise RelisError(f"cluster {self.cluster.id} has no sentence {brief_repr(given)}")


def _listed(row: Mapping[str, Any], key: str) -> list[Any]:
    given = row.get(key) or []
    if not isinstance(given, list | tuple):
        raise RelisError(f'"{key}" must be a list, not {brief_repr(given)}')
    return list(given)


def digest(text: str) -> str:
    """Names a sentence without quoting it, whatever its spacing and its speaker's label."""
    said = "".join(without_label(text).split())
    return "#" + hashlib.blake2b(said.encode(errors="replace"), digest_size=5).hexdigest()


def are_labels(rows: Sequence[tuple[str, Any]], *, for_summaries: bool) -> bool:
    """As opposed to scores of whole summaries, `for_summaries` if options for those are set."""
    if not rows or not _is_label(rows[0][1]):
        return False
    if for_summaries:
        raise RelisError("features and aspects go with judgements of summaries, not with labels")
    return True


def _is_label(row: Any) -> bool:
    if not isinstance(row, Mapping) or row.get("summary") is not None or row.get("a") is not None:
        return False
    return any(
        row.get(key) is not None for key in ("sentence", "role", "relation", "faults", "labels")
    )


def read_labels(clusters: Sequence[Cluster], rows: Iterable[tuple[str, Any]]) -> list[Labelled]:
    """`rows` are labels as they were written, each with its place for messages."""
    by_id = {cluster.id: cluster for cluster in clusters}
    if len(by_id) < len(clusters):
        raise RelisError("two clusters have the same id, so a label could be of either")
    labelled: dict[str, Labelled] = {}
    for place, row in rows:
        try:
            if not _is_label(row) or row.get("id") is None:
                raise RelisError(_FORMS)
            if (cluster := by_id.get(str(row["id"]))) is None:
                raise RelisError(f"no cluster has the id {brief_repr(row['id'])}")
            if cluster.id not in labelled:
                labelled[cluster.id] = Labelled(cluster)
            labelled[cluster.id].add(row)
        except RelisError as error:
            raise RelisError(f"{place}: {error}") from None
        except (KeyError, TypeError):
            raise RelisError(f'{place}: "sentences" or "questions" is not as documented') from None
    return list(labelled.values())
