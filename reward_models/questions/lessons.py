"""The questions that answers-v1 is fitted on, among them some that are made to have no answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from relis_gym.data.cluster import Cluster
from relis_gym.data.corpus import scan_corpus
from relis_gym.data.questions import Question, holds_answer, read_questions
from relis_gym.support.storage import PathLike

ANSWERED, UNANSWERED, OFF_TOPIC = "answered", "unanswered", "off topic"
ON_TOPIC = "on topic"  # the documents deal with it, though no sentence is marked as its answer

_PUBLIC = ("search", "papers", "policies", "languages")
# Public questions mostly repeat their answers' words, and people's do not. These are model-written.
_EVERYDAY = Path(__file__).with_name("everyday.jsonl")
ASKED = (*_PUBLIC, _EVERYDAY.stem)
# Corpora of summaries with a query, with the number and the length of the runs that are read.
SUMMARISED = {"meetings-train": (8, 5), "stories-train": (5, 5), "news-tac2009": (10, 1)}
_EVERY = 3  # one question in this many gives one without an answer
# A policy makes each point in several places, so it still answers without the marked paragraph.
_ANSWERED_ONCE = ("papers", "languages")


def read_asked(folder: PathLike) -> dict[str, list[Question]]:
    asked = {name: read_questions(Path(folder, f"ask-{name}-dev.jsonl.xz")) for name in _PUBLIC}
    asked[_EVERYDAY.stem] = read_questions(_EVERYDAY)
    return {name: questions + _made_from(name, asked) for name, questions in asked.items()}


def read_lessons(folder: PathLike) -> dict[str, list[Question]]:
    """By corpus, from a folder with `ask-NAME-dev.jsonl.xz` and the `SUMMARISED` corpora."""
    lessons = read_asked(folder)
    for name, runs in SUMMARISED.items():
        lessons[name] = _queries_of(Path(folder, f"{name}.jsonl.xz"), *runs)
    everyone = [lessons[name] for name in SUMMARISED]
    for name, others in zip(SUMMARISED, everyone[1:] + everyone[:1], strict=True):
        lessons[name] = lessons[name] + _misdirected(lessons[name][::_EVERY], others)
    return lessons


def _made_from(name: str, asked: Mapping[str, list[Question]]) -> list[Question]:
    if name == "search":  # it has both kinds of its own
        return []
    some = asked[name][::_EVERY]
    elsewhere = asked["papers" if name == "languages" else "languages"]
    emptied = [without_answer(question) for question in some] if name in _ANSWERED_ONCE else []
    return [*filter(None, emptied), *_misdirected(some[::2], elsewhere)]


def without_answer(question: Question) -> Question | None:
    """The same question of documents that lack each paragraph with an answer, if most is left."""
    paragraphs = [document.text.split("\n\n") for document in question.cluster.documents]
    left = [
        "\n\n".join(text for text in texts if not holds_answer(text, question.answers))
        for texts in paragraphs
    ]
    size = sum(len(document.text) for document in question.cluster.documents)
    if not size / 2 < sum(map(len, left)) < size:
        return None
    cluster = Cluster.from_texts(filter(None, left), id=question.cluster.id)
    return Question(cluster, question.query, (), UNANSWERED)


def _misdirected(questions: Sequence[Question], others: Sequence[Question]) -> list[Question]:
    """The documents of `questions`, each with a query that was meant for other ones."""
    step = max(len(others) // len(questions), 1)
    pairs = zip(questions, others[::step], strict=False)
    return [replace(ours, query=theirs.query, answers=(), kind=OFF_TOPIC) for ours, theirs in pairs]


def _queries_of(path: Path, runs: int, length: int) -> list[Question]:
    """Runs of neighbouring rows, which share their documents and so take less encoding."""
    entries = list(scan_corpus(path))
    starts = range(0, len(entries), len(entries) // runs)[:runs]
    clusters = [entry.load(None) for start in starts for entry in entries[start : start + length]]
    return [Question(each.unasked, each.query, (), ON_TOPIC) for each in clusters if each.query]
