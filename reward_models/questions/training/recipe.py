"""From a folder of corpora to all the weights. To rebuild the shipped ones:

python -m relis_gym.reward_models.questions.training.recipe FOLDER answers-v2.npz
"""

import sys
from pathlib import Path

import numpy as np

from relis_gym.meaning.encoders import WORDS
from relis_gym.reward_models.questions.networks import AnswerWeights
from relis_gym.reward_models.questions.reranker import TunedReranker
from relis_gym.reward_models.questions.search import ENGLISH, MULTILINGUAL
from relis_gym.reward_models.questions.training import edits, examples
from relis_gym.reward_models.questions.training.examples import TOPIC, WHOLE, Example, Wording
from relis_gym.reward_models.questions.training.fine_tuning import fine_tune
from relis_gym.reward_models.questions.training.fitting import (
    Searched,
    fit_level,
    fit_wording,
    searched,
)
from relis_gym.support.progress import track
from relis_gym.support.storage import Arrays

# The most rows that are searched.
_TOPICS = {"meetings-train": 200, "stories-train": 200, "news-tac2009": 44}
_FOR_MULTILINGUAL = 4  # one English query in so many, standing in for those in the text's language


class Recipe:
    """The examples, read once, and each step that learns from them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ours = [*examples.everyday(folder / "everyday-train.jsonl.xz"), *examples.fictional()]

    def fine_tuned(self) -> TunedReranker:
        """About an hour on two cores."""
        questions = [each for each in self.ours if each.kind != TOPIC and not each.is_held_out]
        rng = np.random.default_rng(0)
        made = [*edits.with_changed_tokens(questions, rng), *edits.misdirected(questions, rng)]
        return TunedReranker(*fine_tune(questions + made))

    def held_out(self) -> list[Example]:
        """Those that the reranker has not seen."""
        held = [each for each in self.ours if each.is_held_out]
        rng = np.random.default_rng(0)
        held += list(edits.with_changed_tokens(held, rng))
        for corpus in examples.PEOPLES:
            held += examples.peoples(self.folder, corpus)
        held += examples.reworded()
        for corpus, most in _TOPICS.items():
            held += examples.topics(self.folder, corpus, most)
        return [*held, *edits.misdirected(held, rng), *examples.fictional("tables")]

    def searches(self, reranker: TunedReranker) -> dict[str, list[Searched]]:
        """The held-out examples, by level."""
        held = self.held_out()
        english = [each for each in held if each.corpus != "languages"]
        others = [each for each in held if each.corpus == "languages"]
        others += english[::_FOR_MULTILINGUAL]
        searches = {}
        for level, own in {ENGLISH: english, MULTILINGUAL: others, WORDS: held}.items():
            found = [searched(each, reranker, level) for each in track(own, level)]
            searches[level] = [each for each in found if each.found.level == level]
        return searches

    def networks(self, searches: dict[str, list[Searched]], without: str | None = None) -> Arrays:
        """All above the reranker, perhaps `without` one corpus."""
        wordings = [*map(Wording.of, self.ours), *examples.further_wordings(self.folder)]
        # A query that names no subject is known by its wording alone, and is never off topic.
        of_whole = {each.query for each in wordings if each.kind == WHOLE}
        apart = {each.example.query for each in searches[WORDS]} - of_whole
        further = [each for each in wordings if each.query not in apart]

        def is_used(example: Example) -> bool:
            return example.corpus != without and example.query not in of_whole

        held = [each.example for each in searches[WORDS] if is_used(each.example)]
        people = [each for each in held if each.corpus in examples.PEOPLES]
        # Half of people's questions show their style, and the other half how far it can be trusted.
        earlier = fit_wording([*further, *map(Wording.of, people[::2])])
        weights = {"wording": fit_wording([*further, *map(Wording.of, held)])}
        for own in searches.values():
            weights |= fit_level([each for each in own if is_used(each.example)], earlier)
        return weights


if __name__ == "__main__":
    recipe = Recipe(Path(sys.argv[1]))
    tuned = recipe.fine_tuned()
    AnswerWeights(tuned, recipe.networks(recipe.searches(tuned))).save(sys.argv[2])
