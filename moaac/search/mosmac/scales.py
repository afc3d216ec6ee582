"""Puts one objective's trials, from instances of any difficulty, on one well-behaved scale.

cost -> logarithm, or not -> less the instance's location, over its spread -> bad tail compressed
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from moaac.arrays import Floats, Ints

KNEES = (math.inf, 1.0)  # in units of the spread of the better trials
LOGARITHMS = (False, True)
RESTORED = 5.0  # standard deviations of the errors, at most
_CAUTION = 4.0  # on the doubt about an instance's spread, since errors are rarely normal
_TINY = 1e-9


@dataclass(frozen=True)
class Shape:
    """Whether to take logarithms, and where compression of the bad tail sets in."""

    logarithm: bool = False
    knee: float = math.inf

    def fits(self, costs: Floats) -> bool:
        return not self.logarithm or bool(costs.min() >= 0 and costs.max() > 0)

    def linearise(self, costs: Floats) -> tuple[Floats, float, float]:
        """The costs after any logarithm, what they were divided by, and the log of the Jacobian."""
        if not self.logarithm:
            size = float(np.abs(costs).max()) or 1.0  # so that no square overflows
            return costs / size, size, -len(costs) * math.log(size)
        logs = np.log(costs if costs.min() > 0 else costs + costs[costs > 0].min())
        return logs, 1.0, -logs.sum()

    def compress(self, standard: Floats) -> Floats:
        if math.isinf(self.knee):
            return standard
        return np.minimum(standard, 0.0) + self.knee * np.log1p(np.maximum(standard, 0.0) / self.knee)

    def expand(self, compressed: Floats) -> Floats:
        if math.isinf(self.knee):
            return compressed
        return np.minimum(compressed, 0.0) + self.knee * (self.stretch(compressed) - 1.0)

    def stretch(self, compressed: Floats) -> Floats:
        """The derivative of `expand`."""
        return np.exp(np.minimum(np.maximum(compressed, 0.0) / self.knee, 50.0))


def shapes_for(costs: Floats) -> list[Shape]:
    shapes = [Shape(logarithm, knee) for logarithm in LOGARITHMS for knee in KNEES]
    return [shape for shape in shapes if shape.fits(costs)]


@dataclass(frozen=True)
class Scale:
    """A shape fitted to some trials. `values` are those trials on the new scale, with unit spread."""

    shape: Shape
    instances: Ints  # each trial's instance, numbered without gaps
    linear: Floats
    divisor: float
    linear_jacobian: float
    locations: Floats
    spreads: Floats
    values: Floats
    centre: float = 0.0
    unit: float = 1.0

    @classmethod
    def first_guess(cls, shape: Shape, costs: Floats, instances: Ints) -> Scale:
        """From each instance's quartiles, which supposes that all instances saw alike configurations."""
        linear, divisor, jacobian = shape.linearise(costs)
        counts = np.bincount(instances)
        ordered, first = linear[np.lexsort((linear, instances))], np.cumsum(counts) - counts
        low, middle, high = (
            np.interp(first + share * (counts - 1), np.arange(len(linear)), ordered)
            for share in (0.25, 0.5, 0.75)
        )
        spreads = _shrunk(high - low, 2.0 / np.maximum(counts - 1, _TINY))
        return cls(shape, instances, linear, divisor, jacobian, middle, spreads, linear).placed(
            middle, spreads
        )

    def carried_to(self, costs: Floats, instances: Ints, places: Ints) -> Scale:
        """For other trials. `places` says where their instances stand in this scale; -1 for a new one."""
        linear, divisor, jacobian = self.shape.linearise(costs)
        factor, new = self.divisor / divisor, places < 0
        means = np.bincount(instances, linear) / np.bincount(instances)
        locations = np.where(new, means, self.locations[places] * factor)
        spreads = np.where(new, np.exp(np.log(self.spreads).mean()), self.spreads[places]) * factor
        moved = replace(self, instances=instances, linear=linear, divisor=divisor, linear_jacobian=jacobian)
        return moved.placed(locations, spreads)

    def placed(self, locations: Floats, spreads: Floats) -> Scale:
        """With these locations and spreads, up to a common shift and factor."""
        standard = (self.linear - locations[self.instances]) / spreads[self.instances]
        ordered = np.sort(standard)
        low, knee, high = ordered[(np.array([0.1, 0.25, 0.6]) * len(ordered)).astype(int)]
        width = max(high - low, 0.02 * np.abs(standard - knee).mean()) or 1.0
        compressed = self.shape.compress((standard - knee) / width)
        centre, unit = compressed.mean(), compressed.std() or 1.0
        return replace(
            self,
            locations=locations + spreads * knee,
            spreads=spreads * width,
            values=(compressed - centre) / unit,
            centre=centre,
            unit=unit,
        )

    def refined(self, fitted: Floats) -> Scale:
        """Locations and spreads given the model's value for each trial's configuration."""
        instances, shape = self.instances, self.shape

        def total(values: Floats) -> Floats:
            return np.bincount(instances, values).astype(float, copy=False)

        expected = shape.expand(self._compressed(fitted))
        weights = shape.stretch(self._compressed(np.maximum(fitted, self.values))) ** -2.0
        weight, counts = total(weights), np.bincount(instances)
        mean_cost, mean_expected = total(weights * self.linear) / weight, total(weights * expected) / weight
        errors = self.values - fitted
        errors -= (total(errors) / counts)[instances]
        error = errors @ errors / max(len(errors) - len(counts), 1)
        signal = total(weights * (expected - mean_expected[instances]) ** 2)
        noise = error * self.unit**2 * (counts - 1) + _TINY
        seen = total(weights * (self.linear - mean_cost[instances]) ** 2)
        doubt = _CAUTION * (noise / (signal + noise) + 0.05) / np.maximum(counts - 1, _TINY)
        spreads = _shrunk(np.sqrt(seen / (signal + noise)), doubt)
        return self.placed(mean_cost - spreads * mean_expected, spreads)

    def for_the_mean(self, fitted: Floats) -> Floats:
        """The values, with what compression took from the bad tail given back, relative to the `fitted` ones.

        Compressed values alone would favour a good median with rare disasters over a good mean. These
        are the working values of a generalised linear model, capped so that no one trial rules the fit.
        """
        link = self.link()
        errors = self.values - fitted
        excess = (link.cost(self.values) - link.cost(fitted)) / np.maximum(link.slope(fitted), _TINY) - errors
        return self.values + np.clip(excess, 0.0, RESTORED * errors.std())

    def log_jacobian(self) -> float:
        stretch = self.shape.stretch(self._compressed(self.values))
        return self.linear_jacobian - np.log(self.spreads[self.instances] * stretch * self.unit).sum()

    def influence(self) -> Floats:
        """How much each instance moves the mean cost when the configuration changes; 1 on average."""
        growth = self.shape.logarithm * self.locations
        influence = self.spreads * np.exp(growth - growth.max())
        return influence / influence.mean()

    def link(self) -> Link:
        influence = self.influence()
        rate = self.shape.logarithm * float(self.spreads @ influence / influence.sum())
        return Link(self.shape, self.centre, self.unit, rate)

    def _compressed(self, values: Floats) -> Floats:
        return self.centre + self.unit * values


