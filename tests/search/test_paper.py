"""The published rules of MO-SMAC, one by one, and ParEGO's."""

from itertools import count, islice

import moocore
import numpy as np
import pytest
from toy_searches import toy_scenario

from moaac.search import paper_models, paper_race
from moaac.search.closest import closest, normalise
from moaac.search.history import History
from moaac.search.paper_models import Models, scalarise
from moaac.search.paper_proposals import Acquisition, Proposals, climb, starting_rows
from moaac.search.paper_race import PaperRace, cost_bounds, crowding_distances
from moaac.space import Categorical, Real, Space

LINE = Space([Real("x", 0, 1, 0)])
COSTS = {"a": "min", "b": "min"}


def new_history(objectives=COSTS, **options):
    return History(toy_scenario("mosmac-paper", space=LINE, objectives=objectives, **options), 1000)


class Bench:
    """A race whose challengers are numbered from 1, with results written by the test."""

    def __init__(self, **options):
        self.history = new_history(**options)
        for number in range(1, 20):
            self.history.register({"x": number / 20})
        numbers = count(1)
        untried = (each for each in numbers if not self.history.is_tried(each))
        self.race = PaperRace(self.history, lambda incumbents, rng: next(untried))
        self.pairs = list(islice(self.history.pairs(), 10))

    def tell(self, config, at, costs):
        self.history.finish(config, self.pairs[at], costs)
        self.race.tell(config, self.pairs[at])

    def seat(self, *costs, pairs=4):
        """Incumbents 0, 1, ... with constant costs."""
        for config, each in enumerate(costs):
            for at in range(pairs):
                self.tell(config, at, each)

    def ask(self):
        config, pair = self.race.ask()
        self.history.start(config, pair)
        return config, self.pairs.index(pair)

    def step(self, costs):
        config, at = self.ask()
        self.tell(config, at, costs(config))
        return config, at

    def challenge(self, *costs):
        """How many trials the next challenger gets. Its results are `costs`, with the last repeated."""
        seated = list(self.race.incumbents())
        self.step(lambda config: self.history.results[config][self.pairs[0]])
        for trials in count():
            config, at = self.ask()
            if config in seated or config in self.race.incumbents():
                return trials
            self.tell(config, at, costs[min(trials, len(costs) - 1)])


def test_default_is_the_initial_design_and_its_first_trial_seats_it():
    bench = Bench()
    assert bench.step(lambda _: (1, 1)) == (0, 0)
    assert bench.race.incumbents() == [0]


def test_one_incumbent_trial_comes_before_each_challenger():
    bench = Bench()
    trials = [bench.step(lambda config: (config, config)) for _ in range(7)]
    assert [config for config, _ in trials] == [0, 0, 1, 0, 2, 0, 3]


def test_fresh_pairs_take_every_instance_before_a_second_seed():
    bench = Bench()
    for _ in range(18):
        bench.step(lambda config: (config, config))
    instances = [pair.instance for pair in bench.history.results[0]]
    assert sorted(instances[:5]) == sorted(instances[5:]) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("deterministic", "expected"), [(True, 5), (False, 7)])
def test_pairs_end_at_one_seed_if_deterministic_and_else_at_the_cap(monkeypatch, deterministic, expected):
    monkeypatch.setattr(paper_race, "_MOST_PAIRS", 7)
    bench = Bench(deterministic=deterministic)
    for _ in range(20):
        bench.step(lambda config: (config, config))
    assert len(bench.history.results[0]) == expected


def test_incumbent_with_fewest_trials_takes_a_pair_that_another_has():
    bench = Bench()
    bench.seat((0, 1), (1, 0))
    bench.tell(0, 8, (0, 1))
    assert bench.ask() == (1, 8)


def test_challengers_draw_at_random_from_the_shared_pairs():
    bench = Bench(deterministic=True)
    bench.seat((0, 0), pairs=5)
    assert len({bench.step(lambda _: (1, 1))[1] for _ in range(15)}) > 2


def test_batches_double_and_a_new_challenger_enters_when_all_are_running():
    bench = Bench()
    bench.seat((0, 1), pairs=7)
    bench.step(lambda _: (0, 1))
    batches, first = [], bench.ask()
    for _ in range(4):
        batch = [first]
        while (trial := bench.ask())[0] == 1:
            batch.append(trial)
        batches.append(len(batch))
        for config, at in batch:
            bench.tell(config, at, (1, 0))
        first = bench.ask()
    assert batches == [1, 1, 2, 4]


