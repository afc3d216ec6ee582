"""Process trees: keeping hold of them, weighing them and ending them."""

import ctypes
import os
import signal
import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

import psutil

MEGABYTE = 2**20
LINUX = sys.platform == "linux"

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SHORTEST_PAUSE = 0.02
_PAUSE_PER_LOOK = 30  # so that watching takes about 3% of a core, however many processes there are
_guardian: int | None = None


def become_guardian(signal_on_parents_death: signal.Signals) -> None:
    """Adopt descendants whose parents end, so that not even a new session takes them out of reach."""
    global _guardian
    _guardian = os.getpid()
    if LINUX:
        prctl = ctypes.CDLL(None).prctl
        prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
        prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal_on_parents_death))


def is_guardian() -> bool:
    """Whether this is one of moaac's own processes, all of whose children come from trials."""
    return _guardian == os.getpid()


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def kill_all(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def kill_tree(pid: int) -> None:
    """Kill a child that has not been waited for, with its descendants and the group that it leads."""
    kill_all(descendants(pid))
    kill_group(pid)
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def end_children(spared: Collection[int] = ()) -> None:
    """Kill and wait for this process's children, and then for the orphans that they leave to it."""
    while has_children():
        ended = 0
        for child in psutil.Process().children():
            if child.pid not in spared:
                with suppress(psutil.Error, ChildProcessError):
                    child.kill()
                    os.waitpid(child.pid, 0)
                    ended += 1
        if not ended:
            return


def has_children() -> bool:
    if not LINUX:
        return bool(psutil.Process().children())
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def megabytes(processes: Sequence[psutil.Process]) -> float:
    """Resident memory. On Linux, pages that several processes share count once."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss if LINUX and processes[1:] else process.memory_info().rss
    return total / MEGABYTE


def pause_after(look_seconds: float) -> float:
    """How long to wait before weighing again."""
    return max(_SHORTEST_PAUSE, _PAUSE_PER_LOOK * look_seconds)


def ending(code: int) -> str:
    """An exit code in words. A negative one is a signal."""
    if code >= 0:
        return f"exited with code {code}"
    return f"was killed by signal {-code} ({signal.strsignal(-code)})"
