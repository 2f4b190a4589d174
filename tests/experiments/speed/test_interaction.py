import pytest


@pytest.mark.experiment("interaction")
def test_every_step_is_set_against_the_first_of_its_job(experiment):
    experiment("interaction", "--limit", 1, data=())
    assert [line[0] for line in experiment.lines].count("serve") == 4
    firsts = [line for line in experiment.lines if line[1] == "the first summary"]
    assert [line[3] for line in firsts] == ["1.00"] * 2
    assert all(float(line[3]) > 0 for line in experiment.lines)
