import pytest

from tests.experiments.tables import column, number


@pytest.mark.experiment("readability")
def test_the_default_has_no_fragments(experiment):
    assert column(experiment("readability"))["Fragment"] == 0


@pytest.mark.experiment("languages")
def test_each_method_is_scored_by_language(experiment):
    (scores,) = experiment("languages").values()
    assert all(20 < number(cell) < 100 for cell in scores)
