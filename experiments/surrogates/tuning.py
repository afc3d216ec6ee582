"""Configures S-NSGA-II's surrogate for evaluations against CPU time, and tests the result on other problems.

    python experiments/surrogates/tuning.py [--out runs/surrogates]

With --out, the search is stored there, and resumes.
"""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

import moaac
from moaac.target import Call, Instance
from moaac.targets import s_nsga2

OBJECTIVES = ("evaluations_to_target", "cpu_time")
TARGET = s_nsga2.TARGET.with_options({"evaluations": 10_000, "target_gap": 0.05})
TRAINING = ["ZDT1-n12", "ZDT3-n16", "DTLZ2-n20", "MMF14-n4"]
UNSEEN = ["ZDT2-n12", "DTLZ4-n16", "DTLZ7-n10", "Omni-test-n8"]
TRIALS, SEEDS = 300, range(1, 6)
RIVALS = {
    "No surrogate": {},
    "The talk's ASM": {"surrogate": "asm", "prechildren": 10},
    "The talk's RASM": {"surrogate": "rasm", "prechildren": 10, "rasm_iterations": 1000},
}


def report(label, config, instances):
    """Geometric means, since the problems differ in difficulty."""
    config = TARGET.space.complete(config)
    trials = [
        TARGET.run(Call(config, instance, seed, OBJECTIVES)) for instance in instances for seed in SEEDS
    ]
    values = np.array([[trial[name] for name in OBJECTIVES] for trial in trials])
    evaluations, seconds = np.exp(np.log(values).mean(axis=0))
    misses = np.count_nonzero(values[:, 0] > TARGET.evaluations)
    print(f"| {label} | {evaluations:,.0f} | {seconds * 1e3:,.1f} | {misses} of {len(trials)} |", flush=True)


def describe(config):
    changed = {name: value for name, value in config.items() if name not in operators()}
    return ", ".join(
        f"{name} {value:.3g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in changed.items()
    )


def operators():
    return {each.name: each.default for each in s_nsga2.PARAMETERS}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", help="a folder for the search")
    with threadpool_limits(1):
        result = moaac.configure(
            TARGET,
            objectives=OBJECTIVES,
            instances=TRAINING,
            trials=TRIALS,
            fixed=operators(),
            out=parser.parse_args().out,
        )
        unseen = TARGET.prepare([Instance(name) for name in UNSEEN], OBJECTIVES)
        TARGET.warm_up(unseen, OBJECTIVES)
        picks = {"Tuned: fewest evaluations": OBJECTIVES[0], "Tuned: trade-off": "tradeoff"}
        tuned = {label: result.pick(rule).config for label, rule in picks.items()}
        print("| Configuration | Evaluations | CPU ms | Misses |\n|---|---|---|---|")
        for label, config in (RIVALS | tuned).items():
            report(label, config, unseen)
        for label, config in tuned.items():
            print(f"\n{label}: {describe(config)}")
