"""A simulated solver with 80 parameters, mostly categorical and conditional, and forbidden pairs.

As in real solvers, a few parameters matter much and most little, choices interact, instances disagree
about them, and the default is better than a random configuration.
"""

import numpy as np

from experiments.quality.scenario import Scenario, simulated
from moaac.arrays import Floats, Ints
from moaac.space import Apply, Categorical, Config, OneOf, Parameter, Real, Space

_PARAMETERS, _ROOTS, _NUMERIC = 80, 22, 12
_INTERACTIONS, _FORBIDDEN = 40, 5
_TRAINING, _UNSEEN, _TRAITS = 60, 300, 3
_LEVELS = 5  # the most choices of a parameter, and the knots of a numeric one's curve


def _space(rng: np.random.Generator) -> Space:
    parameters: list[Parameter] = []
    conditions = {}
    for at in range(_PARAMETERS):
        name = f"p{at:02}"
        if at >= _ROOTS:
            parent = parameters[rng.integers(min(at, 2 * _ROOTS))]
            values = rng.choice(parent.values(), int(parent.size) // 2, replace=False)
            conditions[name] = OneOf(parent.name, tuple(values.tolist()))
        choices = "abcde"[: rng.choice([2, 2, 2, 3, 3, 4, 5])]
        parameters.append(Real(name, 0, 1) if at >= _PARAMETERS - _NUMERIC else Categorical(name, choices))
    pairs = rng.choice(_ROOTS, (_FORBIDDEN, 2), replace=False)
    forbidden = [Apply("&&", tuple(OneOf(f"p{at:02}", ("b",)) for at in pair)) for pair in pairs]
    return Space(parameters, conditions, forbidden)


def _effects(rng: np.random.Generator, *shape: int) -> Floats:
    """Effects on time and gap, which tend to conflict: on average, then per trait of an instance."""
    effects = rng.multivariate_normal([0, 0], [[1, -0.4], [-0.4, 1]], (*shape, 1 + _TRAITS))
    effects[..., 1:, :] *= 0.3
    return effects


def build() -> Scenario:
    rng = np.random.default_rng(101)
    space = _space(rng)
    importance = 0.45 * (1.0 + rng.permutation(_PARAMETERS)) ** -0.6
    single = _effects(rng, _PARAMETERS, _LEVELS) * importance[:, None, None, None]
    single[space.categorical, 0, 0] -= 0.3 * importance[space.categorical, None]
    share = importance / importance.sum()
    left, right = np.array(
        [rng.choice(_PARAMETERS, 2, replace=False, p=share) for _ in range(_INTERACTIONS)]
    ).T
    joint = 0.06 * _effects(rng, _INTERACTIONS, _LEVELS, _LEVELS)
    traits = np.insert(rng.normal(size=(_TRAINING + _UNSEEN, _TRAITS)), 0, 1.0, axis=1)
    hardness = rng.normal(size=(len(traits), 2)) * [0.6, 0.5]

    def responses(config: Config, instances: Ints, rng: np.random.Generator) -> Floats:
        codes = space.encode(config)
        active = ~np.isnan(codes)
        levels = np.nan_to_num(codes) * np.where(space.categorical, 1, _LEVELS - 1)
        low, high, part = np.floor(levels).astype(int), np.ceil(levels).astype(int), levels % 1
        on, both = np.flatnonzero(active), np.flatnonzero(active[left] & active[right])
        effect = single[on, low[on]].T @ (1 - part[on]) + single[on, high[on]].T @ part[on]
        effect += joint[both, low[left[both]], low[right[both]]].sum(axis=0).T
        level = traits[instances] @ effect.T + hardness[instances]
        level += rng.normal(size=level.shape) * [0.2, 0.3]
        return np.column_stack([0.5 + 4 * np.exp(level[:, 0]), 20 / (1 + np.exp(0.7 - level[:, 1]))])

    trial, score = simulated(responses, range(_TRAINING, len(traits)), repeats=3)
    return Scenario(space, {"seconds": "min", "gap": "min"}, trial, score, range(_TRAINING))
