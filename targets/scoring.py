"""The objectives by which a run of an optimiser is judged."""

import math
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from moaac import indicators
from moaac.arrays import Floats
from moaac.errors import InputError, unknown

if TYPE_CHECKING:
    from moaac.problem import Problem
    from moaac.target import Direction
    from moaac.targets.optimiser import Run

TO_TARGET = "evaluations_to_target"
OBJECTIVES: Mapping[str, Direction] = MappingProxyType(
    {"hv": "max", "sp": "max", "igd_plus": "min", TO_TARGET: "min", "time": "min", "cpu_time": "min"}
)
OF_THE_END = frozenset({"hv", "sp", "igd_plus"})  # these need the points that a whole run returns
DEFAULT_OBJECTIVES = ("hv", "sp")
SP_POINTS = 500
TARGET_GAP = 0.01
_MOST_FOLLOWED_OBJECTIVES, _MOST_FOLLOWED_EVALUATIONS = 5, 10_000_000
_SAMPLE = 100  # uniform points behind an estimated reference point
_MARGIN = 0.1  # beyond the pilot front's nadir, as a share of its extent


def check_objectives(problem: Problem, objectives: Sequence[str], evaluations: int) -> None:
    for name in objectives:
        if name not in OBJECTIVES:
            raise unknown("objective", name, OBJECTIVES)
    if "igd_plus" in objectives and problem.front() is None:
        raise InputError(f"igd_plus needs a known Pareto front, and {problem.name} has none.")
    if TO_TARGET in objectives and problem.n_obj > _MOST_FOLLOWED_OBJECTIVES:
        raise InputError(
            f"{TO_TARGET} needs the exact hypervolume after each evaluation, so it takes at most "
            f"{_MOST_FOLLOWED_OBJECTIVES} objectives, and {problem.name} has {problem.n_obj}."
        )
    if TO_TARGET in objectives and evaluations > _MOST_FOLLOWED_EVALUATIONS:
        raise InputError(
            f"{TO_TARGET} takes runs of at most {_MOST_FOLLOWED_EVALUATIONS:,} evaluations, "
            f"not {evaluations:,}."
        )


def evaluations_to_target(hit: int | None, gap: float, target_gap: float, budget: int) -> float:
    """The evaluation that `hit` the target, or else a penalty for the `gap` that the run has left.

    A miss costs one evaluation more than the budget, and as much again for each factor of ten that it lacks.
    """
    if hit is not None:
        return float(hit)
    return (budget + 1) * (1.0 + math.log10(min(max(gap / target_gap, 1.0), 1e300)))


def scale_of(problem: Problem, estimate: Mapping[str, Any]) -> tuple[Floats, float]:
    """The reference point and the best hypervolume."""
    return estimate.get("reference", problem.reference), estimate.get("best_hv", problem.best_hv)


def estimate_scale(problem: Problem, pilot: Callable[[Problem], Floats]) -> dict[str, Any]:
    """JSON with the `reference` and `best_hv` that a problem lacks, from the front of a pilot run."""
    if problem.reference is not None and problem.best_hv is not None:
        return {}
    front = pilot(problem)
    reference = _reference_beyond(front, problem) if problem.reference is None else problem.reference
    # If the pilot run never passes the reference point, it tells nothing about the scale.
    volume = indicators.hypervolume(front, ref=reference) if len(front) else 0.0
    return {"reference": np.asarray(reference, dtype=float).tolist(), "best_hv": float(volume) or 1.0}


def _reference_beyond(front: Floats, problem: Problem) -> Floats:
    """Past the front's nadir, and no better than a typical random point, so that weak runs score too."""
    sample = np.random.default_rng(0).uniform(problem.lower, problem.upper, (_SAMPLE, problem.n_var))
    points = np.vstack([front, np.median(problem.evaluate(sample), axis=0)])
    worst, extent = points.max(axis=0), np.ptp(points, axis=0)
    return worst + _MARGIN * np.where(extent > 0, extent, np.maximum(np.abs(worst), 1.0))


def measure(
    run: Run, objectives: Sequence[str], estimate: Mapping[str, Any], sp_points: int
) -> dict[str, float]:
    """The objectives asked for. A run without a feasible point has no volume, diversity or distance."""
    problem, values = run.problem, {}
    for name in objectives:
        if name == "time":
            values[name] = run.seconds
        elif name == "cpu_time":
            values[name] = run.cpu_seconds
        elif name == TO_TARGET:
            values[name] = run.to_target
        elif not len(run.F):
            values[name] = np.inf if name == "igd_plus" else 0.0
        elif name == "hv":
            reference, best_hv = scale_of(problem, estimate)
            values[name] = indicators.hypervolume(run.F, ref=reference) / best_hv
        elif name == "sp":
            X = run.X if len(run.X) <= sp_points else run.X[indicators.thin(run.X, sp_points)]
            values[name] = indicators.solow_polasky(X)
        else:
            values[name] = indicators.igd_plus(run.F, problem.front())
    return values
