"""Tune MiniSat (apt-get install minisat) for time and memory on random 3-SAT formulas."""

import argparse
import random
from pathlib import Path

import moaac

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--variables", type=int, default=200)
parser.add_argument("--trials", type=int, default=500)
parser.add_argument("--workers", type=int, default=1)
parser.add_argument("--out", type=Path, default="runs/minisat")
options = parser.parse_args()


def write_formula(number):
    """With 4.26 clauses per variable, about half of all formulas are satisfiable, and they are hardest."""
    rng, variables = random.Random(number), options.variables
    clauses = [rng.sample(range(1, variables + 1), 3) for _ in range(round(4.26 * variables))]
    lines = [" ".join(str(rng.choice([-1, 1]) * each) for each in clause) + " 0" for clause in clauses]
    file = options.out / "formulas" / f"{variables}-{number}.cnf"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join([f"p cnf {variables} {len(clauses)}", *lines, ""]))
    return str(file)


minisat = moaac.Command(
    ["minisat", "-verb=0", "-rnd-seed={seed}", "{params}", "{instance}"],
    style="-{name}={value}",
    flags=("-{name}", "-no-{name}"),
    success=[10, 20],  # satisfiable, unsatisfiable
    measure=["cpu_time", "memory"],
)
result = moaac.configure(
    minisat,
    space=Path(__file__).with_name("minisat.pcs"),
    objectives={"cpu_time": "min", "memory": "min"},
    instances=[write_formula(number) for number in range(20)],
    trials=options.trials,
    timeout=5,
    workers=options.workers,
    out=options.out,
)
print(result)
