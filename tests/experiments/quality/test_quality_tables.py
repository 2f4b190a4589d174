import pytest

from tests.experiments.tables import column, number


@pytest.mark.experiment("readability")
def test_the_default_has_no_fragments(experiment):
    assert column(experiment("readability"))["Fragment"] == 0


@pytest.mark.experiment("languages")
def test_each_method_is_scored_by_language(experiment):
    pytest.importorskip("sumy")
    (scores,) = experiment("languages").values()
    assert all(20 < number(cell) < 100 for cell in scores)


@pytest.mark.experiment("judged")
def test_every_judged_input_is_counted_once(experiment):
    table = experiment("judged", data=())
    assert [sum(map(int, cells[:3])) for cells in table.values()] == [80] * 5
    assert [name for name, cells in table.items() if not cells[3]] == ["reader-v2"]
