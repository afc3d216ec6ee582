"""The talk's second experiment: error against recall, on data sets that scikit-learn ships.

    python -m experiments.noisy.models [--learners tree svm mlp] [--folds 10] [--trials 1540] [--seeds 1]

A fifth of the rows is held out. The folds of the rest are the replicates. Validation hypervolume is that of
the front's means over the folds; for test hypervolume, its configurations are fitted to all folds and scored
on the rows held out. The reference point is error 1 and recall 0.
"""

import argparse
import warnings
from itertools import product
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import moaac
from experiments.noisy.tables import fill
from moaac.indicators import hypervolume

METHODS = ("gp-mei", "motpe", "gp-motpe")
LEARNERS = {
    "tree": DecisionTreeClassifier(),
    "svm": make_pipeline(StandardScaler(), SVC(max_iter=500)),
    "mlp": make_pipeline(StandardScaler(), MLPClassifier()),
}
# Each data set with its positive class.
DATA = {
    "breast-cancer": (datasets.load_breast_cancer, lambda y: y == 0),
    "diabetes": (datasets.load_diabetes, lambda y: y > np.median(y)),
    "iris": (datasets.load_iris, lambda y: y == 1),
}
KEYS = ("seed", "learner", "folds", "trials", "data", "method")


def run(seed: int, learner: str, folds: int, trials: int, data: str, method: str) -> dict[str, Any]:
    load, positive = DATA[data]
    X, y = load(return_X_y=True)
    y = positive(y).astype(int)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=seed)
    target = moaac.Estimator(LEARNERS[learner], X, y, scoring=["error", "recall"], cv=folds)
    name = f"{method}:replicates={folds}"
    front = moaac.configure(target, trials=trials, seed=seed, configurator=name, progress=False).incumbents
    validated = [(each.performance["error"], -each.performance["recall"]) for each in front]
    guesses = [target.build(each, seed=seed).fit(X, y).predict(X_test) for each in front]
    tested = [((each != y_test).mean(), -each[y_test == 1].mean()) for each in guesses]
    return {"validation": hypervolume(validated, [1, 0]), "test": hypervolume(tested, [1, 0])}


def main() -> None:
    parser = argparse.ArgumentParser(description="Error against recall, in validation and in test.")
    parser.add_argument("--learners", nargs="+", default=list(LEARNERS), choices=LEARNERS)
    parser.add_argument("--data", nargs="+", default=list(DATA), choices=DATA)
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--trials", type=int, default=1540)
    parser.add_argument("--seeds", type=int, default=1)
    given = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # the number of iterations is being tuned
    jobs = product(range(given.seeds), given.learners, [given.folds], [given.trials], given.data, METHODS)
    rows = fill("models.csv", KEYS, jobs, run)
    rows["change"] = (rows.validation - rows.test).abs()
    for phase in ("validation", "test"):
        highest = rows[phase] == rows.groupby(list(KEYS[:-1]))[phase].transform("max")
        rows[f"highest in {phase}"] = highest
        rows[f"alone in {phase}"] = highest & (
            highest.groupby([rows[key] for key in KEYS[:-1]]).transform("sum") == 1
        )
    by_method = rows.groupby("method", sort=False)
    print(f"{len(rows) // len(METHODS)} cases")
    print(by_method[["validation", "test", "change"]].mean().round(4).to_string())
    print(by_method[rows.select_dtypes(bool).columns].sum().to_string())


if __name__ == "__main__":
    main()
