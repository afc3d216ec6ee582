"""How calls of single functions lie in the store.

Each call is a stored trial that has a value for its own objective and none for the others. A call that
failed has no values, as any failed trial, and its message starts with its objective.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from moaac.store import StoredTrial

if TYPE_CHECKING:
    import pandas as pd

LEAST_SECONDS = 0.001  # what a call costs at least, if costs are learned; moaac itself takes longer


def failure_prefix(objective: str) -> str:
    return f"Measuring {objective!r}: "


def measured_by(call: StoredTrial, objectives: Iterable[str]) -> tuple[int, float | None]:
    """The position of the call's objective, and its value."""
    if call.values is not None:
        return next((at, value) for at, value in enumerate(call.values) if value is not None)
    return next(
        at for at, name in enumerate(objectives) if call.message.startswith(failure_prefix(name))
    ), None


def whole_trials(stored: Sequence[StoredTrial]) -> list[StoredTrial]:
    """The calls on one configuration and pair as one trial, once all have succeeded or one has failed."""
    begun: dict[tuple[int, str | None, int], StoredTrial] = {}
    trials, failed = [], set()
    for trial in stored:
        key = trial.config_id, trial.instance, trial.seed
        if trial.phase != "search":
            trials.append(trial)
        elif key not in failed:
            if earlier := begun.pop(key, None):
                both = zip(earlier.values or (), trial.values or (), strict=False)
                values = [new if old is None else old for old, new in both] or None
                trial = trial._replace(seconds=earlier.seconds + trial.seconds, values=values)
            if trial.values is None:
                failed.add(key)
            if trial.values is not None and None in trial.values:
                begun[key] = trial
            else:
                trials.append(trial)
    return trials


def call_frame(stored: Sequence[StoredTrial], scenario: Mapping[str, Any]) -> pd.DataFrame:
    import pandas as pd

    names, costs, rows = list(scenario["objectives"]), scenario.get("costs"), []
    for call in stored if "costs" in scenario else ():
        if call.phase == "search":
            at, value = measured_by(call, names)
            cost = costs[names[at]] if costs else max(call.seconds, LEAST_SECONDS)
            where = call.config_id, call.instance, call.seed
            rows.append((*where, names[at], value, cost, call.status, call.seconds, call.message))
    columns = ["config_id", "instance", "seed", "objective", "value", "cost", "status", "seconds", "message"]
    return pd.DataFrame(rows, columns=columns).astype({"value": float})
