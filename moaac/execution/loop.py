"""The one loop: ask, run, tell."""

import time

from moaac.display import progress_bar
from moaac.search.session import Session


def run_search(
    session: Session,
    *,
    workers: int = 1,
    scheduler: object = None,
    repeatable: bool = False,
    progress: bool | None = None,
) -> None:
    scenario = session.scenario
    scenario.target.warm_up(scenario.instances, tuple(scenario.objectives))
    with progress_bar(progress) as show:
        while (trial := session.ask()) is not None:
            started = time.perf_counter()
            try:
                returned = scenario.target.run(trial.call)
            except Exception as error:
                returned = error
            session.tell(trial, returned, time.perf_counter() - started)
            show(session.spent, session.spent / session.budget, session.front_size)
