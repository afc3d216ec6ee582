import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, LeaveOneOut, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import moaac
from moaac import Estimator, InputError
from moaac.errors import StoreError
from moaac.estimators.scoring import Scoring
from moaac.target import Call

X, Y = make_classification(90, 6, flip_y=0.15, random_state=0)
WORDS = np.array(["ill", "well"])[Y]
FRAME = pd.DataFrame(X, index=np.arange(90)[::-1]).add_prefix("x").assign(colour=["red", "blue", "grey"] * 30)
ENCODER = make_column_transformer((OneHotEncoder(), ["colour"]), remainder="passthrough")


def search(target, **options):
    return moaac.configure(target, **{"trials": 6, "configurator": "random"} | options)


def on_folds(target, config=None, seed=0):
    objectives = target.default_objectives
    return pd.DataFrame(target.run(Call(config or {}, fold, seed, objectives)) for fold in target.folds)


def test_the_page_runs(capsys):
    page = (Path(__file__).parents[2] / "docs" / "scikit-learn.md").read_text(encoding="utf-8")
    names = {}
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[0], names)
    assert names["result"].statuses == {"ok": 40}
    assert names["model"].score(names["X_test"], names["y_test"]) > 0.9
    assert "recall" in capsys.readouterr().out


def test_importing_moaac_leaves_scikit_learn_alone():
    code = "import sys, moaac; moaac.configure; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("estimator", "data", "labels", "scoring"),
    [
        (SVC(), X, Y, ["recall", "roc_auc", "f1"]),
        (SVC(), sparse.coo_array(X), Y, ["precision"]),
        (SVC(), X.tolist(), list(WORDS), ["balanced_accuracy"]),
        (SVC(kernel="precomputed"), X @ X.T, Y, ["accuracy"]),
        (make_pipeline(StandardScaler(copy=False), SVR()), X, X[:, 0], ["r2", "neg_mean_squared_error"]),
        (make_pipeline(ENCODER, LogisticRegression()), FRAME, pd.Series(WORDS), ["neg_log_loss"]),
    ],
)
def test_values_are_those_of_cross_validate(estimator, data, labels, scoring):
    before = pickle.dumps(X)
    ours = on_folds(Estimator(estimator, data, labels, scoring=scoring, cv=3))
    theirs = cross_validate(estimator, data, labels, scoring=scoring, cv=3)
    for name in scoring:
        assert ours[name].tolist() == theirs[f"test_{name}"].tolist()
    assert pickle.dumps(X) == before


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=1), st.sampled_from([0, 1]))
def test_counted_scorers_equal_those_of_scikit_learn(pairs, positive):
    actual, said = np.transpose(pairs)
    model, names = DecisionTreeClassifier().fit([[0], [1]], [0, 1]), ["precision", "recall", "f1", "jaccard"]
    ours = Scoring(None, model, [0, 1], positive)(["accuracy", *names], model, said[:, None], actual, 0)
    assert ours == {"accuracy": metrics.accuracy_score(actual, said)} | {
        name: getattr(metrics, f"{name}_score")(actual, said, pos_label=positive, zero_division=0)
        for name in names
    }


def test_each_stored_trial_can_be_repeated_with_its_seed():
    pipeline = make_pipeline(StandardScaler(), DecisionTreeClassifier(random_state=1))
    result = search(Estimator(pipeline, X, Y, cv=3), trials=8)
    assert result.objectives == {"error": "min", "recall": "max"}
    for trial in result.trials.itertuples():
        config = result.configs[trial.config_id] | {"decisiontreeclassifier__random_state": trial.seed}
        theirs = cross_validate(
            clone(pipeline).set_params(**config), X, Y, scoring=["accuracy", "recall"], cv=3
        )
        fold = int(trial.instance[-1]) - 1
        assert (trial.error, trial.recall) == (1 - theirs["test_accuracy"][fold], theirs["test_recall"][fold])


def test_the_seed_reaches_every_step_that_the_configuration_leaves_open():
    target = Estimator(make_pipeline(KMeans(2), DecisionTreeClassifier(random_state=1)), X, Y)
    assert [step.random_state for step in target.build({}, 7)] == [7, 7]
    assert [step.random_state for step in target.build({"kmeans__random_state": 3}, 7)] == [3, 7]
    assert [step.random_state for step in target.build({})] == [None, 1]


@pytest.mark.parametrize("positive", ["ill", "well"])
def test_scorers_are_about_the_positive_class(positive):
    scoring = ["roc_auc", "average_precision", "neg_brier_score", "recall", "f1"]
    ours = on_folds(Estimator(LogisticRegression(), X, WORDS, scoring=scoring, pos_label=positive, cv=3))
    theirs = cross_validate(LogisticRegression(), X, (positive == WORDS) * 1, scoring=scoring, cv=3)
    for name in scoring:
        np.testing.assert_allclose(ours[name], theirs[f"test_{name}"], rtol=1e-6)