@pytest.mark.parametrize("costs", [(2, 2), (1, 1)], ids=["dominated", "tied"])
def test_first_trial_can_reject(costs):
    bench = Bench()
    bench.seat((1, 1))
    assert bench.challenge(costs) == 1


def test_challenger_that_worsens_is_not_compared_until_the_end():
    bench = Bench()
    bench.seat((1, 1), pairs=5)
    assert bench.challenge((0, 2), (9, 9)) == 6
    assert bench.race.incumbents() == [0]


def test_challenger_is_compared_again_when_its_mean_dominates_the_stored_one():
    bench = Bench()
    bench.seat((5, 5), pairs=1)
    for at, costs in enumerate([(0, 0), (5, 5), (5, 5)], 1):
        bench.tell(0, at, costs)
    bench.tell(1, 0, (4, 4))
    bench.tell(1, 1, (3, 3))
    assert 1 not in [bench.step(lambda config: (9, 9))[0] for _ in range(3)]


@pytest.mark.parametrize(("costs", "trials"), [((9, 1), 1), ((3.9, 6), 4)])
def test_only_the_closest_incumbent_rejects(costs, trials):
    # (0, 5.9) dominates (3.9, 6), whose closest incumbent is (4, 5).
    bench = Bench()
    bench.seat((0, 5.9), (4, 5), (8, 0))
    assert bench.challenge(costs) == trials
    assert bench.race.incumbents() == [0, 1, 2]


def test_distances_are_between_normalised_costs():
    incumbents, lowest = np.array([[0.0, 500.0], [1.0, 510.0]]), np.zeros(2)
    assert closest(np.array([0.9, 500.0]), incumbents, lowest, np.array([1.0, 1000.0])) == 1


def test_normalisation_clips_to_the_extremes_of_single_successful_trials():
    bench = Bench()
    for at, costs in enumerate([(2, 7), None, (6, 7)]):
        bench.tell(0, at, costs)
    scaled = normalise(np.array([[3.0, 7.0], [9.0, 0.0], [0.0, 9.0]]), *cost_bounds(bench.history))
    assert scaled.tolist() == [[0.25, 1], [1, 1], [0, 1]]


def test_survivor_joins_and_displaces_those_that_it_dominates():
    bench = Bench()
    bench.seat((0, 5), (3, 3), (5, 0), (2, 2))
    assert bench.race.incumbents() == [0, 2, 3]
    assert 1 not in [bench.step(lambda config: (9, 9))[0] for _ in range(8)]


def test_of_equals_the_older_stays():
    bench = Bench()
    bench.seat((1, 1), pairs=2)
    bench.tell(1, 0, (0, 2))
    bench.tell(1, 1, (2, 0))
    assert bench.race.incumbents() == [0]


def test_incumbents_are_filtered_when_the_last_catches_up():
    bench = Bench()
    bench.seat((0, 1), (1, 0), pairs=1)
    bench.tell(0, 1, (9, 9))
    assert bench.race.incumbents() == [0, 1]
    bench.tell(1, 1, (1, 0))
    assert bench.race.incumbents() == [1]


def test_too_many_incumbents_are_cut_by_crowding():
    bench = Bench(max_incumbents=3)
    bench.seat((0, 10), (1, 9), (10, 0), (6, 4))
    assert bench.race.incumbents() == [0, 2, 3]
    distances = crowding_distances(np.array([[0, 10], [1, 9], [10, 0], [6, 4.0]]))
    assert distances == pytest.approx([np.inf, 1.2, np.inf, 1.8])


def test_with_one_objective_every_trial_is_followed_by_a_comparison():
    bench = Bench(objectives={"a": "min"})
    bench.seat((1,))
    assert bench.challenge((0,), (9,)) == 2


def test_failure_loses_to_any_success():
    bench = Bench()
    bench.seat((5, 5))
    assert bench.challenge((0, 0), None) == 2


def trained_history(objectives=COSTS):
    history = new_history(objectives)
    for x in np.linspace(0, 1, 60):
        costs = None if x > 0.9 else (100 * x, (1 - x) ** 2)[: len(objectives)]
        history.finish(history.register({"x": x}), history.pair(0, 0), costs)
    return history


@pytest.fixture
def forests(monkeypatch):
    """The targets and forests that the models train."""
    made, real = [], paper_models.Forest

    def record(inputs, targets, *others):
        made.append((targets, real(inputs, targets, *others)))
        return made[-1][1]

    monkeypatch.setattr(paper_models, "Forest", record)
    return made


