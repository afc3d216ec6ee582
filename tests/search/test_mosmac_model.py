"""What the model learns from trials on instances of very different difficulty."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moaac.scenario import build_scenario
from moaac.search.history import History, Pair
from moaac.search.mosmac.likeness import likeness, representatives, traits_of
from moaac.search.mosmac.model import CAPACITY, Model
from moaac.search.mosmac.scales import KNEES, Link, Shape
from moaac.space import Real, Space

SPACE = Space([Real("x", 0, 1), Real("y", 0, 1)])
GRID = SPACE.sample(200, np.random.default_rng(9))


def effect(rows):
    return rows[..., 0] + 2 * (rows[..., 1] - 0.4) ** 2


def fitted(cost, configs=150, instances=12, seeds=1):
    """A model of configurations that each ran once, on a random pair."""
    rng = np.random.default_rng(0)
    history = History(
        build_scenario(print, space=SPACE, objectives={"f": "min"}, instances=range(instances)), 999
    )
    for row in SPACE.sample(configs, rng):
        pair = Pair(int(rng.integers(instances)), int(rng.integers(seeds)))
        history.finish(history.register_row(row), pair, [cost(effect(row), *pair, rng)])
    model = Model(history, [0])
    model.update(keep=[])
    return model


def agreement(model, truth):
    return np.corrcoef(model.costs(model.predict(GRID)[0])[:, 0], truth)[0, 1]


def test_instances_offsets_and_scales_are_taken_out():
    model = fitted(
        lambda value, instance, seed, rng: 1000 * instance + 1.5**instance * (value + rng.normal(0, 0.05))
    )
    assert agreement(model, effect(GRID)) > 0.99
    influence = model.influence(range(12))[0]
    assert np.corrcoef(influence, 1.5 ** np.arange(12))[0, 1] > 0.95


def test_luck_that_comes_with_a_seed_is_taken_out():
    luck = np.random.default_rng(3).normal(0, 1.0, 15)
    model = fitted(lambda value, instance, seed, rng: value + luck[seed], instances=1, seeds=15)
    assert agreement(model, effect(GRID)) > 0.995


def test_heavy_tails_are_modelled_and_mapped_back_to_mean_costs():
    model = fitted(lambda value, instance, seed, rng: np.exp(2.5 * value + instance / 2 + rng.normal(0, 0.6)))
    assert agreement(model, np.exp(2.5 * effect(GRID))) > 0.97


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(unit):
    def cost(value, instance, seed, rng):
        return value - 3 + instance + rng.normal(0, 0.1)

    scaled = fitted(lambda *trial: unit * cost(*trial), configs=60)
    np.testing.assert_allclose(scaled.means, fitted(cost, configs=60).means, atol=1e-3)


def test_model_stays_bounded_and_keeps_the_best():
    model = fitted(lambda value, *_: value, configs=CAPACITY + 200, instances=1)
    assert len(model.ids) == CAPACITY
    history = model._history
    assert history.trial_configs[history.costs.argmin()] in model.ids


@given(st.sampled_from(KNEES), st.floats(0, 1.5), st.floats(-2, 1.5))
def test_link_is_inverted_by_value_and_differentiated_by_slope(knee, rate, value):
    link, values = Link(Shape(False, knee), 0.1, 0.5, round(rate, 2)), np.array([value])
    np.testing.assert_allclose(link.value(link.cost(values)), values, atol=1e-6)
    rise = (link.cost(values + 1e-6) - link.cost(values - 1e-6)) / 2e-6
    np.testing.assert_allclose(link.slope(values), rise, rtol=1e-3)


def test_representatives_take_each_cluster_in_proportion():
    clusters = np.repeat([0, 1, 2], [50, 30, 20])
    features = np.eye(3)[clusters] + np.random.default_rng(0).normal(0, 1e-3, (100, 3)).round(2)
    chosen = representatives(likeness(traits_of(features)), 10)
    assert len(set(chosen)) == 10
    assert np.bincount(clusters[chosen]).tolist() == [5, 3, 2]
