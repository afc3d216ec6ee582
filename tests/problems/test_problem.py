import json
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import numba
import numpy as np
import pytest
from pymoo.core.problem import Problem as NativeProblem
from pymoo.problems import get_problem

from moaac import InputError, Problem
from moaac.evaluator import CALLBACK, call_evaluator
from moaac.functions import EvaluationError
from moaac.problem import as_problem

# Each function computes (x0, x1 + x2) and then spoils its argument. These values of x0 make it fail.
RAISES, NAN, MISSHAPEN = 0.25, 0.5, 0.75


def vectorised(X):
    if (X[:, 0] == RAISES).any():
        raise ZeroDivisionError("the user's own words")
    F = np.column_stack((np.where(X[:, 0] == NAN, np.nan, X[:, 0]), X[:, 1] + X[:, 2]))
    if (X[:, 0] == MISSHAPEN).any():
        return F[:, :1].copy()
    X[:] = -1.0
    return F


@numba.njit
def per_point(x):
    if x[0] == RAISES:
        raise ZeroDivisionError("the user's own words")
    values = np.zeros(3 if x[0] == MISSHAPEN else 2)
    values[0], values[1] = np.nan if x[0] == NAN else x[0], x[1] + x[2]
    x[:] = -1.0
    return values


@numba.njit
def per_matrix(X):
    F = np.empty((len(X), 2))
    for i in range(len(X)):
        values = per_point(X[i])
        if len(values) != 2:
            return np.empty((1, 1))
        F[i, 0], F[i, 1] = values[0], values[1]
    return F


@pytest.fixture(params=[vectorised, per_point, per_matrix], ids=lambda function: function.__name__)
def problem(request):
    return Problem(request.param, 0, [1, 1, 1], name="mine")


def points(count, seed=0):
    return np.random.default_rng(seed).random((count, 3))


def expected(X):
    return np.c_[X[:, 0], X[:, 1] + X[:, 2]]


def call(evaluator, X):
    address, data = evaluator
    F = np.empty((len(X), 2))
    return CALLBACK(address)(X.ctypes.data, F.ctypes.data, len(X), X.shape[1], 2, data.ctypes.data), F


@pytest.mark.parametrize("count", [0, 1, 2, 100, 5000])
def test_both_ways_give_the_values_and_keep_the_points(problem, count):
    X = points(count)
    with problem.compiled() as evaluator:
        status, F = call(evaluator, X)
    assert status == 0
    np.testing.assert_array_equal(F, expected(points(count)))
    np.testing.assert_array_equal(problem.evaluate(X), F)
    np.testing.assert_array_equal(X, points(count))


@pytest.mark.parametrize(
    ("x0", "error", "message"),
    [
        (RAISES, ZeroDivisionError, "the user's own words"),
        (NAN, EvaluationError, r"mine returned \[NaN, 0.375\] at x = \[0.5, 0.125, 0.25\]"),
        (MISSHAPEN, EvaluationError, r"mine must return real numbers of shape \(3, 2\)"),
    ],
)
def test_a_failure_stops_the_run_and_is_raised(problem, x0, error, message):
    X = points(3)
    X[1] = x0, 0.125, 0.25
    with pytest.raises(error, match=message), problem.compiled() as evaluator:
        statuses = [call(evaluator, each)[0] for each in (points(3), X, points(3))]
    assert statuses == [0, 1, 1]
    with pytest.raises(error, match=message):
        problem.evaluate(X)


def test_a_failure_names_its_point_and_outranks_later_errors(problem):
    with pytest.raises(ZeroDivisionError) as caught, problem.compiled() as evaluator:
        call(evaluator, np.array([[RAISES, 0.5, 1.0]]))
        raise IndexError
    assert caught.value.__notes__ == ["Raised while evaluating mine at x = [0.25, 0.5, 1.0]."]


def test_a_numba_failure_that_does_not_repeat_is_still_raised():
    calls = np.zeros(1)
    address = calls.ctypes.data
    count_call = CALLBACK(lambda *_: calls.__setitem__(0, calls[0] + 1) or int(calls[0]))

    @numba.njit
    def once(x):
        if count_call(address, address, 0, 0, 0, address) == 1:
            raise ValueError
        return x[0], x[1]

    with pytest.raises(EvaluationError, match="not when"), Problem(once, 0, [1] * 3).compiled() as evaluator:
        call(evaluator, points(1))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_an_interrupt_that_arrives_in_compiled_code_is_not_lost():
    @numba.njit
    def spin(address, data, X, F):
        for _ in range(10_000):
            for _ in range(100_000):  # nearly all the time is spent here, not in Python
                X[0, 0] = np.cos(X[0, 0])
            if call_evaluator(address, X, F, 1, 3, 2, data):
                return True
        return False

    X, F = points(1), np.empty((1, 2))
    with pytest.raises(KeyboardInterrupt), Problem(expected, 0, [1] * 3).compiled() as (address, data):
        spin.compile(tuple(map(numba.typeof, (address, data, X, F))))
        before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
            stopped = spin(address, data, X, F)
        finally:
            signal.signal(signal.SIGVTALRM, before)
    assert stopped


