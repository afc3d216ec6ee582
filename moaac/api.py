"""The two ways to search from Python: `configure` runs the trials, `Search` leaves that to the caller."""

import inspect
import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

from moaac.errors import unknown
from moaac.execution.command import Command
from moaac.execution.executors import check_workers
from moaac.execution.loop import run_search
from moaac.origin import remember, remember_objects
from moaac.results.result import Result
from moaac.scenario import build_scenario
from moaac.search.session import Session
from moaac.store import Store
from moaac.target import Target


def configure(
    target: Any,
    space: Any = None,
    objectives: Mapping[str, str] | Iterable[str] | None = None,
    instances: Any = None,
    *,
    trials: int | None = None,
    seed: int = 0,
    configurator: str = "mosmac",
    deterministic: bool = False,
    features: Any = None,
    fixed: Mapping[str, Any] | None = None,
    free: Iterable[str] = (),
    start: Any = None,
    options: Mapping[str, Any] | None = None,
    max_incumbents: int = 10,
    timeout: float | None = None,
    memory_limit: float | None = None,
    time_limit: float | None = None,
    workers: int = 1,
    scheduler: Any = None,
    repeatable: bool = False,
    out: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    **mistyped: Any,
) -> Result:
    """Search for the configurations of `target` that trade the objectives off best.

    Args:
        target: a function `(config, instance, seed) -> {objective: value}`, a `Command` or a built-in's name.
        space: a ConfigSpace object, a file or a dict. Built-in targets bring their own.
        objectives: each objective's direction, "min" or "max". For a built-in target, names are enough.
        instances: a list, a named set, a glob or a file. With none, the target gets None.
        trials: the total budget, earlier runs in `out` included. 500 unless there is a `time_limit`.
        seed: the same seed gives the same search.
        configurator: the search method; `moaac list` names them.
        deterministic: the target ignores its seed, so each instance is run only once per configuration.
        features: numbers that describe each instance, as a CSV file, DataFrame or dict.
        fixed: parameters to hold at a value.
        free: parameters that the target holds at their default unless asked, such as `mu`.
        start: configurations to try first, or earlier trials to learn from.
        options: settings of a built-in target, such as `{"evaluations": 5000}`.
        max_incumbents: the most configurations to return.
        timeout: seconds per trial.
        memory_limit: megabytes per trial.
        time_limit: seconds for this call.
        workers: how many trials run at once, in local processes.
        scheduler: a Dask client, cluster or scheduler address to run the trials on.
        repeatable: with several workers, use results in the order asked, so that runs are identical.
        out: a folder that keeps every trial. Calling again resumes or extends the search.
        progress: show a progress bar; by default, on a terminal or in a notebook.

    Ctrl-C and SIGTERM raise a KeyboardInterrupt whose `.result` is the search so far.
    """
    _refuse(mistyped, configure)
    workers = check_workers(workers, scheduler)
    scenario = build_scenario(
        target,
        space=space,
        objectives=objectives,
        instances=instances,
        features=features,
        trials=trials,
        seed=seed,
        configurator=configurator,
        deterministic=deterministic,
        timeout=timeout,
        memory_limit=memory_limit,
        time_limit=time_limit,
        max_incumbents=max_incumbents,
        fixed=fixed,
        free=free,
        options=options,
        start=start,
    )
    with Store(out, write=True) as store:
        session = Session(scenario, store)
        remember_objects(store, scenario.space)
        if isinstance(scenario.target, Command):
            remember(store, "cwd", scenario.target.cwd)
        run_search(session, workers=workers, scheduler=scheduler, repeatable=repeatable, progress=progress)
        return session.result()


class Search(Session):
    """A search whose trials the caller runs. It takes the options of `configure` that define a search.

    with moaac.Search(space, {"error": "min"}, trials=100) as search:
        while trial := search.ask():
            search.tell(trial, target(trial.config, trial.instance, trial.seed))
    result = search.result()
    """

    def __init__(
        self,
        space: Any,
        objectives: Mapping[str, str],
        instances: Any = None,
        *,
        out: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        _refuse(options, build_scenario, but=("target", "options", "timeout", "memory_limit", "time_limit"))
        scenario = build_scenario(
            _Caller(), space=space, objectives=objectives, instances=instances, **options
        )
        self._final: Result | None = None
        store = Store(out, write=True)
        try:
            super().__init__(scenario, store)
            remember_objects(store, scenario.space)
        except BaseException:
            store.close()
            raise

    def result(self) -> Result:
        return self._final or super().result()

    def close(self) -> None:
        """Release the output folder. Trials that were asked for and not told are repeated on a resume."""
        if self._final is None:
            with self._store:
                self._running.clear()
                self.stop("interrupted")
                self._final = self.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class _Caller(Target):
    name = "target"


def _refuse(options: Iterable[str], function: Any, but: Iterable[str] = ()) -> None:
    known = [name for name in inspect.signature(function).parameters if name not in (*but, "mistyped")]
    for option in options:
        if option not in known:
            raise unknown("option", option, known)
