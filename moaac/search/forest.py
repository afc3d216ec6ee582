"""SMAC's random forest: bootstrapped regression trees with random thresholds, averaged over instances.

The trees follow scikit-learn's `splitter="random"`. They are kernels because a search makes
thousands of small calls.
"""

from typing import NamedTuple

import numpy as np

from moaac.arrays import Floats, Ints
from moaac.jit import inlined, kernel
from moaac.space import Space

_COLUMN_SHARE = 5 / 6
_MOST_DEPTH = 20
_COMPONENTS = 4
_LEAF = -1


def forest_inputs(space: Space, rows: Floats) -> Floats:
    """Rows without NaN: an inactive number is -1, and an inactive category is one more choice."""
    if not space.conditions:
        return rows
    inactive = [
        each.size if flag else -1.0 for each, flag in zip(space.parameters, space.categorical, strict=True)
    ]
    return np.where(np.isnan(rows), inactive, rows)


def reduced_features(features: Floats) -> Floats:
    """Instance features as they are; four or more are rescaled and cut to four principal components."""
    if features.shape[1] < _COMPONENTS:
        return features
    span = np.ptp(features, axis=0)
    centred = (features - features.mean(axis=0)) / np.where(span > 0, span, 1.0)
    directions = np.linalg.svd(centred, full_matrices=False)[2]
    return centred @ directions[:_COMPONENTS].T


class _Tree(NamedTuple):
    """Arrays by node. The root is node 0, and a right child follows its sibling."""

    column: Ints
    threshold: Floats
    left: Ints
    value: Floats


class Forest:
    """A model of `targets` (n,) from `inputs` (n, columns), with at least `leaf` distinct rows in a leaf.

    With `features` (instances, f), the last f columns of `inputs` describe each row's instance. Predictions
    then take only the other columns, and are means over all the instances.
    """

    def __init__(
        self,
        inputs: Floats,
        targets: Floats,
        rng: np.random.Generator,
        features: Floats | None = None,
        trees: int = 10,
        leaf: int = 3,
    ) -> None:
        by_column = np.array(inputs.T, dtype=float, order="C")
        targets = np.array(targets, dtype=float)
        count, width = inputs.shape
        candidates = max(1, int(width * _COLUMN_SHARE))
        self._trees = []
        for _ in range(trees):
            weights = np.bincount(rng.integers(count, size=count), minlength=count).astype(float)
            tree = _Tree(*_grow(by_column, targets, weights, candidates, leaf, rng))
            if features is not None:
                _weigh_leaves(*tree, np.array(features, dtype=float, order="C"), width - features.shape[1])
            self._trees.append(tree)

    def per_tree(self, inputs: Floats) -> Floats:
        """(trees, n) predictions."""
        inputs = np.ascontiguousarray(inputs, dtype=float)
        predictions = np.empty((len(self._trees), len(inputs)))
        for tree, out in zip(self._trees, predictions, strict=True):
            _predict_into(out, *tree, inputs)
        return predictions

    def predict(self, inputs: Floats) -> tuple[Floats, Floats]:
        """The mean of the trees and their standard deviation."""
        predictions = self.per_tree(inputs)
        return predictions.mean(axis=0), predictions.std(axis=0)


@kernel
def _grow(
    by_column: Floats, targets: Floats, weights: Floats, candidates: int, leaf: int, rng: np.random.Generator
) -> tuple[Ints, Floats, Ints, Floats]:
    """One tree, breadth first, on the rows of positive weight. A node owns `rows[start:end]`."""
    rows = np.flatnonzero(weights)
    most = 2 * rows.size
    column, left = np.full(most, _LEAF), np.zeros(most, np.int64)
    threshold, value = np.zeros(most), np.zeros(most)
    start, end, depth = np.zeros(most, np.int64), np.zeros(most, np.int64), np.zeros(most, np.int64)
    columns = np.arange(by_column.shape[0])
    end[0] = rows.size
    node, size = 0, 1
    while node < size:
        own = rows[start[node] : end[node]]
        weight, total, pure = 0.0, 0.0, True
        for row in own:
            weight += weights[row]
            total += weights[row] * targets[row]
            pure &= targets[row] == targets[own[0]]
        value[node] = total / weight
        if not pure and own.size >= 2 * leaf and depth[node] < _MOST_DEPTH:
            column[node], threshold[node] = _best_split(
                by_column, targets, weights, own, value[node], weight, columns, candidates, leaf, rng
            )
        if column[node] != _LEAF:
            middle = start[node] + _partition(own, by_column[column[node]], threshold[node])
            left[node] = size
            start[size], end[size], start[size + 1], end[size + 1] = start[node], middle, middle, end[node]
            depth[size] = depth[size + 1] = depth[node] + 1
            size += 2
        node += 1
    return column[:size], threshold[:size], left[:size], value[:size]


