from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import minimize

from experiments import preference as experiment
from moaac.preference import committee
from moaac.preference.answers import Answer
from moaac.preference.committee import Pairs, best_question
from moaac.preference.fronts import FrontModel, plausible_utilities


def pairs_of(*answers):
    better, worse, tied = np.array(answers, dtype=np.int64).reshape(-1, 3).T
    return Pairs(better, worse, tied.astype(bool))


def options_of(values):
    return [dict(enumerate(row)) for row in values.tolist()]


def test_a_member_solves_the_primal_problem_around_its_guess(monkeypatch):
    for name, value in {"_OVERLOOKED": 0, "_SWEEPS": 10_000, "_TOLERANCE": 1e-9, "_STIFFNESS": 1e-6}.items():
        monkeypatch.setattr(committee, name, value)
    rng = np.random.default_rng(0)
    features, guess = rng.normal(size=(6, 3)), rng.normal(size=6)
    pairs = pairs_of((0, 1, 0), (1, 2, 0), (2, 0, 0), (4, 3, 0), (5, 3, 1))
    better, worse = [0, 1, 2, 4, 5, 3], [1, 2, 0, 3, 3, 5]

    def utility(unknowns):
        return committee._SPREAD * (guess + features @ unknowns[:3])

    def margins(unknowns):
        return utility(unknowns)[better] - utility(unknowns)[worse] - 1 + unknowns[3:]

    primal = minimize(
        lambda unknowns: unknowns[:3] @ unknowns[:3] / 2 + 0.2 * unknowns[3:].sum(),
        np.zeros(9),
        bounds=[(None, None)] * 3 + [(0, None)] * 6,
        constraints={"type": "ineq", "fun": margins},
        tol=1e-12,
    )
    found = committee.utilities(guess[None], features @ features.T, pairs, 0.2, rng)
    np.testing.assert_allclose(found[0], utility(primal.x), atol=1e-3)


def test_the_question_is_the_unasked_pair_with_the_best_expected_winner():
    values, asked = np.random.default_rng(0).normal(size=(20, 6)), []
    for pair in sorted(combinations(range(6), 2), key=lambda pair: -values[:, pair].max(axis=1).mean()):
        assert best_question(values, pairs_of(*asked)) == pair
        asked.append((*pair[:: (-1) ** len(asked)], len(asked) % 3 == 0))
    assert best_question(values, pairs_of(*asked)) is None


@settings(max_examples=30, deadline=None)
@given(arrays(float, (7, 3), elements=st.integers(-50, 50)), st.integers(0, 2), st.sampled_from([1e-9, 1e9]))
def test_every_taste_prefers_a_lower_cost_whatever_the_units(costs, objective, unit):
    costs[6] = costs[0]
    costs[6, objective] += 1
    tastes = plausible_utilities(costs, 5)
    assert (tastes[:, 0] > tastes[:, 6]).all()
    np.testing.assert_allclose(plausible_utilities(costs * unit, 7), plausible_utilities(costs, 7), atol=1e-9)


@pytest.mark.parametrize("bend", [0.4, 1.0, 2.5])
def test_any_incumbent_that_wins_all_its_comparisons_is_recommended(bend):
    shares = np.linspace(0, 1, 7)
    costs = np.column_stack([shares, 1 - shares]) ** bend
    options, model = options_of(costs), FrontModel(costs, np.ones(2), [])
    for winner in range(7):
        answers = [Answer(options[winner], options[at], False) for at in range(7) if at != winner]
        assert model.scores(answers).argmax() == winner


def test_no_preference_between_the_ends_draws_them_together():
    shares = np.linspace(0, 1, 9)
    costs = np.column_stack([shares, 1 - shares])
    options, model = options_of(costs), FrontModel(costs, np.ones(2), [])
    leaning = [Answer(options[3], options[5], False)]
    tied, unasked, won = (
        np.subtract(*model.scores(leaning + more)[[0, 8]])
        for more in ([Answer(options[0], options[8], True)], [], [Answer(options[0], options[8], False)])
    )
    assert 0 < tied < unasked < won


def test_a_maximised_objective_is_a_minimised_one_turned_over():
    costs, signs = np.random.default_rng(0).dirichlet(np.ones(3), 12), np.array([1.0, -1.0, 1.0])
    scores = [
        FrontModel(costs * each, each, []).scores([Answer(*options_of(costs * each)[:2], False)])
        for each in (np.ones(3), signs)
    ]
    np.testing.assert_array_equal(*scores)


def test_on_fronts_chosen_questions_beat_twice_as_many_random_ones():
    cases = product((2, 3, 5), (10, 30), experiment.TASTES, range(2))
    chosen, random = np.mean([experiment.front_regrets(*case, (0, 7, 14)) for case in cases], axis=0)
    assert chosen[1] < random[2] < random[0]


def test_in_spaces_chosen_questions_beat_random_ones():
    cases = product(experiment.SPACES, experiment.SHAPES, range(1))
    chosen, random = np.mean([experiment.space_regrets(*case, (0, 20, 30)) for case in cases], axis=0)
    assert chosen[1] < random[2] < random[0]


def test_questions_needed_counts_from_when_the_regret_stays_low():
    curves = np.tile([0.9, 0.1, 0.3, 0.2, 0.1], (5, 1))
    assert experiment.questions_needed(curves, (0, 2, 4, 6, 8), 0.25) == (6, 6, 6)
    assert experiment.questions_needed(curves, (0, 2, 4, 6, 8), 0.05)[0] == np.inf
