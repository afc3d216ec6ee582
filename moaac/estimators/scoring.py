"""Scorers as objectives."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import is_classifier
from sklearn.utils.multiclass import type_of_target

from moaac.errors import InputError, match_name
from moaac.target import Direction

ERROR, FIT_TIME, OWN_SCORE = "error", "fit_time", "score"
_MINIMISED = (ERROR, FIT_TIME)
# These scorers are about one class of two. Each is hits / (hits + a × false alarms + b × misses).
_OF_LABELS = {"precision": (1, 0), "recall": (0, 1), "f1": (0.5, 0.5), "jaccard": (1, 1)}
# So are these, each with its metric and the options of `make_scorer`.
_OF_CONFIDENCE: dict[str, tuple[Any, dict[str, Any]]] = {
    "average_precision": (
        metrics.average_precision_score,
        {"response_method": ("decision_function", "predict_proba")},
    ),
    "neg_brier_score": (
        metrics.brier_score_loss,
        {"response_method": "predict_proba", "greater_is_better": False},
    ),
}
_OF_ONE_CLASS = (*_OF_LABELS, *_OF_CONFIDENCE)


class Scoring:
    """Every objective that a fitted model can be given: the `chosen` ones, and all that have a name."""

    def __init__(self, given: Any, estimator: Any, y: Any, pos_label: Any) -> None:
        self._y, self._pos_label, self._classifies = y, pos_label, is_classifier(estimator)
        if pos_label is not None and not (self._classifies and pos_label in self._labels):
            raise InputError(f"pos_label {pos_label!r} is not one of two labels in a classifier's y.")
        if given is None and self._classifies:
            has_positive = pos_label is not None or 1 in self._labels
            given = [ERROR, "recall" if has_positive else "recall_macro"]
        names = [*_MINIMISED, OWN_SCORE, *metrics.get_scorer_names()]
        self.chosen = {
            name: _checked(each, estimator, names)
            for name, each in _by_name(OWN_SCORE if given is None else given, names).items()
        }
        self._sources = {name: name for name in names} | self.chosen

    @property
    def directions(self) -> dict[str, Direction]:
        return {name: "min" if each in _MINIMISED else "max" for name, each in self._sources.items()}

    def check(self, objectives: Sequence[str]) -> None:
        """Refuse the objectives that these labels cannot have."""
        for source in (self._sources[name] for name in objectives):
            if not isinstance(source, str) or source in (FIT_TIME, OWN_SCORE):
                continue
            if self._y is None:
                raise InputError(f"The scorer {source!r} needs labels. Give them as `y`.")
            if source in _OF_LABELS and not self._labels:
                raise InputError(f"The scorer {source!r} needs exactly two classes. Try '{source}_macro'.")
            if source in _OF_ONE_CLASS and self._labels and self._pos_label is None and 1 not in self._labels:
                raise InputError(
                    f"The scorer {source!r} is about one class. Say which: "
                    + " or ".join(f"pos_label={each!r}" for each in self._labels)
                    + "."
                )

    def check_unseen(self, y: Any) -> None:
        if (y is None) != (self._y is None):
            raise InputError("Held-out data need labels if the search's data have them, and only then.")
        if self._classifies and self._classes and set(self._classes).isdisjoint(np.ravel(y).tolist()):
            raise InputError(f"The held-out labels have none of the classes {self._classes!r:.200}.")

    def __call__(self, objectives: Sequence[str], model: Any, X: Any, y: Any, fit_time: float) -> Any:
        values, together = {}, {}
        for name in objectives:
            source = self._sources[name]
            if source == FIT_TIME:
                values[name] = fit_time
            elif self._pos_label is not None and isinstance(source, str) and source in _OF_CONFIDENCE:
                # Scorers that run together share their confidences, whichever class each is about.
                values[name] = self._scorer(source, model)(model, X, y)
            else:
                together[name] = self._scorer(source, model)
        if together:
            values |= metrics.check_scoring(model, together)(model, X, *(() if y is None else (y,)))
        return {name: 1 - each if self._sources[name] == ERROR else each for name, each in values.items()}

    def _scorer(self, source: Any, model: Any) -> Any:
        if not isinstance(source, str):
            return source
        if source == OWN_SCORE:
            return type(model).score
        if source in _OF_CONFIDENCE and self._pos_label is not None:
            metric, options = _OF_CONFIDENCE[source]
            return metrics.make_scorer(metric, pos_label=self._pos_label, **options)
        # scikit-learn's own versions of these spend longer on checks than a small model on its fit.
        if source in _OF_LABELS and self._classifies:
            positive = 1 if self._pos_label is None else self._pos_label
            return metrics.make_scorer(_share_of_hits, positive=positive, weights=_OF_LABELS[source])
        if source in (ERROR, "accuracy") and self._classifies and self._classes:
            return metrics.make_scorer(_accuracy)
        return "accuracy" if source == ERROR else source

    @cached_property
    def _classes(self) -> list[Any]:
        """The labels, if each row has one of a few."""
        try:
            kind = None if self._y is None else type_of_target(self._y)
        except (TypeError, ValueError) as error:
            raise InputError(f"y does not hold labels that can be scored: {error}") from None
        return np.unique(np.asarray(self._y)).tolist() if kind in ("binary", "multiclass") else []

    @property
    def _labels(self) -> list[Any]:
        """The classes, if there are two."""
        return self._classes if len(self._classes) == 2 else []


def _accuracy(y: Any, predicted: Any) -> float:
    return float(np.mean(np.ravel(y) == np.ravel(predicted)))


def _share_of_hits(y: Any, predicted: Any, positive: Any, weights: tuple[float, float]) -> float:
    actual, said = np.ravel(y) == positive, np.ravel(predicted) == positive
    hits = int(np.sum(actual & said))
    return hits and float(hits / (hits + np.dot(weights, [said.sum() - hits, actual.sum() - hits])))


def _by_name(given: Any, names: list[str]) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    listed = [given] if isinstance(given, str) or not isinstance(given, Iterable) else given
    scorers: dict[str, Any] = {}
    for each in sorted(listed, key=str) if isinstance(listed, set) else listed:
        name = match_name("scorer", each, names) if isinstance(each, str) else getattr(each, "__name__", "")
        if not name.isidentifier() or name in scorers:
            raise InputError(f"The scorer {each!r:.100} needs a name of its own: scoring={{name: scorer}}.")
        scorers[name] = each
    return scorers


def _checked(scorer: Any, estimator: Any, names: list[str]) -> Any:
    if isinstance(scorer, str):
        if scorer in ("min", "max"):
            raise InputError("scoring maps names to scorers. Directions go into the search's `objectives`.")
        return match_name("scorer", scorer, names)
    if not callable(scorer):
        raise InputError(f"A scorer is a name or a function (model, X, y), not {scorer!r:.100}.")
    try:
        return metrics.check_scoring(estimator, scorer)
    except ValueError as error:  # a metric, which lacks `make_scorer`
        raise InputError(str(error)) from None
