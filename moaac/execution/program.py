"""One run of a program: within limits, measured, and with any amount of output."""

import os
import re
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from moaac.execution import processes

_LAUNCHER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py")))
_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024  # of ru_maxrss, in bytes
TAIL_BYTES = 4000
_LONGEST_LINE = 2**22
_LINES_KEPT = 16
_CHUNK = 2**16


@dataclass(frozen=True)
class Finished:
    code: int  # negative for a signal
    exceeded: Literal["timeout", "memory_limit"] | None
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak, if the program was weighed
    lines: list[str]  # the last lines of standard output that look like a result
    output: str  # the end of standard output, then that of standard error


def run_program(
    argv: Sequence[str],
    cwd: str,
    result_line: re.Pattern[bytes],
    timeout: float | None,
    memory_limit: float | None,
    weigh: bool,
) -> Finished:
    """Run `argv`, whose first item is a path, and end whatever it leaves behind."""
    weigh = weigh or memory_limit is not None
    readable, writable = os.pipe()
    with open(readable, "rb") as report:
        with open(writable, "wb"):
            started = time.perf_counter()
            process = subprocess.Popen(
                [*_LAUNCHER, str(writable), *argv] if weigh else argv,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                pass_fds=[writable] if weigh else [],
                process_group=0,
            )
        assert process.stdout and process.stderr
        waiter, out, err = _Waiter(process), _Reader(process.stdout, result_line), _Reader(process.stderr)
        try:
            exceeded, peak = _watch(waiter, started, timeout, memory_limit, weigh)
        finally:
            _clear_away(waiter)
        launched = report.read().split()
    status, seconds, cpu_seconds = waiter.status, waiter.ended - started, waiter.cpu_seconds
    if launched:
        status, seconds, cpu_seconds = int(launched[0]), float(launched[1]), float(launched[2])
        peak = max(peak, int(launched[3]) * _PEAK_UNIT / processes.MEGABYTE)
    if memory_limit is not None and peak > memory_limit:
        exceeded = "memory_limit"
    elif timeout is not None and seconds > timeout:
        exceeded = "timeout"
    output = "\n".join(filter(None, [out.tail(), err.tail()]))
    lines = [line.decode(errors="replace") for line in out.lines]
    return Finished(os.waitstatus_to_exitcode(status), exceeded, seconds, cpu_seconds, peak, lines, output)


def printable(output: bytes) -> str:
    """Output as text that cannot steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", output.decode(errors="replace")).strip()


class _Waiter(threading.Thread):
    """Notes the very moment at which a process ends, and what it used."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        super().__init__(daemon=True)
        self.process = process
        self.start()

    def run(self) -> None:
        _, self.status, usage = os.wait4(self.process.pid, 0)
        self.ended = time.perf_counter()
        self.cpu_seconds = usage.ru_utime + usage.ru_stime
        self.process.returncode = os.waitstatus_to_exitcode(self.status)


class _Reader(threading.Thread):
    """Drains a stream in constant memory, keeping its end and its last lines that match."""

    def __init__(self, stream: IO[bytes], wanted: re.Pattern[bytes] | None = None) -> None:
        super().__init__(daemon=True)
        self._stream, self._wanted, self._tail = stream, wanted, b""
        self.lines: deque[bytes] = deque(maxlen=_LINES_KEPT)
        self.start()

    def run(self) -> None:
        line = bytearray(b"\n")  # patterns begin with a newline, which is much faster to find than ^
        with self._stream:
            while chunk := self._stream.read(_CHUNK):
                self._tail = (self._tail + chunk)[-TAIL_BYTES:]
                whole, newline, rest = chunk.replace(b"\r", b"\n").rpartition(b"\n")
                if newline:
                    self._look_through(line + whole)
                    line = bytearray(newline)
                if len(line) < _LONGEST_LINE:
                    line += rest
        self._look_through(line)

    def tail(self) -> str:
        self.join(1.0)  # where orphans cannot be adopted, one may still hold the stream open
        return printable(self._tail)

    def _look_through(self, text: bytearray) -> None:
        if self._wanted is not None:
            self.lines.extend(self._wanted.findall(bytes(text)))


def _watch(
    waiter: _Waiter, started: float, timeout: float | None, memory_limit: float | None, weigh: bool
) -> tuple[Literal["timeout", "memory_limit"] | None, float]:
    """Wait until the program ends or passes a limit. Also gives the most that its processes held at once."""
    launcher, peak = waiter.process.pid, 0.0
    root = os.getpid() if processes.is_guardian() else launcher
    deadline = started + (threading.TIMEOUT_MAX if timeout is None else timeout)
    pause = processes.pause_after(0.0) if weigh else threading.TIMEOUT_MAX
    while (left := deadline - time.perf_counter()) > 0:
        waiter.join(min(left, pause))
        if not waiter.is_alive():
            return None, peak
        if weigh:
            before = time.thread_time()
            tree = [each for each in processes.descendants(root) if each.pid != launcher]
            peak = max(peak, processes.megabytes(tree))
            if memory_limit is not None and peak > memory_limit:
                return "memory_limit", peak
            pause = processes.pause_after(time.thread_time() - before)
    return "timeout", peak


def _clear_away(waiter: _Waiter) -> None:
    if waiter.is_alive():
        processes.kill_tree(waiter.process.pid)
        waiter.join()
    processes.kill_group(waiter.process.pid)
    if processes.is_guardian():
        processes.end_children()
