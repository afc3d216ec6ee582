"""A worker process: it runs one job after another until it is killed."""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NoReturn

from moaac.execution.jobs import Cut, Work
from moaac.execution.processes import become_guardian
from moaac.execution.shipping import Parcel, dumps, search_path

FRAMES_SHOWN = 4
_LONGEST_MESSAGE = 2000
_HOME = os.path.dirname(os.path.dirname(__file__))
_PLUMBING = (os.path.join(_HOME, "execution"), os.path.join(_HOME, "target.py"), "<frozen importlib")


def start_python(module: str, *files: int, env: Mapping[str, str] | None = None) -> subprocess.Popen[bytes]:
    """Run `module.main(*files)` in a new interpreter, which never runs the caller's script again.

    It has a session of its own, so Ctrl-C reaches only the caller, who decides what ends.
    """
    code = f"import sys; sys.path[:] = sys.argv[1:]; from {module} import main; main(*{files})"
    return subprocess.Popen(
        [sys.executable, "-c", code, *search_path()],
        stdin=subprocess.DEVNULL,
        pass_fds=files,
        env=env,
        start_new_session=True,
    )


def main(socket: int, crash_log: int) -> None:
    connection = Connection(socket)
    serve(connection, crash_log, connection.recv())


def load(parcel: Parcel) -> Work | str:
    """The work, warmed up, or else why it cannot be."""
    try:
        work = parcel.open()
        work.warm_up()
    except BaseException as error:
        return describe_error(error)
    return work


def serve(connection: Connection, crash_log: int, given: Parcel | Work) -> NoReturn:
    """Say None when ready, or else why not. Then answer each pickled argument with a pickled result."""
    try:
        become_guardian(signal.SIGKILL)
        faulthandler.enable(crash_log, all_threads=False)
        # If a job's own children held the connection, it would not close when this process dies.
        os.set_inheritable(connection.fileno(), False)
        os.register_at_fork(after_in_child=connection.close)
        work = load(given) if isinstance(given, Parcel) else given
        connection.send(work if isinstance(work, str) else None)
        while not isinstance(work, str):
            argument = connection.recv_bytes()
            started = time.perf_counter()
            try:
                result = dumps(work(pickle.loads(argument)))
            except BaseException as error:
                result = dumps(Cut("crash", time.perf_counter() - started, describe_error(error)))
            flush_output()
            connection.send_bytes(result)
    finally:
        os._exit(1)  # a forked worker must not unwind into its supervisor's code


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()


def describe_error(error: BaseException) -> str:
    """An exception, with the last few places on the way to where it was raised."""
    text = "".join(traceback.format_exception_only(error)).strip()[:_LONGEST_MESSAGE]
    frames = [each for each in traceback.extract_tb(error.__traceback__) if is_users(each.filename)]
    if len(frames) > FRAMES_SHOWN:
        del frames[1 : 1 - FRAMES_SHOWN]  # the first is the target's own line
    places = [f'  File "{each.filename}", line {each.lineno}, in {each.name}' for each in frames]
    return "\n".join([text, *places])


def is_users(place: str) -> bool:
    """Whether a file or a line of a traceback is about the work, and not about how it is run."""
    return not any(part in place for part in _PLUMBING)