def test_score_is_the_hypervolume_that_a_prediction_adds_to_the_predicted_incumbents(forests):
    history = trained_history()
    rows, incumbents = history.rows, history.rows[[5, 40]]
    acquisition = Models(history).hypervolume_improvement(rows, incumbents, np.random.default_rng(0))
    lowest, highest = np.nanmin(history.costs, axis=0), np.nanmax(history.costs, axis=0)
    raw = np.column_stack([targets for targets, _ in forests])
    np.testing.assert_array_equal(raw, np.where(np.isnan(history.costs), highest, history.costs))
    points = (np.column_stack([each.predict(rows)[0] for _, each in forests]) - lowest) / (highest - lowest)
    base = moocore.hypervolume(points[[5, 40]], ref=1.1)
    expected = [moocore.hypervolume(points[[5, 40, at]], ref=1.1) - base for at in range(60)]
    assert max(expected) > 0.01
    np.testing.assert_allclose(acquisition.score(rows), expected, atol=1e-12)
    assert acquisition.ranks[-1] > acquisition.ranks[30]


def test_one_objective_scores_by_expected_improvement_over_the_best_prediction(forests):
    history, rng = trained_history({"a": "min"}), np.random.default_rng(0)
    scores = Models(history).expected_improvement(history.rows, history.rows[:1], rng).score(history.rows[:8])
    means, sds = forests[0][1].predict(history.rows)
    draws = rng.normal(means[:8], sds[:8], (100_000, 8))
    np.testing.assert_allclose(scores, np.maximum(means.min() - draws, 0).mean(axis=0), rtol=0.03)


def test_parego_scalarises_every_trial_anew_at_each_training(forests):
    assert scalarise(np.array([[0.2, 1.0]]), np.array([0.75, 0.25])) == pytest.approx([0.25 + 0.05 * 0.4])
    history, rng = trained_history(), np.random.default_rng(0)
    for _ in range(2):
        Models(history).expected_improvement(history.rows, history.rows[:1], rng)
    (first, _), (second, _) = forests
    assert len(first) == len(second) == 60
    assert first[0] != second[0]


def test_searches_start_from_the_ten_best_of_5000_samples_and_the_ten_best_tried():
    scored = []

    def score(rows):
        scored.append(rows[:, 0])
        return rows[:, 0]

    tried, rng = np.linspace(0, 0.5, 30)[:, None], np.random.default_rng(0)
    starts = starting_rows(LINE, Acquisition(score, tried[:, 0]), tried, rng)[:, 0]
    assert len(scored[0]) == 5000
    assert starts.tolist() == [*np.sort(scored[0])[:-11:-1], *tried[:10, 0]]
    assert len(starting_rows(LINE, Acquisition(score, tried[:3, 0]), tried[:3], rng)) == 20


def test_local_searches_climb_and_end_best_first():
    def two_peaks(rows):
        return np.maximum(1 - 9 * abs(rows[:, 0] - 0.1), 2 - 9 * abs(rows[:, 0] - 0.9))

    ends = climb(LINE, two_peaks, np.array([[0.0], [0.7]]), np.random.default_rng(0))
    assert ends[:, 0] == pytest.approx([0.9, 0.1], abs=0.01)


def test_local_search_takes_the_first_improvement_not_the_best():
    space, visited = Space([Categorical("c", range(30))]), []

    def score(rows):
        visited.append(set(range(30)) - set(rows[:, 0]))
        return rows[:, 0]

    assert climb(space, score, np.zeros((1, 1)), np.random.default_rng(0)).tolist() == [[29]]
    assert visited[2] != {29}


def test_local_search_walks_a_plateau_for_ten_stalls():
    calls = []

    def flat(rows):
        calls.append(rows)
        return np.zeros(len(rows))

    end = climb(LINE, flat, np.array([[0.5]]), np.random.default_rng(0))
    assert len(calls) == 1 + 10
    assert end[0] in calls[-1]


def test_half_the_proposals_are_random_and_every_eighth_retrains():
    history, rng, trainings, proposed = trained_history(), np.random.default_rng(0), [], []

    def train(tried, incumbents, rng):
        trainings.append(len(proposed))
        return Acquisition(lambda rows: (abs(rows[:, 0] - 0.3) < 0.005) * 1.0, np.zeros(len(tried)))

    propose = Proposals(history, train)
    for _ in range(200):
        proposed.append(propose([0], rng))
        assert not history.is_tried(proposed[-1])
        history.start(proposed[-1], history.pair(0, 0))
    assert trainings == list(range(0, 200, 8))
    assert np.mean(abs(history.rows[proposed, 0] - 0.3) < 0.005) == pytest.approx(0.5, abs=0.1)
