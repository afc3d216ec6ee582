"""How NSGA-II and SMS-EMOA make children: the recombinators and mutators of Bossek's ecr."""

from typing import NamedTuple

from moaac.arrays import Floats, Ints
from moaac.jit import bare
from moaac.space import Categorical, Config, OneOf, Real
from moaac.targets.operators import polynomial_mutation, sbx_child
from moaac.targets.randomness import Random, below, normal, uniform

_RECOMBINATORS = ("recCrossover", "recIntermediate", "recSBX")
_MUTATORS = ("mutGauss", "mutPolynomial", "mutUniform")
_ONE_POINT, _INTERMEDIATE, _SBX = range(3)
_GAUSS, _POLYNOMIAL, _UNIFORM = range(3)
_LEAST_GAP = 1e-14  # closer parent values are not crossed

PARAMETERS = (
    Real("p_recombination", 0.0, 1.0, 0.7),
    Categorical("recombinator", _RECOMBINATORS, "recSBX"),
    Real("recSBX_eta", 1.0, 50.0, 5.0, log=True),
    Real("recSBX_p", 0.0, 1.0, 1.0),
    Real("p_mutation", 0.0, 1.0, 0.3),
    Categorical("mutator", _MUTATORS, "mutPolynomial"),
    Real("mutGauss_p", 0.0, 1.0, 1.0),
    Real("mutGauss_sdev", 1e-4, 1.0, 0.05, log=True),
    Real("mutPolynomial_p", 0.0, 1.0, 0.2),
    Real("mutPolynomial_eta", 1.0, 100.0, 10.0, log=True),
)
CONDITIONS = {
    "recSBX_eta": OneOf("recombinator", ("recSBX",)),
    "recSBX_p": OneOf("recombinator", ("recSBX",)),
    "mutGauss_p": OneOf("mutator", ("mutGauss",)),
    "mutGauss_sdev": OneOf("mutator", ("mutGauss",)),
    "mutPolynomial_p": OneOf("mutator", ("mutPolynomial",)),
    "mutPolynomial_eta": OneOf("mutator", ("mutPolynomial",)),
}


class Variation(NamedTuple):
    recombinator: int
    p_recombination: float  # per pair
    sbx_rate: float  # per coordinate
    sbx_eta: float
    mutator: int
    p_mutation: float  # per child
    mutation_rate: float  # per coordinate
    mutation_eta: float
    mutation_sdev: float  # as a share of the variable's range


def variation_of(config: Config) -> Variation:
    return Variation(
        _RECOMBINATORS.index(config["recombinator"]),
        float(config["p_recombination"]),
        float(config.get("recSBX_p", 0.0)),
        float(config.get("recSBX_eta", 0.0)),
        _MUTATORS.index(config["mutator"]),
        float(config["p_mutation"]),
        float(config.get(f"{config['mutator']}_p", 0.0)),
        float(config.get("mutPolynomial_eta", 0.0)),
        float(config.get("mutGauss_sdev", 0.0)),
    )


@bare
def breed(
    rng: Random, X: Floats, mates: Ints, children: Floats, lower: Floats, upper: Floats, how: Variation
) -> None:
    """Overwrite `children` (count, n_var). `mates` holds 2 × count rows of X, paired in order."""
    if how.recombinator == _INTERMEDIATE:
        _blend(rng, X, mates, children, how)
    else:
        _cross(rng, X, mates, children, lower, upper, how)
    _mutate(rng, children, lower, upper, how)


@bare
def _blend(rng: Random, X: Floats, mates: Ints, children: Floats, how: Variation) -> None:
    """A pair adds its midpoint or else both parents to a pool, and the children are drawn from that."""
    count = children.shape[0]
    midpoints = 0
    for _ in range(count):
        midpoints += uniform(rng) < how.p_recombination
    pool = 2 * count - midpoints
    for i in range(count):
        is_midpoint = below(rng, pool - i) < midpoints
        midpoints -= is_midpoint
        a, b = mates[2 * i], mates[2 * i + is_midpoint]
        for j in range(X.shape[1]):
            children[i, j] = 0.5 * (X[a, j] + X[b, j])


@bare
def _cross(
    rng: Random, X: Floats, mates: Ints, children: Floats, lower: Floats, upper: Floats, how: Variation
) -> None:
    """Each pair has two children; the last has one if their number is odd."""
    count, n_var = children.shape
    for i in range(0, count, 2):
        a, b, twin = mates[i], mates[i + 1], min(i + 1, count - 1)
        recombine = uniform(rng) < how.p_recombination
        cut = 1 + below(rng, n_var - 1) if recombine and how.recombinator == _ONE_POINT else n_var
        rate = how.sbx_rate if recombine and how.recombinator == _SBX else 0.0
        for j in range(n_var):
            first, second = X[a if j < cut else b, j], X[b if j < cut else a, j]
            if rate > 0.0 and abs(first - second) > _LEAST_GAP and (rate == 1.0 or uniform(rng) < rate):
                swap = (b - a) * (uniform(rng) < 0.5)
                near, far = X[a + swap, j], X[b - swap, j]
                first = sbx_child(rng, near, far, lower[j], upper[j], how.sbx_eta)
                if twin != i:
                    second = sbx_child(rng, far, near, lower[j], upper[j], how.sbx_eta)
            children[twin, j] = second
            children[i, j] = first


@bare
def _mutate(rng: Random, children: Floats, lower: Floats, upper: Floats, how: Variation) -> None:
    count, n_var = children.shape
    for i in range(count):
        if uniform(rng) >= how.p_mutation:
            continue
        if how.mutator == _UNIFORM:
            j = below(rng, n_var)
            children[i, j] = min(lower[j] + uniform(rng) * (upper[j] - lower[j]), upper[j])
            continue
        for j in range(n_var):
            if uniform(rng) >= how.mutation_rate:
                continue
            x, low, high = children[i, j], lower[j], upper[j]
            if how.mutator == _GAUSS:
                children[i, j] = min(max(x + normal(rng) * how.mutation_sdev * (high - low), low), high)
            else:
                children[i, j] = polynomial_mutation(x, low, high, how.mutation_eta, uniform(rng))
