"""A scikit-learn estimator as a target."""

import inspect
import re
import time
import warnings
from annotationlib import Format
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from moaac.errors import InputError, unknown
from moaac.estimators.folds import Data, Fold, make_folds
from moaac.estimators.scoring import Scoring
from moaac.estimators.spaces import READY, is_estimator, last_step, ready_space, settable
from moaac.files.naming import fingerprint
from moaac.space import Space
from moaac.space.sources import as_space
from moaac.target import Call, Instance, Target

_NO_PART_OF_IDENTITY = ("n_jobs", "verbose", "random_state")


class Estimator(Target):
    """An estimator or pipeline with its data. A trial fits it on one fold, once for all scorers.

    Args:
        estimator: it is copied, and never fitted itself.
        X, y: as its `fit` takes them.
        scoring: scorers' names, functions `(model, X, y)`, or a dict of either by the objective's name.
            All are maximised but "error" and "fit_time". By default, a classifier's error and recall,
            and any other estimator's own "score".
        cv: a number of folds, a splitter, or pairs of training and test rows.
        groups: each row's group. No group is on both sides of a split.
        pos_label: which of two classes recall, precision and their like are about.
    """

    default_instances: Any
    instances_share_data = True

    def __init__(
        self,
        estimator: Any,
        X: Any,
        y: Any = None,
        *,
        scoring: Any = None,
        cv: Any = 5,
        groups: Any = None,
        pos_label: Any = None,
    ) -> None:
        if not is_estimator(estimator) or not hasattr(estimator, "fit"):
            raise InputError(f"Give an estimator or a pipeline, such as SVC(), not {estimator!r:.100}.")
        self._estimator, self._data = clone(estimator), Data(X, y)
        _check_columns(estimator, X)
        self._scoring = Scoring(scoring, estimator, self._data.y, pos_label)
        self.name = type(last_step(estimator)[1]).__name__
        self.space = ready_space(estimator)
        self.objectives, self.default_objectives = self._scoring.directions, tuple(self._scoring.chosen)
        self.folds = self.default_instances = make_folds(estimator, self._data, cv, groups)
        self._identity = {
            "name": self.name,
            "estimator": _described(self._estimator),
            "data": self._data.fingerprint,
            "scoring": {
                name: _described(each) for name, each in self._scoring.chosen.items() if each != name
            },
            "pos_label": _described(pos_label),
        }

    def build(self, config: Any, seed: int | None = None, space: Any = None) -> Any:
        """A new estimator, ready to fit, from an incumbent or a configuration.

        `seed` goes to every `random_state` that the configuration does not set. `space` turns names back
        into objects, such as steps, which a campaign or a folder keeps only by name.
        """
        config = getattr(config, "config", config)
        if space is not None:
            config = as_space(space).restore(config)
        # A choice may be an estimator itself, which no two trials must share.
        model = clone(self._estimator).set_params(**clone(dict(config), safe=False))
        if seed is not None:
            names = [name for name in model.get_params() if name.rpartition("__")[2] == "random_state"]
            model.set_params(**{name: seed for name in names if name not in config})
        return model

    def held_out(self, X: Any, y: Any = None) -> tuple[Instance, ...]:
        """The instances for `moaac.validate`: one, which fits on all the data and scores on these rows."""
        unseen = Data(X, y)
        self._scoring.check_unseen(unseen.y)
        if unseen.fingerprint == self._data.fingerprint:
            raise InputError("These are the search's own data. Held-out rows are those that it never saw.")
        fold = Fold(self._data, np.arange(self._data.size), np.arange(unseen.size), unseen)
        return (fold.as_instance("held-out"),)

    def for_space(self, space: Space) -> Target:
        known = dict.fromkeys(settable(self._estimator, space))
        for name in space.names:
            if name not in known:
                nested = [each for each in known if each.endswith(f"__{name}")]
                if nested:
                    raise InputError(f"Name the step of the parameter {name!r}: {' or '.join(nested)}.")
                raise unknown(f"parameter of {type(self._estimator).__name__}:", name, known)
        return self

    def identity(self) -> dict[str, Any]:
        return self._identity

    def prepare(self, instances: Sequence[Instance], objectives: Sequence[str]) -> tuple[Instance, ...]:
        for each in instances:
            if not isinstance(each.value, Fold) or each.value.data.fingerprint != self._data.fingerprint:
                raise InputError(
                    f"The instance {each.name!r} is no split of this estimator's data. "
                    "Give its `.folds`, or its `.held_out(X, y)`."
                )
        self._scoring.check(objectives)
        # The details that a resume brings along are the stored ones, and would hide other splits.
        return tuple(each.value.as_instance(each.name) for each in instances)

    def run(self, call: Call) -> Any:
        model, fold = self.build(call.config, call.seed), call.instance.value
        X, y = fold.training(model)
        started = time.perf_counter()
        _fit(model, X, y)
        fit_time = time.perf_counter() - started
        X, y = fold.testing(model)
        return self._scoring(call.objectives, model, X, y, fit_time)


def _fit(model: Any, X: Any, y: Any) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is one of the things tried
        # An MLP answers Ctrl-C with this warning, and returns half trained.
        warnings.filterwarnings("error", "Training interrupted by user")
        try:
            model.fit(X, *(() if y is None else (y,)))
        except UserWarning as warning:
            if isinstance(warning.__context__, KeyboardInterrupt):
                raise warning.__context__ from None
            raise


def _check_columns(estimator: Any, X: Any) -> None:
    if type(estimator) in READY and hasattr(X, "select_dtypes"):
        text = X.select_dtypes(exclude=["number", "bool"])
        names = [name for name, column in text.items() if any(isinstance(each, str) for each in column)]
        if names:
            raise InputError(
                f"{type(estimator).__name__} takes only numbers, and the columns {names!r:.200} hold text. "
                "Encode them in a pipeline: make_pipeline(make_column_transformer((OneHotEncoder("
                'handle_unknown="ignore"), columns), remainder="passthrough"), estimator).'
            )


def _described(value: Any) -> Any:
    """As JSON. An estimator's defaults are left out, since each release of scikit-learn adds some."""
    if is_estimator(value):
        signature = inspect.signature(type(value), annotation_format=Format.FORWARDREF)
        defaults = {name: each.default for name, each in signature.parameters.items()}
        return {"class": type(value).__qualname__} | {
            name: described
            for name, each in value.get_params(deep=False).items()
            if name not in _NO_PART_OF_IDENTITY
            and (described := _described(each)) != _described(defaults.get(name))
        }
    if isinstance(value, partial):
        return _described((value.func, value.args, value.keywords))
    if isinstance(value, Mapping | tuple | list):
        items = value.items() if isinstance(value, Mapping) else enumerate(value)
        return {str(key): _described(each) for key, each in items}
    if value is None or isinstance(value, str | int | float | slice):
        return str(value)
    if type(value).__module__ == "sklearn.metrics._scorer":  # its attributes are all private
        return re.sub(r" at 0x\w+", "", repr(value))
    return getattr(value, "__qualname__", None) or fingerprint(value)