def test_one_fit_and_one_prediction_serve_all_scorers():
    calls = []

    class Counting(SVC):
        def fit(self, X, y):
            calls.append("fit")
            return super().fit(X, y)

        def predict(self, X):
            calls.append("predict")
            return super().predict(X)

    scoring = {
        "wrong": "error",
        "kappa": metrics.make_scorer(metrics.cohen_kappa_score),
        "size": lambda model, X, y: model.n_support_.sum(),
        "fit_time": "fit_time",
    }
    target = Estimator(Counting(), X, Y, scoring=scoring)
    assert search(target, trials=1).objectives == {
        "wrong": "min",
        "kappa": "max",
        "size": "max",
        "fit_time": "min",
    }
    assert calls == ["fit", "predict"]
    assert search(target, objectives={"f1": "max", "size": "min"}).statuses == {"ok": 6}


def test_default_objectives_suit_the_labels():
    assert Estimator(SVC(), X, WORDS).default_objectives == ("error", "recall_macro")
    assert Estimator(SVC(), X, np.arange(90) % 3).default_objectives == ("error", "recall_macro")
    unlabelled = on_folds(Estimator(KMeans(2), X, cv=3), seed=4)
    assert (
        unlabelled.score.tolist() == cross_validate(KMeans(2, random_state=4), X, cv=3)["test_score"].tolist()
    )
    pipeline = make_pipeline(StandardScaler(), SVR())
    own = on_folds(Estimator(pipeline, X, X[:, 0], cv=3))
    assert own.score.tolist() == cross_validate(pipeline, X, X[:, 0], cv=3)["test_score"].tolist()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kind", "size"),
    [
        (MLPClassifier, 5),
        (MLPRegressor, 5),
        (SVC, 2),
        (SVR, 2),
        (DecisionTreeClassifier, 5),
        (DecisionTreeRegressor, 4),
    ],
)
def test_the_corners_of_the_ready_spaces_can_be_fitted(kind, size):
    target = Estimator(Pipeline([("outer", Pipeline([("inner", kind())]))]), X, Y, scoring="score", cv=2)
    assert len(target.space) == size and all(name.startswith("outer__inner__") for name in target.space.names)
    for row in target.space.rows(np.array([[0.0] * size, [1.0] * size]))[0]:
        config = {name: 2 if "max_iter" in name else each for name, each in target.space.decode(row).items()}
        assert np.isfinite(on_folds(target, config).score).all()


def test_a_ready_space_starts_from_the_estimator():
    assert Estimator(SVC(C=0.5, kernel="poly"), X, Y).space.default == {"C": 0.5, "kernel": "poly"}
    assert Estimator(SVC(C=50), X, Y).space.default["C"] == 1
    assert Estimator(MLPClassifier((30,)), X, Y).space.default["hidden_layer_sizes"] == 30


def test_a_choice_may_be_a_step_and_is_never_fitted_itself():
    steps = [SVC(), KNeighborsClassifier()]
    space = {"model": steps, "model__C": {"real": [0.1, 1], "when": 'model == "SVC()"'}}
    target = Estimator(Pipeline([("model", LogisticRegression())]), X, Y, cv=2)
    result = search(target, space=space, trials=12)
    assert result.statuses == {"ok": 12} and {type(each["model"]) for each in result.configs} == {
        *map(type, steps)
    }
    assert not any(hasattr(step, "classes_") for step in steps) and steps[0].C == 1
    assert target.build({"model": "SVC()", "model__C": 0.5}, space=space)[-1].C == 0.5


@settings(max_examples=15)
@given(st.lists(st.sampled_from("abcdef"), min_size=84, max_size=84), st.booleans())
def test_no_group_is_on_both_sides(groups, classify):
    groups = np.array([*groups, *"abcdef"])
    target = Estimator(SVC() if classify else SVR(), X, Y, cv=2, groups=groups)
    for fold in target.folds:
        assert not set(groups[fold.value.train]) & set(groups[fold.value.test])
    assert sorted(np.concatenate([fold.value.test for fold in target.folds])) == list(range(90))


