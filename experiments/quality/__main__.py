"""The benchmark's commands: python -m experiments.quality --help"""

import argparse
import ast
import math
import time
from itertools import takewhile
from pathlib import Path
from pkgutil import resolve_name

from threadpoolctl import threadpool_limits

from experiments.quality.freeze import freeze
from experiments.quality.results import comparison, read_results
from experiments.quality.rivals import rival_jobs
from experiments.quality.runner import BUDGETS, RESULTS, jobs_for, run_jobs
from experiments.quality.scenarios import HELD_ASIDE, SCENARIOS, TUNING

RIVALS, OURS = RESULTS / "rivals.csv", RESULTS / "moaac.csv"
_GROUPS = {"tuning": TUNING, "held-aside": HELD_ASIDE, "all": SCENARIOS}


def _run(given: argparse.Namespace) -> None:
    for setting in given.set:
        path, _, value = setting.partition("=")
        owner, _, name = path.rpartition(".")
        getattr(resolve_name(owner), name)  # a mistyped name must not pass for an ablation
        setattr(resolve_name(owner), name, ast.literal_eval(value))
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    run_jobs(
        jobs_for(given.configurators, _scenarios(given), given.budgets, seeds), given.results, given.label
    )
    _compare(given)


def _compare(given: argparse.Namespace) -> None:
    rows = read_results([RIVALS, given.results])
    print(comparison(rows, _scenarios(given), given.budgets))


def _rivals(given: argparse.Namespace) -> None:
    jobs = (job for job in rival_jobs() if job.scenario in _scenarios(given))
    run_jobs(takewhile(lambda _: time.process_time() < 60 * given.minutes, jobs), RIVALS)


def _report(given: argparse.Namespace) -> None:
    from experiments.quality.report import write_report

    write_report(read_results([RIVALS, *given.results]), given.out, given.subject)


def _scenarios(given: argparse.Namespace) -> list[str]:
    return [name for each in given.scenarios for name in _GROUPS.get(each, [each])]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.quality")
    commands = parser.add_subparsers(required=True)
    filters = argparse.ArgumentParser(add_help=False)
    filters.add_argument("-s", "--scenarios", nargs="+", default=["tuning"], choices=[*_GROUPS, *SCENARIOS])
    filters.add_argument("-b", "--budgets", nargs="+", type=int, default=BUDGETS)
    filters.add_argument("-r", "--results", type=Path, default=OURS)

    run = commands.add_parser("run", parents=[filters], help="run what the results file lacks, and compare")
    run.add_argument("-c", "--configurators", nargs="+", default=["mosmac"])
    run.add_argument("-n", "--seeds", type=int, default=10, help="how many")
    run.add_argument("--first-seed", type=int, default=0)
    run.add_argument("-l", "--label", default="", help="store the results as CONFIGURATOR@LABEL")
    run.add_argument("--set", nargs="+", default=[], metavar="MODULE.NAME=VALUE", help="change constants")
    run.set_defaults(command=_run)

    compare = commands.add_parser("compare", parents=[filters], help="a quick table against the rivals")
    compare.set_defaults(command=_compare)

    rivals = commands.add_parser("rivals", help="run what the rivals' stored results lack")
    rivals.add_argument("-s", "--scenarios", nargs="+", default=["all"], choices=[*_GROUPS, *SCENARIOS])
    rivals.add_argument("--minutes", type=float, default=math.inf, help="CPU time after which no run starts")
    rivals.set_defaults(command=_rivals)

    report = commands.add_parser("report", help="write report.md and curves.png")
    report.add_argument("-r", "--results", nargs="+", type=Path, default=[OURS])
    report.add_argument("-o", "--out", type=Path, default=RESULTS)
    report.add_argument("--subject", default="mosmac", help="the configurator to judge, such as mosmac@LABEL")
    report.set_defaults(command=_report)

    frozen = commands.add_parser("freeze", help="find a new scenario's reference point and best hypervolume")
    frozen.add_argument("scenario", choices=SCENARIOS)
    frozen.add_argument("scorings", type=int)
    frozen.set_defaults(command=lambda given: freeze(given.scenario, given.scorings))

    given = parser.parse_args()
    with threadpool_limits(1):
        given.command(given)


if __name__ == "__main__":
    main()
