"""The built-in optimisers: run one with `solve`, and measure its result with `score`."""

from collections.abc import Mapping, Sequence
from typing import Any

from moaac.errors import InputError
from moaac.registry import find_target
from moaac.targets.optimiser import EVALUATIONS, Optimiser, Run
from moaac.targets.scoring import SP_POINTS
from moaac.targets.tuned import tuned_config

__all__ = ["Optimiser", "Run", "score", "solve", "tuned_config"]


def solve(
    name: str | Optimiser,
    problem: Any,
    config: Mapping[str, Any] | str | None = None,
    evaluations: int = EVALUATIONS,
    seed: int = 1,
) -> Run:
    """Run an optimiser once on a problem: an instance's name, a `moaac.Problem` or a pymoo problem.

    Parameters that `config` leaves out take their defaults. It can also name a tuned default: "tuned",
    "tuned:hv" or "tuned:sp".
    """
    target = find_target(name) if isinstance(name, str) else name
    if not isinstance(target, Optimiser):
        raise InputError(f"{name!r} is not an optimiser, so it cannot solve a problem.")
    if isinstance(config, str):
        config = tuned_config(target.name, config)
    return target.with_options({"evaluations": evaluations}).solve(problem, config, seed)


def score(run: Run, objectives: Sequence[str] | None = None, sp_points: int = SP_POINTS) -> dict[str, float]:
    """What a trial would report for this run: by default, its optimiser's default objectives."""
    objectives = run.optimiser.default_objectives if objectives is None else objectives
    options = {"sp_points": sp_points} if "sp" in objectives else {}
    return run.optimiser.with_options(options).score(run, objectives)
