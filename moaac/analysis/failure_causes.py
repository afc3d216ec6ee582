"""The trials that failed or timed out, by cause."""

import pandas as pd

from moaac.analysis.evidence import Evidence

_COLUMNS = ["target", "phase", "status", "trials", "share", "instances", "example_instance", "message"]


def failure_causes(evidence: Evidence) -> pd.DataFrame:
    """Messages have one cause if their first lines differ only in numbers."""
    trials = evidence.trials
    failed = trials[trials["status"] != "ok"]
    if failed.empty:
        return pd.DataFrame(columns=_COLUMNS)
    causes = (
        failed["message"].str.extract(r"(.*)", expand=False).str.replace(r"-?\d[\d.e+-]*", "", regex=True)
    )
    table = (
        failed.assign(cause=causes)
        .groupby(["target", "phase", "status", "cause"], observed=True, as_index=False)
        .agg(
            trials=("status", "size"),
            instances=("instance", "nunique"),
            example_instance=("instance", "first"),
            message=("message", "first"),
        )
    )
    table = table.join(
        trials.groupby(["target", "phase"], observed=True).size().rename("run"), ["target", "phase"]
    )
    table["share"] = table["trials"] / table["run"]
    return table.sort_values("trials", ascending=False, kind="stable", ignore_index=True)[_COLUMNS]
