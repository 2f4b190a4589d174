"""Fictional, model-written stories, reviews and tickets."""

import csv
import tomllib
from itertools import product
from pathlib import Path
from random import Random

from relis_gym import Cluster, Document
from tests.helpers import ROOT

REVIEWS = ROOT / "examples" / "fictional-reviews.csv"

STORIES = {
    "ferry": [
        "The Skerry ferry ran aground off Gannet Point on Monday in thick fog. Lifeboats took all "
        "ninety passengers off the ferry before the tide turned.",
        "Tugs pulled the Skerry ferry off the rocks at Gannet Point on Tuesday. The captain of the "
        "ferry blamed the fog and a faulty radar.",
        "An inquiry into the grounding of the Skerry ferry heard from passengers on Friday. The "
        "radar of the ferry had failed twice before it reached Gannet Point.",
    ],
    "orchard": [
        "A late frost has destroyed the apple blossom in the orchards of Pomona Vale. Growers "
        "expect the smallest apple harvest for thirty years.",
        "Cider makers in Pomona Vale will import apples after frost ruined the orchards. Growers "
        "have asked the county for help until the next harvest.",
    ],
    "chess": [
        "A schoolgirl from Alder Cross has won the national chess championship at the age of "
        "twelve. The champion beat two grandmasters in the final rounds."
    ],
}
UNRELATED = [
    *(stories[0] for stories in STORIES.values()),
    "The museum has bought a Roman mosaic that builders uncovered beneath a car park. Curators "
    "will spend the winter cleaning its tiles.",
    "Astronomers at the hilltop observatory have photographed a comet with two tails. The comet "
    "will be visible through binoculars until March.",
    "Nurses at the infirmary have voted to strike over night shifts and pay. The hospital will "
    "postpone routine surgery during the walkout.",
]

PRAISE = [
    f"{opening} {ending}"
    for opening, ending in product(
        ["I love this blender", "This blender is excellent", "A fantastic blender, I must say,"],
        [
            "and it crushes ice in seconds.",
            "and the jug is simple to clean.",
            "and my soups come out smooth.",
            "and it was cheap for its power.",
        ],
    )
]
SMOKE = [
    "Smoke came out of the motor.",
    "It smokes!",
    "The blender started smoking after a week.",
    "smoke everywhere, avoid",
    "Mine smoked and then died.",
    "I love the colour but it smokes.",
    "Filled the kitchen with smoke.",
    "Smoking on its second use.",
]


def rows(texts, **columns):
    """A table as the readers give it, with one list of values for each other column."""
    documents = [
        Document(
            text,
            "table.csv",
            row=number + 2,
            cells=tuple((name, str(values[number])) for name, values in columns.items()),
        )
        for number, text in enumerate(texts)
    ]
    return Cluster.from_documents(documents, language="en")


def write_stories(folder):
    for topic, stories in STORIES.items():
        for number, story in enumerate(stories, 1):
            (folder / f"{topic}-{number}.txt").write_text(story, "utf-8")
    return folder


def review_rows():
    with REVIEWS.open(encoding="utf-8", newline="") as file:
        return dict(enumerate(csv.DictReader(file), 2))


def survey(name):
    """Shuffled rows, and the point that each makes, or None."""
    points = tomllib.loads(Path(__file__).with_name("surveys.toml").read_text("utf-8"))[name]
    pairs = [
        (f"{text}.".replace("?.", "?"), point)
        for point in points
        for text in points[point].splitlines()
    ]
    Random(0).shuffle(pairs)
    return [text for text, _ in pairs], [None if point == "none" else point for _, point in pairs]
