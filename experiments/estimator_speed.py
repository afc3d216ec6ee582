"""CPU time per fold of a scikit-learn target, beside `cross_validate` with the same scorers.

python experiments/estimator_speed.py
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import moaac
from moaac.target import Call

SCORING, FOLDS = ("accuracy", "recall"), 5


def trials(target: moaac.Estimator) -> Any:
    return [target.run(Call({}, fold, 0, SCORING))["recall"] for fold in target.folds]


def peer(estimator: Any, X: Any, y: Any) -> Any:
    return cross_validate(estimator, X, y, scoring=SCORING, cv=FOLDS)["test_recall"]


def milliseconds(run: Callable[[], Any]) -> float:
    started = time.process_time()
    run()
    return (time.process_time() - started) * 1000 / FOLDS


def main() -> None:
    tree = DecisionTreeClassifier(max_depth=5, max_features="sqrt", random_state=0)
    svm = make_pipeline(StandardScaler(), SVC())
    cases = {
        "tree, 569 rows": (tree, *load_breast_cancer(return_X_y=True)),
        "scaler and SVM, 569 rows in a DataFrame": (svm, *load_breast_cancer(return_X_y=True, as_frame=True)),
        "tree, 20,000 rows": (tree, *make_classification(20_000, random_state=0)),
    }
    print("| Milliseconds per fold | A trial | `cross_validate` |\n|---|---|---|")
    for name, case in cases.items():
        runs = partial(trials, moaac.Estimator(*case, scoring=SCORING, cv=FOLDS)), partial(peer, *case)
        np.testing.assert_array_equal(*(run() for run in runs))
        ours, theirs = np.median([[milliseconds(run) for run in runs] for _ in range(7)], axis=0)
        print(f"| {name} | {ours:.1f} | {theirs:.1f} |")


if __name__ == "__main__":
    main()
