"""The seam between the loop and whatever runs its jobs. Nothing here knows what a trial is."""

from concurrent.futures import Future
from typing import Any, Literal, NamedTuple, Protocol


class Work(Protocol):
    """What workers do. It is pickled once, so it holds everything that jobs share."""

    def warm_up(self) -> None:
        """Called before a process takes jobs, outside any job's limits."""

    def __call__(self, argument: Any, /) -> Any:
        """One job. What it returns must be picklable."""


class Job(NamedTuple):
    argument: Any
    timeout: float | None = None  # seconds
    memory_limit: float | None = None  # megabytes that the job may add to its worker
    lane: int | None = None  # counts from 0; the jobs of a lane stay with one worker where they can


class Cut(NamedTuple):
    """Stands for the result of a job that passed a limit, raised, or took its worker down."""

    cause: Literal["timeout", "memory_limit", "crash"]
    seconds: float
    message: str


class Executor(Protocol):
    @property
    def capacity(self) -> int:
        """How many jobs can run at once, at present. More may be submitted, and wait their turn."""

    def submit(self, job: Job) -> Future[Any]:
        """The future gives the work's result or a `Cut`. It raises only if no job can run at all."""

    def close(self) -> None:
        """End running jobs, whose results are lost, and every process that they started."""
