import re
from pathlib import Path

from relis_gym.experiments import EXPERIMENTS


def test_every_experiment_has_a_test_of_its_numbers():
    tested = set()
    for path in Path(__file__).parent.rglob("test_*.py"):
        marks = re.findall(r"^@pytest\.mark\.experiment\((.*)\)$", path.read_text("utf-8"), re.M)
        tested.update(re.findall(r'"([^"]+)"', " ".join(marks)))
    assert tested == set(EXPERIMENTS)
