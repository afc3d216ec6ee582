"""Takes tuned defaults from a campaign's last fit, and measures them beside each optimiser's default.

    python -m experiments.tuned_defaults runs/study --out runs/tuned

gains.csv has the mean gains on fresh seeds, within the campaign's instances and outside them.
tuned.json is written only if, within them, each `tuned:sp` gains in sp and no `tuned:hv` loses in hv.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import moaac
from moaac.origin import registered_target

RULES = {"tuned": "tradeoff", "tuned:hv": "hv", "tuned:sp": "sp"}
OBJECTIVES = ("hv", "sp")
_SCALABLE = ("ZDT1", "ZDT2", "ZDT3", "ZDT6", "DTLZ1", "DTLZ2", "DTLZ7")
_FIRST_SEED = 2**31  # above all that a campaign draws


def outside_sets() -> dict[str, list[str]]:
    sized = {f"{size} variables": [f"{name}-n{size}" for name in _SCALABLE] for size in (10, 30)}
    return {"peak-a-boo": [each.name for each in moaac.instances.get_set("peak-a-boo")]} | sized


def scores(optimiser, config, problems, seeds: int) -> np.ndarray:
    """(seeds, objectives): the means over the problems. No two problems share a seed."""
    runs = (
        optimiser.solve(problem, config, _FIRST_SEED + seed * len(problems) + at)
        for seed in range(seeds)
        for at, problem in enumerate(problems)
    )
    values = [list(optimiser.score(run, OBJECTIVES).values()) for run in runs]
    return np.reshape(values, (seeds, len(problems), -1)).mean(axis=1)


def gains(campaign, tuned, sets: dict[str, list[str]], seeds: int) -> pd.DataFrame:
    """With 95% t-intervals over the seeds, so they speak of these very problems."""
    rows = []
    for target, configs in tuned.items():
        optimiser = registered_target(campaign.scenario(target)["target"])
        for name, members in sets.items():
            problems = [moaac.instances.get(each) for each in members]
            default = scores(optimiser, None, problems, seeds)
            for kind, config in configs.items():
                differences = scores(optimiser, config, problems, seeds) - default
                for objective, base, each in zip(OBJECTIVES, default.T, differences.T, strict=True):
                    gain, margin = each.mean(), stats.t.ppf(0.975, seeds - 1) * stats.sem(each)
                    rows.append(
                        (target, name, kind, objective, base.mean(), gain, gain - margin, gain + margin)
                    )
    return pd.DataFrame(
        rows, columns=["target", "set", "config", "objective", "default", "gain", "low", "high"]
    )


def shortfalls(table: pd.DataFrame) -> pd.DataFrame:
    within = table[(table["set"] == "campaign") & (table["config"] == "tuned:" + table["objective"])]
    return within[np.where(within["objective"] == "sp", within["low"] <= 0, within["high"] < 0)]


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("campaign", help="the folder of a finished campaign of built-in optimisers")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write to")
    parser.add_argument("--seeds", type=int, default=25, choices=range(2, 1001), metavar="N")
    given = parser.parse_args(arguments)
    campaign = moaac.load(given.campaign)
    tuned = {
        target: {kind: campaign.pick(rule, target=target).config for kind, rule in RULES.items()}
        for target in campaign.targets
    }
    table = gains(
        campaign, tuned, {"campaign": list(campaign.folds["instance"])} | outside_sets(), given.seeds
    )
    given.out.mkdir(parents=True, exist_ok=True)
    table.to_csv(given.out / "gains.csv", index=False, float_format="%.6g")
    if len(missed := shortfalls(table)):
        print(f"These do not hold up on fresh seeds:\n{missed.to_string(index=False)}", file=sys.stderr)
        return 1
    (given.out / "tuned.json").write_text(json.dumps(tuned, indent=2) + "\n", encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