@kernel
def _best_split(
    by_column: Floats,
    targets: Floats,
    weights: Floats,
    rows: Ints,
    mean: float,
    weight: float,
    columns: Ints,
    candidates: int,
    leaf: int,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """The best in squared error of one random threshold in each of some columns. Shuffles `columns`."""
    best_gain, best_column, best_threshold = -1.0, _LEAF, 0.0
    any_varies = False
    for drawn in range(columns.size):
        if drawn >= candidates and any_varies:
            break
        other = drawn + int(rng.random() * (columns.size - drawn))
        columns[drawn], columns[other] = columns[other], columns[drawn]
        column = columns[drawn]
        lowest, highest = np.inf, -np.inf
        for row in rows:
            lowest, highest = min(lowest, by_column[column, row]), max(highest, by_column[column, row])
        if lowest == highest:
            continue
        any_varies = True
        threshold = lowest + rng.random() * (highest - lowest)
        left_count, left_weight, left_excess = 0, 0.0, 0.0
        for row in rows:
            goes_left = by_column[column, row] <= threshold
            left_count += goes_left
            left_weight += goes_left * weights[row]
            left_excess += goes_left * weights[row] * (targets[row] - mean)
        if leaf <= left_count <= rows.size - leaf:
            gain = left_excess**2 / (left_weight * (weight - left_weight))
            if gain > best_gain:
                best_gain, best_column, best_threshold = gain, column, threshold
    return best_column, best_threshold


@inlined
def _partition(rows: Ints, values: Floats, threshold: float) -> int:
    """Move the rows that go left to the front, and count them."""
    count = 0
    for at in range(rows.size):
        if values[rows[at]] <= threshold:
            rows[at], rows[count] = rows[count], rows[at]
            count += 1
    return count


@kernel
def _weigh_leaves(
    column: Ints, threshold: Floats, left: Ints, value: Floats, features: Floats, first_feature: int
) -> None:
    """Scale each value by the share of instances that can reach its node.

    The mean over instances is then the sum of the leaves found by going both ways at splits on features.
    """
    reached = np.zeros(column.size)
    reaches = np.ones(column.size, np.bool_)
    for instance in range(features.shape[0]):
        for node in range(column.size):
            reached[node] += reaches[node]
            if column[node] != _LEAF:
                reaches[left[node]] = reaches[left[node] + 1] = reaches[node]
            if column[node] >= first_feature:
                goes_left = features[instance, column[node] - first_feature] <= threshold[node]
                reaches[left[node] + goes_left] = False
    for node in range(column.size):
        value[node] *= reached[node] / features.shape[0]


@kernel
def _predict_into(
    out: Floats, column: Ints, threshold: Floats, left: Ints, value: Floats, inputs: Floats
) -> None:
    postponed = np.empty(_MOST_DEPTH + 1, np.int64)
    for row in range(inputs.shape[0]):
        total, node, waiting = 0.0, 0, 0
        while True:
            if column[node] == _LEAF:
                total += value[node]
                if waiting == 0:
                    break
                waiting -= 1
                node = postponed[waiting]
            elif column[node] < inputs.shape[1]:
                node = left[node] + (inputs[row, column[node]] > threshold[node])
            else:
                postponed[waiting] = left[node] + 1
                waiting += 1
                node = left[node]
        out[row] = total
