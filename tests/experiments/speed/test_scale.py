"""No time is held to a bound here: these check what is measured against what."""

import re

import pytest

from relis_gym.experiments.speed import scale
from relis_gym.experiments.speed.sample_files import WRITERS


def numbers(cell):
    return [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", cell)]


@pytest.mark.experiment("scaling")
def test_a_size_is_set_against_a_tenth_of_it(experiment, models):
    experiment("scaling", "--limit", 1, data=())
    ((task, _, peer, *_, memory),) = experiment.lines
    assert numbers(task) + numbers(peer) == [1000, 100]
    assert 100 < numbers(memory)[0] < 2000


@pytest.mark.experiment("briefing")
def test_themes_are_set_against_encoding(experiment, monkeypatch, models):
    monkeypatch.setattr(scale, "ROWS", [60])
    table = experiment("briefing", "--limit", 1, data=())
    assert list(table) == [f"60 rows by {job}" for job in ("topic", "topic, again", "stars, again")]
    assert {cells[1] for cells in table.values()} == {"encoding alone"}


@pytest.mark.experiment("interaction")
def test_every_change_is_set_against_the_first_summary_of_its_job(experiment):
    experiment("interaction", "--limit", 1, data=())
    in_python, on_page = experiment.lines[:3], experiment.lines[3:]
    assert [line[0].endswith("on the page") for line in on_page] == [True] * 3
    assert len({line[3] for line in in_python}) == len({line[3] for line in on_page}) == 1


@pytest.mark.experiment("readers")
def test_every_reader_is_measured_on_all_of_its_file(experiment):
    table = experiment("readers", "--limit", "5", data=())
    assert [task.partition(":")[0] for task in table] == list(WRITERS)
    for task, cells in table.items():
        assert 40 <= numbers(task)[-1] <= 50
        assert numbers(cells[-1])[0] > 100
