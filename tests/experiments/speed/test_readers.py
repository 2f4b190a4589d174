import pytest

from relis_gym.experiments.speed.sample_files import WRITERS


@pytest.mark.experiment("readers")
def test_every_reader_is_measured_on_all_of_its_file(experiment):
    table = experiment("readers", "--limit", "5", data=())
    assert list(table) == list(WRITERS)
    for read, _, _, allocated, _ in table.values():
        assert 40 <= int(read) <= 50
        assert int(allocated.replace(",", "")) > 100
