"""The optimisers' speed beside pygmo's and pymoo's, on one core, as Markdown tables.

    python experiments/optimiser_speed.py [--trials 1000] [--skip-peers]

Every run has 20,000 evaluations. Peers run at their defaults, on their own implementation of the problem.
"""

import argparse
import time
from functools import partial
from importlib.metadata import version

import numpy as np
import pygmo
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.omni import OmniOptimizer
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions
from threadpoolctl import threadpool_limits

from moaac import indicators, instances
from moaac.registry import find_target
from moaac.target import Call, Instance
from moaac.targets import solve
from moaac.targets.nsga2 import paper_settings

EVALUATIONS = 20_000
NAMES = ("nsga2", "sms-emoa", "moead", "omni", "higa-mo", "mole", "mogsa")
SMALL = ("ZDT1", 2, 2, 100)  # problem, variables, objectives, individuals
MANY_VARIABLES, THREE_OBJECTIVES, CROWD = ("ZDT1", 30, 2, 100), ("DTLZ2", 12, 3, 100), ("ZDT1", 2, 2, 1000)
RACES = [  # with each peer, the speed-up that is required, if any
    ("nsga2", SMALL, {"pygmo": 10, "pymoo": 200}),
    ("nsga2", MANY_VARIABLES, {"pygmo": None, "pymoo": None}),
    ("nsga2", THREE_OBJECTIVES, {"pygmo": None, "pymoo": None}),
    ("nsga2", CROWD, {"pygmo": None, "pymoo": None}),
    ("sms-emoa", SMALL, {"pymoo": 200}),
    ("sms-emoa", THREE_OBJECTIVES, {"pymoo": None}),
    ("moead", SMALL, {"pygmo": 4, "pymoo": 1000}),
    ("omni", SMALL, {"pymoo": 100}),
    ("omni", THREE_OBJECTIVES, {"pymoo": None}),
]


def run_moaac(name, problem, config, seed):
    return solve(name, problem, config, EVALUATIONS, seed).F


def run_pygmo(name, job, seed):
    problem, n_var, n_obj, mu = job
    task = pygmo.zdt(1, n_var) if problem == "ZDT1" else pygmo.dtlz(2, n_var, n_obj)
    algorithm = pygmo.algorithm(getattr(pygmo, name)(gen=EVALUATIONS // mu - 1, seed=seed))
    return algorithm.evolve(pygmo.population(task, mu, seed=seed)).get_f()


def run_pymoo(name, job, seed):
    problem, n_var, n_obj, mu = job
    task = get_problem(problem, n_var=n_var, **({} if problem == "ZDT1" else {"n_obj": n_obj}))
    if name == "moead":
        algorithm = MOEAD(get_reference_directions("uniform", n_obj, n_points=mu))
    else:
        algorithm = {"nsga2": NSGA2, "sms-emoa": SMSEMOA, "omni": OmniOptimizer}[name](pop_size=mu)
    return minimize(task, algorithm, ("n_eval", EVALUATIONS), seed=seed).F


def timed(run, patience=2.0):
    """The median CPU seconds and hypervolume of up to 25 seeds: as many as start within `patience`."""
    seconds, volumes = [], []
    while len(seconds) < 25 and sum(seconds) < patience:
        start = time.process_time()
        F = run(len(seconds) + 1)
        seconds.append(time.process_time() - start)
        volumes.append(indicators.hypervolume(F, ref=[1.1] * F.shape[1]))
    return np.median(seconds), np.median(volumes)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def verdict(figure, limit, met):
    return f"{figure} ({limit}: {'met' if met else 'MISSED'})"


def race_the_peers():
    heading("Optimiser", "Problem", "moaac, ms", "Its hv", "Peer", "Peer, ms", "Its hv", "Speed-up")
    for name, job, peers in RACES:
        theirs = {peer: timed(partial(PEERS[peer], name, job)) for peer in peers}
        settings = {name: {}}
        if name == "nsga2":  # the peers' defaults are close to the paper's settings, which cost more
            settings["nsga2, paper's settings"] = paper_settings(job[1])
        for label, config in settings.items():
            run = partial(run_moaac, name, instances.get(*job[:3]), config | {"mu": job[3]})
            run(0)  # compiles or loads the kernels
            seconds, hv = timed(run)
            ours = label, "{}, n = {}, m = {}, mu = {}".format(*job), f"{seconds * 1e3:.1f}", f"{hv:.4f}"
            for peer, (peer_seconds, peer_hv) in theirs.items():
                ratio, goal = peer_seconds / seconds, None if config else peers[peer]
                shown = verdict(f"{ratio:,.1f}", f"goal {goal}", ratio >= goal) if goal else f"{ratio:,.1f}"
                row(*ours, peer, f"{peer_seconds * 1e3:,.0f}", f"{peer_hv:.4f}", shown)


def time_whole_trials(count):
    unit = timed(partial(run_pygmo, "nsga2", SMALL))[0]
    print(f"\n{count:,} trials with hv and sp, of random configurations on study33.")
    print(f"One run of pygmo's NSGA-II takes {unit * 1e3:.1f} ms.")
    heading("Optimiser", "Mean, ms", "In pygmo runs", "Slowest, ms", "In pygmo runs")
    objectives, study = ("hv", "sp"), [Instance(each.name, each) for each in instances.get_set("study33")]
    for name in NAMES:
        target = find_target(name)
        prepared = target.prepare(study, objectives)
        target.warm_up(prepared, objectives)
        space = target.space.fix({held: target.space.default[held] for held in target.held})
        seconds = []
        for seed, codes in enumerate(space.sample(count, np.random.default_rng(1))):
            call = Call(space.decode(codes), prepared[seed % len(prepared)], seed, objectives)
            start = time.process_time()
            target.run(call)
            seconds.append(time.process_time() - start)
        mean, most = np.mean(seconds), max(seconds)
        row(
            name,
            f"{mean * 1e3:.1f}",
            verdict(f"{mean / unit:.2f}", "limit 1/3", mean <= unit / 3),
            f"{most * 1e3:.1f}",
            verdict(f"{most / unit:.2f}", "limit 2", most <= 2 * unit),
        )


PEERS = {"pygmo": run_pygmo, "pymoo": run_pymoo}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="random configurations per optimiser")
    parser.add_argument("--skip-peers", action="store_true", help="time only whole trials")
    arguments = parser.parse_args()
    print(", ".join(f"{package} {version(package)}" for package in ("moaac", "numba", "pygmo", "pymoo")))
    with threadpool_limits(1):
        if not arguments.skip_peers:
            print("\nMedian CPU time, and median hypervolume up to 1.1 in each objective.")
            race_the_peers()
        time_whole_trials(arguments.trials)
