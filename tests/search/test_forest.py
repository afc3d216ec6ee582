import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.preprocessing import minmax_scale
from toy_searches import TOY

from moaac.search.forest import Forest, forest_inputs, reduced_features
from moaac.space import Categorical, OneOf, Space


def sample(count, width, seed=0):
    rng = np.random.default_rng(seed)
    inputs = rng.random((count, width))
    inputs[:, 1] = np.floor(3 * inputs[:, 1])
    return inputs, np.sin(5 * inputs[:, 0]) + inputs[:, 1] * inputs[:, -1] + rng.normal(0, 0.1, count)


@pytest.mark.parametrize("count", [12, 150])
def test_many_trees_agree_with_scikit_learn(count):
    inputs, targets = sample(count, 6)
    queries, _ = sample(100, 6, seed=1)
    means, sds = Forest(inputs, targets, np.random.default_rng(0), trees=300).predict(queries)
    peer = ExtraTreesRegressor(
        300, bootstrap=True, max_features=5, min_samples_leaf=3, max_depth=20, random_state=0
    ).fit(inputs, targets)
    expected = np.array([tree.predict(queries) for tree in peer.estimators_])
    assert np.abs(means - expected.mean(axis=0)).mean() < 0.04
    assert sds.mean() == pytest.approx(expected.std(axis=0).mean(), rel=0.06)


def test_features_are_averaged_over_all_instances():
    rng = np.random.default_rng(0)
    features = rng.random((7, 2))
    inputs = np.hstack([rng.random((200, 3)), features[rng.integers(5, size=200)]])
    targets = inputs[:, 0] * inputs[:, 3] + inputs[:, 4]
    queries = rng.random((20, 3))
    plain = Forest(inputs, targets, np.random.default_rng(1))
    each = [plain.per_tree(np.hstack([queries, np.tile(row, (20, 1))])) for row in features]
    averaged = Forest(inputs, targets, np.random.default_rng(1), features).per_tree(queries)
    assert averaged.shape == (10, 20)
    np.testing.assert_allclose(averaged, np.mean(each, axis=0))


def test_too_few_rows_for_two_leaves_give_a_constant():
    inputs, targets = sample(5, 3)
    assert not np.ptp(Forest(inputs, targets, np.random.default_rng(0)).per_tree(inputs), axis=1).any()


def test_inactive_number_is_minus_one_and_inactive_category_one_more_choice():
    assert forest_inputs(TOY, TOY.encode(TOY.default)[None])[0, -1] == -1
    space = Space([Categorical("a", "xy"), Categorical("b", "xyz")], {"b": OneOf("a", ("y",))})
    assert forest_inputs(space, space.encode(space.default)[None]).tolist() == [[0, 3]]


def test_four_or_more_features_become_four_principal_components():
    features = np.random.default_rng(0).random((20, 6)) * [1, 10, 100, 1, 0, 1]
    expected = PCA(4).fit_transform(minmax_scale(features))
    np.testing.assert_allclose(np.abs(reduced_features(features)), np.abs(expected), atol=1e-9)
    np.testing.assert_array_equal(reduced_features(features[:, :3]), features[:, :3])
