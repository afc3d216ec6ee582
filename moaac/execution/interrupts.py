"""Ctrl-C and SIGTERM: noted at any moment, and acted on only where nothing can be torn."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from moaac.execution.processes import descendants, kill_all


class Interrupted(KeyboardInterrupt):
    """A search or a campaign was stopped by `signal`. `result` is what it had found."""

    def __init__(self, result: Any, number: int) -> None:
        self.result, self.signal = result, signal.Signals(number)
        super().__init__(f"The search was stopped by {self.signal.name}.")


class Interrupts:
    """Inside `with`, a signal raises KeyboardInterrupt only within `allowed()`. Main thread only."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._allowed = False
        self._spared: set[Any] | None = None
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._pid = os.getpid()
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    self._handlers[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *error: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def end_new_children(self) -> None:
        """Make a signal kill the processes started from now on, before their parents can orphan them."""
        self._spared = set(descendants(os.getpid()))

    @contextmanager
    def allowed(self) -> Iterator[None]:
        self._allowed = True
        try:
            self.raise_if_received()
            yield
        finally:
            self._allowed = False
        self.raise_if_received()  # a target may have swallowed it, and returned a result that is cut short

    def raise_if_received(self) -> None:
        if self.received is not None:
            raise KeyboardInterrupt

    def _handle(self, number: int, frame: object) -> None:
        if os.getpid() != self._pid:  # a target's forked child, which its parent wants to end
            signal.signal(number, signal.SIG_DFL)
            os.kill(os.getpid(), number)
        self.received = self.received or number
        if self._spared is not None:
            kill_all(set(descendants(self._pid)) - self._spared)
        if self._allowed:
            self._allowed = False
            raise KeyboardInterrupt
