from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from moaac.gaussian_process import Embedding, Kernel, Noise, Process, fit_kernel
from moaac.space import Categorical, Integer, OneOf, Real, Space

MIXED = Space(
    [Real("x", 0, 1), Categorical("kind", "abc"), Categorical("on", [False, True]), Integer("k", 1, 9)],
    {"k": OneOf("on", (True,))},
)


def test_predictions_match_scikit_learn():
    space = Space([Real(name, 0, 1) for name in "xyz"])
    rng, embed = np.random.default_rng(0), Embedding(space)
    known, new, values, shares = (
        space.sample(25, rng),
        space.sample(9, rng),
        rng.normal(size=25),
        rng.random(25),
    )
    lengths = np.array([0.3, 0.8, 2.0])
    # No quadratics and no nugget, which leaves scikit-learn's kernel.
    logs = np.concatenate([np.log(lengths), [0, 0, np.log(1.7), -40, -40, np.log(0.2), 0, 0]])
    process = Process(replace(Kernel.prior(embed), logs=logs), embed(known), Noise(shares))
    oracle = GaussianProcessRegressor(1.7 * Matern(lengths, nu=2.5) + 4.0, alpha=0.2 * shares, optimizer=None)
    oracle.fit(known, values)

    predicted = process.predict(process.solve(values), embed(new))
    np.testing.assert_allclose(predicted, oracle.predict(new, return_std=True), atol=1e-5)
    np.testing.assert_allclose(
        process.observed(np.arange(25)), oracle.predict(known, return_std=True)[1], atol=1e-5
    )
    constant = 12.5 * np.log(2 * np.pi)
    assert -process.evidence(values)[0] - constant == pytest.approx(
        oracle.log_marginal_likelihood_value_, abs=1e-3
    )


@given(st.integers(0, 2**32))
def test_gradient_matches_finite_differences(seed):
    rng, embed = np.random.default_rng(seed), Embedding(MIXED)
    points, values, roots = embed(MIXED.sample(12, rng)), rng.normal(size=12), rng.normal(size=(3, 12, 3))
    squares = roots @ roots.swapaxes(1, 2) / 9
    noise, prior = Noise(rng.random(12) + 0.1, squares[0], squares[1:]), Kernel.prior(embed)
    logs = prior.logs + rng.normal(0, 0.5, len(prior.logs))

    def evidence(logs):
        return Process(replace(prior, logs=logs), points, noise).evidence(values)

    numeric = approx_fprime(logs, lambda logs: evidence(logs)[0], 1e-5)
    np.testing.assert_allclose(evidence(logs)[1], numeric, rtol=5e-3, atol=5e-3)


def test_any_two_choices_are_one_apart():
    embed = Embedding(MIXED)
    rows = np.array([MIXED.encode(MIXED.complete({"kind": kind})) for kind in "abc"])
    points = embed(rows)[:, : Kernel.prior(embed).width]
    np.testing.assert_allclose(np.linalg.norm(points - np.roll(points, 1, axis=0), axis=1), 1.0)


def test_fitting_finds_the_parameter_that_matters_and_the_noise():
    space = Space([Real(name, 0, 1) for name in "wxyz"])
    rng, embed = np.random.default_rng(1), Embedding(space)
    rows, prior = space.sample(120, rng), Kernel.prior(embed)
    values = np.sin(9 * rows[:, 2]) + rng.normal(0, 0.2, 120)
    kernel = fit_kernel(prior, prior, embed(rows), values, Noise(np.ones(120)), steps=60)
    assert kernel.logs[2] < np.delete(kernel.logs[:4], 2).min() - 1
    assert kernel.noise + kernel.nugget == pytest.approx(0.04, rel=0.4)
