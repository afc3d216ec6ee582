"""Stored trials and measurements as DataFrames and incumbents."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from moaac.campaign.records import Key, trial_rows
from moaac.results.result import Incumbent
from moaac.store import Phase, Store
from moaac.target import Status

if TYPE_CHECKING:
    import pandas as pd

_TRIAL_COLUMNS = ("record", "phase", "config_id", "instance", "seed", "status", "seconds", "message")
_OWN_COLUMNS = {
    *_TRIAL_COLUMNS,
    *("target", "configurator", "fold", "search", "searches", "selected", "is_default", "trials"),
    *("failures", "config"),
}


def objective_columns(objectives: Iterable[str]) -> dict[str, str]:
    """Each objective's column: its name, unless a table needs that name for something else."""
    return {name: f"objective_{name}" if name in _OWN_COLUMNS else name for name in objectives}


def trial_frame(
    store: Store, names: Sequence[str], phase: str | None, objectives: Iterable[str], instances: Sequence[Any]
) -> pd.DataFrame:
    """The trials of these searches on these instances. `record` is a position in `names`."""
    import pandas as pd

    columns = list(objective_columns(objectives).values())
    missing = json.dumps([np.nan] * len(columns))
    named = [name for name in instances if name is not None]
    categories = {"phase": get_args(Phase), "status": get_args(Status), "instance": named}
    numbers = {"record": np.int32, "config_id": np.int32, "seed": np.int64, "seconds": float}
    parts = []
    for rows in trial_rows(store, names, phase):
        *fields, texts = zip(*rows, strict=True) if rows else [()] * (len(_TRIAL_COLUMNS) + 1)
        part: dict[str, Any] = dict(zip(_TRIAL_COLUMNS, fields, strict=True))
        for name, known in categories.items():
            codes = {each: code for code, each in enumerate(known)}
            coded = np.array([codes.get(each, -1) for each in part[name]], np.int32)
            part[name] = pd.Categorical.from_codes(coded, pd.Index(known))
        part |= {name: np.array(part[name], kind) for name, kind in numbers.items()}
        values = np.array(json.loads(f"[{','.join(texts).replace('null', missing)}]"), float)
        message = np.array(part.pop("message"), object)
        part |= dict(zip(columns, values.reshape(-1, len(columns)).T, strict=True))
        parts.append(pd.DataFrame(part | {"message": pd.Series(message, dtype=object)}))
    return pd.concat(parts, ignore_index=True)


def campaign_frame(
    store: Store, plan: Mapping[str, Any], keys: Sequence[Key], phase: str | None
) -> pd.DataFrame:
    """The trials of these searches and folds' records, each row led by its key."""
    import pandas as pd

    instances = [each["instance"] for each in plan["instances"]]
    trials = trial_frame(store, [key.name for key in keys], phase, plan["objectives"], instances)
    # Shared trials end in any order, which must not show.
    record = trials.pop("record").to_numpy()
    shared = np.array([key.configurator is None for key in keys], bool)[record]
    within = (trials["seed"], trials["instance"].cat.codes, trials["config_id"], trials["phase"].cat.codes)
    order = np.lexsort([*(column.to_numpy() * shared for column in within), record])
    kinds: dict[str, Any] = {"fold": np.int32, "search": np.int32}
    kinds["target"] = pd.CategoricalDtype(list(plan["targets"]))
    kinds["configurator"] = pd.CategoricalDtype(plan["configurators"])
    leading = pd.DataFrame(keys, columns=Key._fields).astype(kinds).take(record)
    return pd.concat([each.reset_index(drop=True) for each in (leading, trials.take(order))], axis=1)


def measured_frame(
    rows: Iterable[Mapping[str, Any]], leading: Sequence[str], objectives: Iterable[str]
) -> pd.DataFrame:
    """One row per configuration, with its `means` spread over the objectives' columns."""
    import pandas as pd

    columns = list(objective_columns(objectives).values())
    spread = [{**row, **dict(zip(columns, row["means"] or (), strict=False))} for row in rows]
    order = [*leading, "config_id", "is_default", *columns, "trials", "failures", "config"]
    return pd.DataFrame(spread, columns=order).astype(dict.fromkeys(columns, float) | {"is_default": bool})


def as_incumbent(row: Mapping[str, Any], objectives: Iterable[str]) -> Incumbent:
    performance = dict(zip(objectives, row["means"], strict=True))
    return Incumbent(row["config"], performance, row["trials"], row["config_id"], row["failures"])
