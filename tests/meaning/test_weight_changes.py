import numpy as np

from relis_gym.meaning.checkpoints import WeightChanges


def test_rounding_keeps_nearly_all_of_each_rows_change_and_nothing_of_the_unchanged():
    rng = np.random.default_rng(0)
    before = {name: rng.normal(size=(4, 500)).astype(np.float32) for name in ("tuned", "frozen")}
    change = rng.normal(size=(4, 500)) * [[1e-4], [1e-3], [1e-2], [1e-1]]
    after = before | {"tuned": (before["tuned"] + change).astype(np.float32)}
    changes = WeightChanges.between(before, after)
    error = changes.applied_to(before)["tuned"] - after["tuned"]
    assert (error.std(axis=1) < 0.2 * change.std(axis=1)).all()
    assert not any(name.startswith("frozen") for name in changes.arrays)
    assert changes.checksum != WeightChanges.between(after, before).checksum
