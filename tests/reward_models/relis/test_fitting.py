import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from relis_gym.reward_models.relis.fitting import LOSSES, Adam, adam_step, fit_linear, pair_loss


def paper_loss(name, u, t):
    d, z = u[:, 0] - u[:, 1], np.where(t[:, 0] > t[:, 1], 1, -1)
    return {
        "mse": (t - u) ** 2,
        "ce": -np.log(np.where(z > 0, expit(d), expit(-d))),
        "mr": np.maximum(0, 1 - z * d),
        "im": np.maximum(0, abs(t[:, 0] - t[:, 1]) - z * d),
    }[name].mean()


@pytest.mark.parametrize("name", LOSSES)
def test_losses_and_their_slopes_equal_the_equations(name):
    u, t = np.random.default_rng(0).normal(size=(2, 20, 2))
    loss, slopes = pair_loss(LOSSES.index(name), u, t)
    assert loss == pytest.approx(paper_loss(name, u, t))
    numeric = approx_fprime(u.ravel(), lambda x: paper_loss(name, x.reshape(-1, 2), t))
    np.testing.assert_allclose(slopes.ravel(), numeric, atol=1e-6)


def test_adam_equals_torch():
    torch = pytest.importorskip("torch")
    ours, adam = np.zeros(3), Adam(np.zeros(3), np.zeros(3), np.zeros(1))
    theirs = torch.zeros(3, dtype=torch.float64)
    optimiser = torch.optim.Adam([theirs], 0.01)
    for gradient in np.random.default_rng(0).normal(size=(20, 3)):
        adam_step(adam, ours, gradient, 0.01)
        theirs.grad = torch.tensor(gradient)
        optimiser.step()
    np.testing.assert_allclose(ours, theirs.numpy())


@pytest.mark.parametrize("loss", LOSSES)
def test_each_loss_recovers_a_linear_ranking(loss):
    rng, true = np.random.default_rng(0), np.array([2.0, -1.0, 0.0])
    weights = fit_linear([(x, x @ true) for x in rng.normal(size=(5, 200, 3))], loss, rng)
    np.testing.assert_allclose(2 * weights / weights[0], true, atol=0.1)
