"""Starts a program from a tiny process and reports on it: `python -I -S launcher.py FD PROGRAM ARGUMENT...`.

The peak memory that the kernel gives for a process includes that of the one that started it, so a
worker cannot measure a small program itself. Every import here would raise the smallest measurable peak.
"""

import _signal  # type: ignore[import-not-found,unused-ignore]
import posix
import sys
import time

if __name__ == "__main__":
    report, argv = int(sys.argv[1]), sys.argv[2:]
    posix.set_inheritable(report, False)  # type: ignore[attr-defined,unused-ignore]
    for ignored_by_python in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(ignored_by_python, _signal.SIG_DFL)
    started = time.perf_counter()
    pid = posix.fork()
    if pid == 0:
        try:
            posix.execv(argv[0], argv)
        except OSError as error:
            print(f"Cannot start {argv[0]}: {error.strerror}.", file=sys.stderr, flush=True)
        posix._exit(127)
    _, status, usage = posix.wait4(pid, 0)
    figures = (status, time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
    posix.write(report, " ".join(map(str, figures)).encode())
    posix._exit(0)
