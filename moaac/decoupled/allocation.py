"""Which objective to measure where, by the integrated mean squared prediction error (IMSPE).

The setting and Equation 1 are from Binois, Branke, Fieldsend and Purshouse, Dagstuhl Reports 13(9), 4.1.
The IMSPE does not depend on the values, so every rule here plans many measurements ahead.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import islice

import numpy as np
from scipy.linalg.blas import dger

from moaac.arrays import Floats

Step = tuple[int, int]  # an objective and a candidate
_SLACK = 1e-12  # so that 30 calls at 0.1 fit in 3


def affordable(funds: float, cost: float) -> int:
    """How many times the funds pay for the cost."""
    return max(int(funds / cost * (1 + _SLACK)), 0)


class Doubt:
    """One objective's posterior covariance on candidates, which also stand for the space in the integral.

    It has `room` for so many more measurements, each with the variance `noise` and at another candidate.
    """

    def __init__(self, covariance: Floats, noise: float = 1e-8, room: int | None = None) -> None:
        self._covariance, self._noise = np.array(covariance, order="F"), max(noise, 1e-8)
        self.open = np.ones(len(covariance), bool)
        self._room = len(covariance) if room is None else room

    @property
    def imspe(self) -> float:
        return float(self._covariance.diagonal().mean())

    @property
    def room(self) -> int:
        return max(min(self._room, int(self.open.sum())), 0)

    def gains(self) -> Floats:
        """By how much a measurement at each candidate would lower the IMSPE."""
        covariance = self._covariance
        squares = np.einsum("ij,ij->j", covariance, covariance) / len(covariance)
        return np.where(self.open, squares / (np.abs(covariance.diagonal()) + self._noise), -np.inf)

    def measure(self, candidate: int) -> None:
        column = self._covariance[:, candidate].copy()
        factor = -1 / (abs(column[candidate]) + self._noise)
        self._covariance = dger(factor, column, column, a=self._covariance, overwrite_a=True)
        self.open[candidate] = False
        self._room -= 1


def coupled(doubts: Sequence[Doubt], costs: Floats, funds: float) -> Iterator[Step]:
    """Every objective at the candidate that lowers the sum of the IMSPEs most. Each rule updates `doubts`."""
    for _ in range(min(affordable(funds, costs.sum()), *(each.room for each in doubts))):
        gains = np.sum([each.gains() for each in doubts], axis=0)
        if gains.max() == -np.inf:
            return
        for objective, doubt in enumerate(doubts):
            doubt.measure(int(gains.argmax()))
            yield objective, int(gains.argmax())


def cost_aware(doubts: Sequence[Doubt], costs: Floats, funds: float) -> Iterator[Step]:
    """Each time, the affordable measurement that lowers an IMSPE most for its cost."""
    gains = [each.gains() for each in doubts]
    while options := [at for at, each in enumerate(doubts) if each.room and affordable(funds, costs[at])]:
        objective = max(options, key=lambda at: gains[at].max() / costs[at])
        candidate = int(gains[objective].argmax())
        doubts[objective].measure(candidate)
        gains[objective], funds = doubts[objective].gains(), funds - costs[objective]
        yield objective, candidate


def printed(doubts: Sequence[Doubt], costs: Floats, funds: float, counts: Sequence[int]) -> Iterator[Step]:
    """Equation 1: the counts n that minimise the sum of IMSPE(n) / (cost * n), for a given sum of counts.

    That sum grows, from the `counts` so far, until the next measurement is too dear. Each term falls ever
    more slowly, so the best split of one more measurement extends the best split before it.
    """
    counts, ahead = list(counts), [_greedy(deepcopy(each)) for each in doubts]
    coming = [list(islice(each, 1)) for each in ahead]

    def saving(at: int) -> float:
        return (doubts[at].imspe / counts[at] - coming[at][0][1] / (counts[at] + 1)) / costs[at]

    while options := [at for at, each in enumerate(coming) if each]:
        objective = max(options, key=saving)
        if not affordable(funds, costs[objective]):
            return
        candidate = coming[objective][0][0]
        doubts[objective].measure(candidate)
        coming[objective], funds = list(islice(ahead[objective], 1)), funds - costs[objective]
        counts[objective] += 1
        yield objective, candidate


def _greedy(doubt: Doubt) -> Iterator[tuple[int, float]]:
    """The best candidates in turn, with the IMSPE after each."""
    while doubt.room:
        doubt.measure(candidate := int(doubt.gains().argmax()))
        yield candidate, doubt.imspe
