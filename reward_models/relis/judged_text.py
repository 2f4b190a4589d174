"""From a judged summary, which anyone may have written, to sentence indices."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from relis_gym.data.cluster import Cluster
from relis_gym.reward_models.relis.judgements import Judged
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document, Sentence, normalise_lines
from relis_gym.text.sentences import split_sentences

Parts = tuple[int | str, ...]  # a sentence of the cluster as its index, and any other as its text

SOURCE = "judged summary"


class SentenceFinder:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._index: dict[str, int] = {}
        for index, sentence in enumerate(cluster.sentences):
            self._index.setdefault(sentence.text, index)
        self._by_first_word = defaultdict(list)
        for text in sorted(self._index, key=len, reverse=True):
            self._by_first_word[text.partition(" ")[0]].append(text)

    def parts(self, summary: Judged) -> Parts:
        listed = self._split(summary) if isinstance(summary, str) else summary
        last = len(self._cluster.sentences) - 1
        for part in listed:
            if isinstance(part, int) and not 0 <= part <= last:
                raise RelisError(
                    f"sentence {part} is out of range 0..{last} for cluster {self._cluster.id!r}"
                )
        return tuple(self._index.get(p, p) if isinstance(p, str) else p for p in listed)

    def _split(self, text: str) -> Sequence[str]:
        # Joined sentences need not split as they did in their documents, so look for them first.
        whole, rest = [], " ".join(text.split()) + " "
        while rest:
            candidates = self._by_first_word.get(rest.partition(" ")[0], ())
            found = next((known for known in candidates if rest.startswith(known + " ")), None)
            if found is None:
                split = split_sentences(normalise_lines(text), self._cluster.language)
                return [part for part, _, _ in split if any(map(str.isalnum, part))] or [rest[:-1]]
            whole.append(found)
            rest = rest[len(found) + 1 :]
        return whole


def extended(cluster: Cluster, summaries: Sequence[Parts]) -> tuple[Cluster, list[tuple[int, ...]]]:
    """The summaries as indices, in a cluster whose last document holds any sentences it lacked."""
    foreign = dict.fromkeys(part for parts in summaries for part in parts if isinstance(part, str))
    index = {text: number for number, text in enumerate(foreign, len(cluster.sentences))}
    indices = [tuple(index[p] if isinstance(p, str) else p for p in parts) for parts in summaries]
    if not foreign:
        return cluster, indices
    added, start = [], 0
    for text in foreign:
        added.append(Sentence(text, SOURCE, start, start + len(text), len(cluster.documents)))
        start += len(text) + 1
    documents = (*cluster.documents, Document(" ".join(foreign), SOURCE))
    return replace(cluster, documents=documents, sentences=(*cluster.sentences, *added)), indices
