"""No time is held to a bound here: these check that the races run, and race like with like."""

import gymnasium as gym
import pytest

from relis_gym.experiments.harness import peers
from relis_gym.experiments.speed import benchmarks
from relis_gym.experiments.speed.benchmarks import BENCHMARKS

pytest.importorskip("sumy")
pytest.importorskip("lede")


@pytest.mark.experiment("speed")
def test_each_ratio_follows_from_its_two_times(experiment):
    # Compiling from scratch and starting workers would take most of a minute.
    rows = [f"--row={name}" for name in BENCHMARKS if name not in {"process", "jobs", "answer"}]
    experiment("speed", "--limit=2", *rows)
    units = {"s": 1, "ms": 1e-3, "µs": 1e-6}
    for _, ours, _, theirs, faster, longer, _ in experiment.lines:
        mine, other = (float(n) * units[unit] for n, unit in map(str.split, (ours, theirs)))
        assert float(faster) == pytest.approx(other / mine, rel=0.02, abs=0.006)
        assert float(longer) == pytest.approx(mine / other, rel=0.02, abs=0.006)
    assert {"lede", "sumy's LexRank", "one copy"} <= {line[2] for line in experiment.lines}
    assert "Splitting" in experiment.out


def test_a_single_environment_replays_the_recorded_episodes_legally():
    name = "relis/ExtractiveSummCorpus-v0"
    actions, counted = benchmarks._record(gym.make_vec(name, 3), 30)
    single = gym.wrappers.RecordEpisodeStatistics(gym.make(name))
    benchmarks._play_singly(single, benchmarks._scripts(actions, counted, 3))
    assert len(single.return_queue) >= 9
    assert min(single.return_queue) > 0


def test_the_peers_get_their_own_settings(example):
    from sumy.utils import get_stop_words

    assert peers._sumy_stop_words("en") == get_stop_words("english")
    texts = [document.text for document in example.documents]
    assert 60 < len(peers.lede_summary(texts, "en", 100).split()) < 140