def test_threads_share_a_problem_but_not_a_failure(problem):
    def work(seed):
        X = points(5, seed)
        X[0, 0] = NAN if seed == 0 else 0.0
        with problem.compiled() as evaluator:
            return all([np.array_equal(call(evaluator, X)[1], expected(X)) for _ in range(200)])  # noqa: C419

    with ThreadPoolExecutor(4) as pool:
        failing, *others = [pool.submit(work, seed) for seed in range(4)]
    assert isinstance(failing.exception(), EvaluationError)
    assert all(each.result() for each in others)


@pytest.mark.parametrize(
    "function",
    [
        numba.njit(lambda x, scale=1: (scale * x[0], 1)),
        numba.njit(lambda x: [x[0], 1.0]),
        numba.njit("f8[:](f8[:])")(lambda x: np.array([x[0], 1.0])),
        numba.jit(forceobj=True)(lambda X: np.c_[X[:, 0], np.ones(len(X))]),
    ],
)
def test_other_forms_of_numba_function(function):
    X = points(2)
    with Problem(function, 0, [1] * 3).compiled() as evaluator:
        np.testing.assert_array_equal(call(evaluator, X)[1], np.c_[X[:, 0], np.ones(2)])


def test_a_numba_function_that_fits_neither_form_is_refused():
    with pytest.raises(InputError, match="Given a point: It returns float64"):
        Problem(numba.njit(lambda x: x.sum()), 0, [1, 1]).evaluate([0.5, 0.5])


@pytest.mark.parametrize(
    "function",
    [
        lambda X: None,
        lambda X: (X[:, 0], X[:, 1]),
        lambda X: X[:, :2] * 1j,
        lambda X: [[1, 2], [3]],
        lambda X: X[:, :2] + np.inf,
    ],
)
def test_what_is_no_matrix_of_finite_numbers_is_refused(function):
    with pytest.raises(EvaluationError, match="at x = "):
        Problem(function, 0, [1] * 3).evaluate(points(3))


def test_problems_reach_a_fresh_process():
    offset = 2.0
    functions = [lambda X: X + offset, numba.njit(lambda x: (x[0] + offset, x[1] + offset))]
    problems = [Problem(function, 0, [1, 1]) for function in functions]
    with problems[1].compiled():
        pass
    problems.append(as_problem(get_problem("zdt1", n_var=2)))
    script = "import pickle, sys; print([p.evaluate([1, 0]).tolist() for p in pickle.load(sys.stdin.buffer)])"
    output = subprocess.check_output([sys.executable, "-c", script], input=cloudpickle.dumps(problems))
    assert json.loads(output) == [[3, 2], [3, 2], [1, 0]]


def test_identity_tells_problems_apart():
    base = {"function": expected, "lower": 0, "upper": [1, 1, 1], "reference": [2, 2], "best_hv": 1}
    changes = [{}, {"name": "b"}, {"lower": -1}, {"upper": [1, 1]}, {"reference": 3}, {"best_hv": 2}]
    assert len({json.dumps(Problem(**base | change).identity()) for change in changes}) == len(changes)


def test_a_pymoo_problem_keeps_its_box_values_and_front():
    original = get_problem("zdt4", n_var=4)
    problem = pickle.loads(pickle.dumps(as_problem(original)))
    X = np.random.default_rng(0).random((5, 4))
    assert (problem.name, problem.reference) == ("pymoo:ZDT4-n4-m2", None)
    np.testing.assert_array_equal([problem.lower, problem.upper], original.bounds())
    np.testing.assert_array_equal(problem.evaluate(X), original.evaluate(X))
    np.testing.assert_array_equal(problem.front(), original.pareto_front())
    assert as_problem(problem) is problem


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Problem("zdt1", 0, 1), "needs a function"),
        (lambda: Problem(expected, [0, 0], [1, 1, 1]), "lower must be 3 numbers"),
        (lambda: Problem(expected, [0, 1], [1, 1]), "variable 1 runs from 1.0 to 1.0"),
        (lambda: Problem(expected, 0, [1, np.inf]), "upper must be finite"),
        (lambda: Problem(expected, [], []), "from 1 to 10,000 variables"),
        (lambda: Problem(expected, 0, 1, n_obj=0), "n_obj must be"),
        (lambda: Problem(expected, 0, 1, reference=[1, 1, 1]), "reference must be 2 numbers"),
        (lambda: Problem(expected, 0, 1, best_hv=1), "needs the reference point"),
        (lambda: Problem(expected, 0, 1, reference=1, best_hv=0), "positive"),
        (lambda: Problem(expected, 0, 1, front=[[1, 2, 3]]), "front must have a row of 2"),
        (lambda: Problem(expected, 0, [1] * 3).evaluate([[1, 2]]), "X must have a row of 3"),
        (lambda: as_problem(expected), "needs a moaac.Problem"),
        (lambda: as_problem(get_problem("bnh")), "has constraints"),
        (lambda: as_problem(NativeProblem(2, 2, xl=0, xu=9, vtype=int)), "discrete variables"),
        (lambda: as_problem(NativeProblem(2, 2)), "with bounds"),
    ],
)
def test_bad_input_is_explained(make, message):
    with pytest.raises(InputError, match=message):
        make()
