"""A PID controller for a lagging, resonant plant with dead time: deterministic, with no instances.

The loop is really simulated. It trades the error after a step in the set point and one in the load
against the actuator's travel under sensor noise. A loop that does not settle is a failed trial.
"""

from functools import reduce

import numpy as np
from scipy import signal

from experiments.quality.scenario import Scenario
from moaac.arrays import Floats
from moaac.space import Categorical, Config, OneOf, Real, Space

_STEP, _STEPS, _DELAY = 0.25, 320, 3
_UNSETTLED = 0.99  # the modulus of a pole that leaves 4% of its error at the end

SPACE = Space(
    [
        Real("gain", 0.25, 5, 0.5, log=True),
        Real("integral_time", 1, 15, 6, log=True),
        Real("set_point_weight", 0, 1.5, 1),
        Real("sensor_filter", 0.02, 3, 0.2, log=True),
        Categorical("derivative", [False, True]),
        Real("derivative_time", 0.1, 5, 1, log=True),
        Real("derivative_filter", 1, 30, 8, log=True),
        Categorical("notch", [False, True]),
        Real("notch_frequency", 0.5, 6, 2, log=True),
        Real("notch_depth", 0.02, 1, 0.3, log=True),
    ],
    {
        **dict.fromkeys(["derivative_time", "derivative_filter"], OneOf("derivative", (True,))),
        **dict.fromkeys(["notch_frequency", "notch_depth"], OneOf("notch", (True,))),
    },
)


def _product(*polynomials: Floats) -> Floats:
    return reduce(np.convolve, polynomials)


def _lag(time: float) -> Floats:
    """The denominator of a first-order lag with unit gain, in powers of the delay."""
    return np.array([1 + time / _STEP, -time / _STEP])


def _mode(frequency: float, damping: float) -> Floats:
    """The same for a pair of complex poles."""
    pole = np.exp(frequency * _STEP * (-damping + 1j * np.sqrt(1 - damping**2)))
    polynomial = np.array([1, -2 * pole.real, abs(pole) ** 2])
    return polynomial / polynomial.sum()


def build() -> Scenario:
    plant_poles = _product(_lag(4.0), _lag(1.5), _mode(1.4, 0.08))
    plant_zeros = np.eye(len(plant_poles))[_DELAY]
    step, difference = np.ones(_STEPS), np.array([1.0, -1.0])
    sensor_noise = np.random.default_rng(303).normal(0, 0.004, _STEPS)

    def score(config: Config) -> Floats:
        gain, lead = config["gain"], config.get("derivative_time", 0.0)
        integral = np.array([_STEP / config["integral_time"], 0])
        smoothing, sensor = _lag(lead / config.get("derivative_filter", 1)), _lag(config["sensor_filter"])
        frequency, depth = config.get("notch_frequency", 1.0), config.get("notch_depth", 1.0)
        notch = _mode(frequency, 0.7 * depth)
        poles = _product(difference, smoothing, sensor, _mode(frequency, 0.7))
        terms = _product(difference + integral, smoothing) + lead / _STEP * _product(difference, difference)
        feedback = gain * np.append(_product(terms, notch), 0)
        weighted = config["set_point_weight"] * difference + integral
        forward = gain * _product(weighted, smoothing, sensor, notch)
        loop = _product(poles, plant_poles) + _product(feedback, plant_zeros)
        if np.abs(np.roots(loop)).max() >= _UNSETTLED:
            return np.full(2, np.nan)

        def response(first: Floats, second: Floats, source: Floats) -> Floats:
            return signal.lfilter(_product(first, second), loop, source)

        errors = [1 - response(forward, plant_zeros, step), response(poles, plant_zeros, step)]
        moves = [
            response(forward, plant_poles, step),
            response(feedback, plant_zeros, step) + response(feedback, plant_poles, sensor_noise),
        ]
        return np.array([np.abs(errors).sum() * _STEP, np.abs(np.diff(moves, prepend=0)).sum()])

    objectives = {"error": "min", "travel": "min"}
    return Scenario(
        SPACE, objectives, lambda config, instance, seed: score(config), score, deterministic=True
    )
