"""What acm-es's surrogates save on BBOB functions, and what they cost, as Markdown tables.

    python experiments/acm_es.py

Each run goes down to 1e-8 above the optimum. Runs are kept in acm_es.csv, and only missing ones are
made: remove that file to measure anew.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from moaac.targets import score, solve

RESULTS = Path(__file__).with_suffix(".csv")
INSTANCES = (1, 2, 3)  # each is also its run's seed
VARIANTS = {
    "none": {"surrogate": "none"},
    "lifelength": {},
    "adapt": {"adapt": True},
    "preselection": {"surrogate": "preselection", "penalty_power": 2, "iterations": 1667},  # the talk's
}
# The variables, functions and variants. The dearer variants run at the smaller size only.
DESIGN = [
    (10, (1, 8, 10, 11, 12, 13, 14), ("none", "lifelength")),
    (5, (8, 10, 11), tuple(VARIANTS)),
    (5, (15,), ("none", "lifelength")),
]
KEY = ["variables", "function", "variant", "instance"]


def measure(variables, function, variant, instance):
    run = solve("acm-es", f"BBOB-f{function}-i{instance}-n{variables}", VARIANTS[variant], seed=instance)
    hit = score(run)["log_precision"] <= -8
    return {"hit": hit, "evaluations": run.evaluations, "cpu_seconds": round(run.cpu_seconds, 3)}


def all_runs():
    rows = pd.read_csv(RESULTS).to_dict("records") if RESULTS.exists() else []
    done = {tuple(row[name] for name in KEY) for row in rows}
    for variables, functions, variants in DESIGN:
        for key in pd.MultiIndex.from_product([[variables], functions, variants, INSTANCES]):
            if key not in done:
                rows.append(dict(zip(KEY, key, strict=True)) | measure(*key))
                pd.DataFrame(rows).to_csv(RESULTS, index=False)
    return pd.DataFrame(rows)


def main():
    runs = all_runs()
    print("| Variables | Function | Variant | Hits | Evaluations per hit | Speed-up |\n" + "|---" * 6 + "|")
    totals = runs.groupby(KEY[:3], sort=False)[["hit", "evaluations"]].sum()
    expected = totals["evaluations"] / totals["hit"].replace(0, np.nan)
    for (variables, function, variant), needed in expected.items():
        hits, ratio = (
            totals["hit"][variables, function, variant],
            expected[variables, function, "none"] / needed,
        )
        print(f"| {variables} | f{function} | {variant} | {hits} | {needed:,.0f} | {ratio:.1f} |")
    print("\n| Variables | Variant | CPU ms per evaluation |\n|---|---|---|")
    costs = 1000 * runs["cpu_seconds"] / runs["evaluations"]
    for (variables, variant), cost in costs.groupby([runs["variables"], runs["variant"]]).median().items():
        print(f"| {variables} | {variant} | {cost:.2f} |")


if __name__ == "__main__":
    main()
