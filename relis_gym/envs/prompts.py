"""A task as a prompt, and a reply as sentences. Sentence i has the number i + 1, as its action."""

import re
from collections.abc import Iterable

import numpy as np

from relis_gym.data.layout import layout
from relis_gym.reward_models.free_text import without_thinking
from relis_gym.reward_models.questions.passages import passages, speaker_of
from relis_gym.task import Task
from relis_gym.text.speakers import names_speaker

_LIST = r"\d{1,9}(?:(?:[ ,;&\[\]]|and)+\d{1,9})*"
_MARKS = r"""[\s\[\]()*_`"'.]*"""  # of Markdown and JSON
_ANSWER = re.compile(rf"(?:[^:\d]*:)?{_MARKS}(?:({_LIST}),?|none){_MARKS}", re.IGNORECASE)
_CITATION = re.compile(r"\[(\d{1,9}(?:, ?\d{1,9})*)\]")
_WRAPPING = re.compile(r"</?answer>|```\w*")
_LONGEST_LIST = 20_000  # characters


def prompt_for(task: Task, shown: Iterable[int] | None = None, goal: str | None = None) -> str:
    """It lists the `shown` sentences, or all that may be chosen, and asks for those that `goal`."""
    rules = task.rules
    indices = np.union1d(rules.usable if shown is None else list(shown), rules.kept).astype(int)
    is_limited = int(rules.cost[indices].sum()) > rules.budget
    lines = _listing(task, indices.tolist(), with_lengths=is_limited and not task.request.sentences)
    lines.append("")
    if query := task.cluster.query:
        lines.append(f"Question: {' '.join(query.split())}")
    goal_here = goal or ("answer the question" if query else "make the best summary")
    limit = f", at most {_amount(task)} in all" if is_limited else ""
    lines.append(f"Choose the sentences that {goal_here}{limit}.")
    if task.request.readable:
        lines.append("They must be clear without the others, and no two may say the same.")
    if len(rules.kept):
        lines.append(f"Already chosen: {', '.join(map(str, rules.kept + 1))}.")
    form = "one number" if task.request.sentences == 1 else "their numbers, separated by commas"
    lines.append(f"Reply only with {form}{', or with none' if query or goal else ''}.")
    return "\n".join(lines)


def _amount(task: Task) -> str:
    unit = "sentence" if task.request.sentences else "word"
    return f"{task.rules.budget} {unit}{'s' * (task.rules.budget > 1)}"


def _listing(task: Task, indices: list[int], with_lengths: bool) -> list[str]:
    """Each sentence on one line, under its file, date and heading whenever those change."""
    cluster = task.cluster
    places = passages(cluster)
    lines = []
    last_place = None
    for index in indices:
        label = places.labels[places.label[index]]
        place = cluster.document_of[index], layout(cluster).section[index]
        if place != last_place and (label or len(cluster.documents) > 1):
            lines.append(f"# {label or f'Document {place[0] + 1}'}")
        last_place = place
        speaker = speaker_of(cluster, index)
        notes = [f"{cluster.lengths[index]} words"] * with_lengths
        notes += [f"only after {index}"] * bool(task.rules.needs[index])
        said = cluster.sentences[index].text
        if speaker and not names_speaker(said, speaker):
            said = f"{speaker}: {said}"
        lines.append(f"[{index + 1}] {said}" + f" ({', '.join(notes)})" * bool(notes))
    return [" ".join(line.split()) for line in lines]


def named_in(reply: str) -> list[int] | None:
    """The sentences that a reply names, in its order, or None if it does not say.

    Its last line is a list of numbers or "none", perhaps after a label. Failing that, the numbers
    in square brackets count. Other numbers never do, since prose has figures of its own.
    """
    text = _WRAPPING.sub("\n", without_thinking(reply)).strip()
    last_line = text.rpartition("\n")[2]
    if len(last_line) <= _LONGEST_LIST and (answer := _ANSWER.fullmatch(last_line)):
        lists = [answer[1] or ""]
    elif not (lists := _CITATION.findall(text)):
        return None
    return [int(number) - 1 for listed in lists for number in re.findall(r"\d+", listed)]