def test_splits_may_be_given_as_positions_or_masks():
    late = np.arange(90) >= 60
    target = Estimator(SVC(), X, Y, scoring="accuracy", cv=iter([(~late, late), (range(60), range(60, 90))]))
    assert on_folds(target).accuracy.tolist() == [SVC().fit(X[:60], Y[:60]).score(X[60:], Y[60:])] * 2


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ({"estimator": SVC}, {}, "such as SVC"),
        ({"y": Y[1:]}, {}, "one label per sample"),
        ({"y": None}, {}, "needs labels"),
        ({"X": FRAME}, {}, r"\['colour'\] hold text"),
        ({"y": WORDS, "scoring": "recall"}, {}, "pos_label='ill' or pos_label='well'"),
        ({"y": np.arange(90) % 3, "scoring": "f1"}, {}, "f1_macro"),
        ({"pos_label": "ill"}, {}, "not one of two labels"),
        ({"scoring": "recal"}, {}, "Did you mean 'recall'"),
        ({"scoring": metrics.f1_score}, {}, "make_scorer"),
        ({"scoring": [lambda model, X, y: 0]}, {}, "name of its own"),
        ({"cv": 1}, {}, "cannot be split"),
        ({"cv": [([0, 1, 2], [2, 3])]}, {}, "rows that it was fitted on"),
        ({"cv": [([0, 1], [90])]}, {}, "from 0 to 89"),
        ({"cv": [([0, 1], [2])], "groups": [0] * 90}, {}, "groups that it was fitted on"),
        ({"cv": LeaveOneOut(), "X": np.zeros((1002, 1)), "y": np.arange(1002) % 2}, {}, "1,000 splits"),
        ({}, {"space": {"gama": (0.1, 1.0)}}, "Did you mean 'gamma'"),
        ({"estimator": make_pipeline(SVC())}, {"space": {"C": (0.1, 1.0)}}, "svc__C"),
        ({"estimator": KNeighborsClassifier()}, {}, "no space of its own"),
        ({}, {"instances": ["a"]}, "no split of this estimator's data"),
    ],
)
def test_bad_input_is_refused_before_any_trial(given, options, message, monkeypatch):
    monkeypatch.delattr(Estimator, "run")
    with pytest.raises(InputError, match=message):
        search(Estimator(**{"estimator": SVC(), "X": X, "y": Y} | given), **options)


def test_a_search_resumes_only_with_the_same_estimator_and_data(tmp_path):
    def target(X=FRAME, y=Y, imputer=None, beta=2, **options):
        pipeline = make_pipeline(ENCODER, imputer or SimpleImputer(), SVC())
        scoring = {"f": metrics.make_scorer(metrics.fbeta_score, beta=beta)}
        return Estimator(pipeline, X, y, scoring=scoring, **{"cv": KFold(3, shuffle=True)} | options)

    search(target(), trials=2, out=tmp_path)
    assert search(target(FRAME.copy()), trials=3, out=tmp_path).statuses == {"ok": 3}
    changes = {
        "data": [{"X": FRAME.replace("red", "pink")}, {"X": FRAME.rename(columns={"x0": "z"})}, {"y": 1 - Y}],
        "strategy": [{"imputer": SimpleImputer(strategy="median")}],
        "beta": [{"beta": 3}],
        "fold-1": [{"cv": 3}],
    }
    for word, listed in changes.items():
        for change in listed:
            with pytest.raises(StoreError, match=word):
                search(target(**change), out=tmp_path)


def test_workers_give_the_same_trials():
    target = Estimator(make_pipeline(ENCODER, DecisionTreeClassifier()), FRAME, WORDS, pos_label="ill", cv=3)
    result = search(target, workers=2)
    for trial in result.trials.itertuples():
        here = on_folds(target, result.configs[trial.config_id], trial.seed).iloc[int(trial.instance[-1]) - 1]
        assert (trial.error, trial.recall) == (here.error, here.recall)


def test_validation_fits_on_all_the_data_and_scores_on_the_rest(tmp_path):
    target = Estimator(SVC(), X[:60], Y[:60], cv=3)
    search(target, out=tmp_path, deterministic=True)
    unseen = target.held_out(X[60:], Y[60:])
    validation = moaac.validate(tmp_path, unseen, target=target)
    assert validation.default.performance["error"] == 1 - SVC().fit(X[:60], Y[:60]).score(X[60:], Y[60:])
    with pytest.raises(InputError, match="The search tuned"):
        moaac.validate(tmp_path, unseen, target=Estimator(SVC(gamma=2), X[:60], Y[:60], cv=3))
    with pytest.raises(InputError, match="own data"):
        target.held_out(X[:60], Y[:60])
    with pytest.raises(InputError, match="none of the classes"):
        target.held_out(X[60:], WORDS[60:])


def test_a_campaign_compares_estimators(tmp_path):
    def run(y, folds=None):
        targets = [Estimator(each, X, y, cv=4) for each in (SVC(), DecisionTreeClassifier())]
        options = {"folds": folds, "searches": 1, "trials": 4, "configurators": "random"}
        return moaac.run_campaign(targets, out=tmp_path, **options)

    assert {"SVC", "DecisionTreeClassifier"} <= set(re.findall(r"\w+", repr(run(Y))))
    with pytest.raises(StoreError, match="data"):
        run(1 - Y)
    with pytest.raises(moaac.InputError, match="would not be unseen"):
        run(Y, folds=2)
    assert moaac.load(tmp_path).test.empty


def test_an_interrupted_network_is_not_scored(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        on_folds(Estimator(MLPClassifier(), X, Y))
