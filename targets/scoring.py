"""The objectives by which a run of an optimiser is judged."""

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

OBJECTIVES: Mapping[str, "Direction"] = MappingProxyType(
    {"hv": "max", "sp": "max", "igd_plus": "min", "time": "min"}
)
DEFAULT_OBJECTIVES = ("hv", "sp")
SP_POINTS = 500
_SAMPLE = 100  # uniform points behind an estimated reference point
_MARGIN = 0.1  # beyond the pilot front's nadir, as a share of its extent


def check_objectives(problem: "Problem", objectives: Sequence[str]) -> None:
    for name in objectives:
        if name not in OBJECTIVES:
            raise unknown("objective", name, OBJECTIVES)
    if "igd_plus" in objectives and problem.front() is None:
        raise InputError(f"igd_plus needs a known Pareto front, and {problem.name} has none.")


def estimate_scale(problem: "Problem", pilot: Callable[["Problem"], Floats]) -> dict[str, Any]:
    """JSON with the `reference` and `best_hv` that a problem lacks, from the front of a pilot run."""
    if problem.reference is not None and problem.best_hv is not None:
        return {}
    front = pilot(problem)
    reference = _reference_beyond(front, problem) if problem.reference is None else problem.reference
    # If the pilot run never passes the reference point, it tells nothing about the scale.
    volume = indicators.hypervolume(front, ref=reference) if len(front) else 0.0
    return {"reference": np.asarray(reference, dtype=float).tolist(), "best_hv": float(volume) or 1.0}


def _reference_beyond(front: Floats, problem: "Problem") -> Floats:
    """Past the front's nadir, and no better than a typical random point, so that weak runs score too."""
    sample = np.random.default_rng(0).uniform(problem.lower, problem.upper, (_SAMPLE, problem.n_var))
    points = np.vstack([front, np.median(problem.evaluate(sample), axis=0)])
    worst, extent = points.max(axis=0), np.ptp(points, axis=0)
    return worst + _MARGIN * np.where(extent > 0, extent, np.maximum(np.abs(worst), 1.0))


def measure(
    run: "Run", objectives: Sequence[str], estimate: Mapping[str, Any], sp_points: int
) -> dict[str, float]:
    """The objectives asked for. A run without a feasible point has no volume, diversity or distance."""
    problem, values = run.problem, {}
    for name in objectives:
        if name == "time":
            values[name] = run.seconds
        elif not len(run.F):
            values[name] = np.inf if name == "igd_plus" else 0.0
        elif name == "hv":
            volume = indicators.hypervolume(run.F, ref=estimate.get("reference", problem.reference))
            values[name] = volume / estimate.get("best_hv", problem.best_hv)
        elif name == "sp":
            X = run.X if len(run.X) <= sp_points else run.X[indicators.thin(run.X, sp_points)]
            values[name] = indicators.solow_polasky(X)
        else:
            values[name] = indicators.igd_plus(run.F, problem.front())
    return values
