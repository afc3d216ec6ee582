"""All seven optimisers beside runs of their originals, as a Markdown table.

    python experiments/optimiser_agreement.py

Figures are medians. A star marks a difference that a Mann-Whitney test finds at the 1% level and that is
not negligible. With the two runs of the original SMS-EMOA, that test can find none.
"""

from pathlib import Path

import pandas as pd
from scipy.stats import mannwhitneyu

from moaac.targets import score, solve

SEEDS = 30
# Our name and configuration; the original's name, and its labels in order of preference.
PAIRS = [
    ("nsga2", {}, "NSGA-II", ["copy_x", "default"]),
    ("sms-emoa", {}, "SMS-EMOA", ["copy_x", "default"]),
    ("moead", {}, "MOEA/D", ["default"]),
    ("omni", {}, "Omni-Optimizer", ["default"]),
    ("omni", {"space_niching": "var"}, "Omni-Optimizer", ["niching_var"]),
    ("omni", {"space_niching": "both"}, "Omni-Optimizer", ["niching_both"]),
    ("higa-mo", {}, "HIGA-MO", ["jacobian_fixed"]),
    ("mole", {}, "MOLE", ["default"]),
    ("mogsa", {}, "MOGSA", ["copy_x", "default"]),
]


def compare(ours, theirs, negligible, digits):
    theirs = theirs.dropna()
    apart = abs(ours.median() - theirs.median()) > negligible * theirs.median()
    star = r" \*" if apart and mannwhitneyu(ours, theirs).pvalue < 0.01 else ""
    return f"{ours.median():.{digits}f}{star} | {theirs.median():.{digits}f}"


def main():
    runs = pd.read_csv(Path(__file__).parents[1] / "tests" / "data" / "solver_runs.csv")
    print("| Optimiser | Instance | Original's runs | hv | Original's | sp | Original's |")
    print("|---" * 7 + "|")
    for name, config, solver, labels in PAIRS:
        for instance, known in runs[runs.solver == solver].groupby("instance"):
            label = next(each for each in labels if each in set(known.configuration))
            theirs, problem = known[known.configuration == label], instance.replace("ZDT4", "ZDT4-smoof")
            ours = pd.DataFrame([score(solve(name, problem, config, seed=seed)) for seed in range(SEEDS)])
            hv = compare(ours.hv, theirs.hv_normalised, 1e-4, 5)
            sp = compare(ours.sp, theirs.sp_decision, 0.005, 3)
            shown = ", ".join([name, *config.values()])
            print(f"| {shown} | {problem} | {len(theirs)} {label} | {hv} | {sp} |", flush=True)


if __name__ == "__main__":
    main()