@dataclass(frozen=True)
class Link:
    """From the model's scale back to the mean cost over instances, up to a shift and a factor."""

    shape: Shape
    centre: float
    unit: float
    rate: float  # of the exponential that undoes the logarithm; 0 without one

    def cost(self, values: Floats) -> Floats:
        linear = self.shape.expand(self.centre + self.unit * values)
        return np.expm1(np.clip(self.rate * linear, -50.0, 50.0)) / self.rate if self.rate else linear

    def slope(self, values: Floats) -> Floats:
        return (
            self.unit
            * self.shape.stretch(self.centre + self.unit * values)
            * (1 + self.rate * self.cost(values))
        )

    def value(self, costs: Floats) -> Floats:
        linear = np.log(np.maximum(1 + self.rate * costs, _TINY)) / self.rate if self.rate else costs
        return (self.shape.compress(linear) - self.centre) / self.unit


def _shrunk(spreads: Floats, doubt: Floats) -> Floats:
    """Estimates pulled together by empirical Bayes; `doubt` is the variance of each one's logarithm."""
    seen = (spreads > 0) & (doubt < 100)
    if not seen.any():
        return np.ones(len(spreads))
    logs = np.log(np.maximum(spreads, spreads[seen].mean() * 1e-3))
    trust = 1 / (doubt + 0.5)
    centre = trust @ logs / trust.sum()
    between = max(float(trust**2 @ ((logs - centre) ** 2 - doubt) / (trust @ trust)), 0.005)
    return np.exp(centre + (logs - centre) * between / (between + doubt))
