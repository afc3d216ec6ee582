"""Record MiniSat's propagations, and fit the surrogate: python -m experiments.quality.recording.minisat

It needs the program `minisat` (2.2.1 was used). With the table of runs present, it only fits.
"""

import re
import signal
import subprocess
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from experiments.quality.scenario import DATA
from experiments.quality.scenarios.minisat import FORMULAS, INSTANCES, SPACE, SURROGATE, inputs_of
from moaac.arrays import Floats
from moaac.space import Config

_TABLE = DATA / "minisat-runs.csv.gz"
_RUNS, _SHUFFLES = 4400, 10  # per kind of formula; per formula
_CPU_SECONDS = 0.25  # ends a run well past the scenario's cutoff
_ORDER, _HOLES = 21, 195
_VARIABLES, _CLAUSES = 130, 650

Clauses = list[list[int]]


def quasigroup(rng: np.random.Generator) -> Clauses:
    """A Latin square with holes, so satisfiable, in the minimal encoding."""
    order = np.arange(_ORDER)
    square = rng.permutation(_ORDER)[np.add.outer(rng.permutation(order), rng.permutation(order)) % _ORDER]
    square.flat[rng.choice(square.size, _HOLES, replace=False)] = -1
    options = [
        (row, column, value)
        for row, column in np.argwhere(square < 0)
        for value in np.setdiff1d(order, [square[row], square[:, column]])
    ]
    groups: dict[tuple, list[int]] = {}
    for variable, (row, column, value) in enumerate(options, 1):
        for key in (("cell", row, column), ("row", row, value), ("column", column, value)):
            groups.setdefault(key, []).append(variable)
    filled = [members for key, members in groups.items() if key[0] == "cell"]
    lines = [members for key, members in groups.items() if key[0] != "cell"]
    return filled + [[-a, -b] for members in lines for a, b in combinations(members, 2)]


def random_3sat(rng: np.random.Generator) -> Clauses:
    """Five clauses per variable, which is far on the unsatisfiable side."""
    variables = [rng.choice(_VARIABLES, 3, replace=False) + 1 for _ in range(_CLAUSES)]
    return (variables * rng.choice([-1, 1], (_CLAUSES, 3))).tolist()


def shuffled(clauses: Clauses, rng: np.random.Generator) -> str:
    """DIMACS text with the variables renamed, since a seed alone leaves most configurations unchanged."""
    names = rng.permutation(max(abs(each) for clause in clauses for each in clause)) + 1
    lines = (" ".join(f"{'-' * (x < 0)}{names[abs(x) - 1]}" for x in clause) + " 0\n" for clause in clauses)
    return f"p cnf {len(names)} {len(clauses)}\n" + "".join(lines)


def propagations(config: Config, formula: str, seed: int) -> float:
    """NaN if the run was ended."""
    options = [
        f"-{'' if value else 'no-'}{name}" if isinstance(value, bool) else f"-{name}={value}"
        for name, value in config.items()
        if name != "slack"
    ]
    output = subprocess.run(
        ["minisat", f"-var-decay={1 - config['slack']}", f"-rnd-seed={seed + 1}", *options],
        input=formula,
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.setitimer(signal.ITIMER_PROF, _CPU_SECONDS),
    ).stdout
    found = re.search(r"propagations\s+: (\d+)", output)
    return float(found[1]) if found else np.nan


def record() -> None:
    rng, rows = np.random.default_rng(404), []
    formulas = [
        [
            [shuffled(clauses, rng) for _ in range(_SHUFFLES)]
            for clauses in (quasigroup(rng), random_3sat(rng))
        ]
        for _ in range(INSTANCES)
    ]
    for run, row in enumerate(SPACE.sample(_RUNS, rng)):
        config = {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in SPACE.decode(row).items()}
        instance, shuffle = run % INSTANCES, rng.integers(_SHUFFLES)
        efforts = [propagations(config, texts[shuffle], run) for texts in formulas[instance]]
        rows.append(config | {"instance": instance} | dict(zip(FORMULAS, efforts, strict=True)))
    pd.DataFrame(rows).to_csv(_TABLE, index=False, float_format="%.8g")


def fit() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)  # the fits are judged on unseen runs
    table = pd.read_csv(_TABLE)
    configs = table[list(SPACE.names)].to_dict("records")
    inputs = np.concatenate(list(map(inputs_of, configs, table.instance.to_numpy()[:, None], strict=True)))
    arrays = {}
    for formula in FORMULAS:
        logs = np.log(table[formula].fillna(table[formula].max()).to_numpy())
        centre = _network(inputs, logs, f"{formula} centre")
        errors = logs - centre.predict(inputs)
        spread = _network(inputs, np.log(np.abs(errors) + 0.1 * errors.std()), f"{formula} spread")
        standard = errors / np.exp(spread.predict(inputs))
        arrays[f"{formula}_luck"] = np.quantile(standard, (np.arange(1000) + 0.5) / 1000)
        for part, network in (("centre", centre), ("spread", spread)):
            for layer in range(2):
                weights = np.vstack([network.coefs_[layer], network.intercepts_[layer]])
                arrays[f"{formula}_{part}{layer}"] = weights
    np.savez_compressed(SURROGATE, **{name: each.astype(np.float32) for name, each in arrays.items()})


def _network(inputs: Floats, values: Floats, name: str) -> MLPRegressor:
    """Of a few strengths of regularisation, the one that predicts a fifth of the runs best."""

    def fitted(alpha: float, rows: slice) -> MLPRegressor:
        network = MLPRegressor(
            hidden_layer_sizes=24,
            activation="tanh",
            solver="lbfgs",
            alpha=alpha,
            max_iter=300,
            random_state=0,
        )
        return network.fit(inputs[rows], values[rows])

    cut = len(values) // 5
    scores = {each: fitted(each, slice(cut, None)).score(inputs[:cut], values[:cut]) for each in (2, 8, 30)}
    print(f"{name}: R² on unseen runs {max(scores.values()):.2f}")
    return fitted(max(scores, key=scores.__getitem__), slice(None))


if __name__ == "__main__":
    if not _TABLE.exists():
        record()
    fit()
