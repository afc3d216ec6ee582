"""The spaces of Morales-Hernández, Van Nieuwenhuyse and Nápoles (2022), under scikit-learn's names."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from moaac.errors import InputError
from moaac.space import Space
from moaac.space.parameters import Categorical, Integer, Ordinal, Parameter, Real

_MLP: tuple[Parameter, ...] = (
    Integer("max_iter", 1, 1000, 200),
    Integer("hidden_layer_sizes", 5, 1000, 100),
    Ordinal("learning_rate_init", (1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1), 1e-3),
    Real("beta_1", 1e-7, 0.9999999, 0.9),  # Adam refuses 1
    Real("beta_2", 1e-7, 0.9999999, 0.999),
)
_SVM: tuple[Parameter, ...] = (
    Real("C", 0.1, 2.0, 1.0),
    Categorical("kernel", ("linear", "poly", "rbf", "sigmoid"), "rbf"),
)
_TREE: tuple[Parameter, ...] = (
    Ordinal("max_depth", (*range(1, 21), None), None),
    Real("min_samples_split", 1e-9, 0.99, 1e-9),  # a share of the rows, and never fewer than 2
    Integer("min_samples_leaf", 1, 10, 1),
    Categorical("max_features", ("sqrt", "log2")),  # the talk's third choice, "auto", meant "sqrt"
)
READY = {
    MLPClassifier: _MLP,
    MLPRegressor: _MLP,
    SVC: _SVM,
    SVR: _SVM,
    DecisionTreeClassifier: (*_TREE, Categorical("criterion", ("gini", "entropy"))),
    DecisionTreeRegressor: _TREE,
}


def last_step(estimator: Any) -> tuple[str, Any]:
    """The estimator at the end of any pipelines, and the prefix of its parameters' names."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def ready_space(estimator: Any) -> Space | None:
    """The last step's space, if it has one. Its own settings are the defaults, where they lie inside."""
    prefix, step = last_step(estimator)
    ready = next((parameters for kind, parameters in READY.items() if isinstance(step, kind)), ())
    settings, parameters = step.get_params() if ready else {}, []
    for parameter in ready:
        if parameter.name in settings:  # a subclass may have dropped it
            own = settings[parameter.name]
            if isinstance(own, tuple | list) and len(own) == 1:  # one hidden layer
                (own,) = own
            with suppress(InputError):
                parameter = replace(parameter, default=parameter.check(own))
            parameters.append(replace(parameter, name=prefix + parameter.name))
    return Space(parameters) if parameters else None


def settable(estimator: Any, space: Space) -> Iterator[str]:
    """The estimator's parameters, and those of the steps that the space may put into it."""
    yield from estimator.get_params()
    for parameter in space.parameters:
        for choice in filter(is_estimator, getattr(parameter, "choices", ())):
            yield from (f"{parameter.name}__{name}" for name in choice.get_params())


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)
