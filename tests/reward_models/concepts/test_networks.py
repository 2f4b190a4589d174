import numpy as np
import pytest

from relis_gym.reward_models.concepts.networks import Networks


@pytest.mark.parametrize(("members", "hidden"), [(1, (4,)), (3, (6, 5))])
@pytest.mark.parametrize("n_rows", [0, 1, 7])
def test_the_quick_outputs_equal_the_layers_applied_to_whole_rows(members, hidden, n_rows):
    rng = np.random.default_rng(0)
    names = ["a", "cluster: size", "b", "cluster: kind", "c"]
    sizes = (len(names), *hidden, 2)
    weights = [rng.normal(size=(members, *sizes[i : i + 2])) for i in range(len(sizes) - 1)]
    networks = Networks(names, weights, [rng.normal(size=(members, 1, n)) for n in sizes[1:]])
    columns = {name: rng.normal(size=n_rows) for name in ("c", "unread", "b", "a")}
    whole = {"kind": 0.5, "size": -2.0}
    last = networks.hidden(networks.rows(columns, whole)) @ weights[-1] + networks.biases[-1]
    np.testing.assert_allclose(networks.outputs(columns, whole), last.mean(axis=0), atol=1e-9)
