"""What goes to stderr: notes, warnings and, on a terminal, a status line for long work."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rulegen.progress import log, steps

if TYPE_CHECKING:
    from rich.status import Status

_QUIET_SECONDS = 1.5


class _Console(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._step = ""
        self._showing_steps = False
        self._status: Status | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == steps.name:
            self._step = record.getMessage()
            self._refresh()
        else:
            prefix = "Warning: " if record.levelno >= logging.WARNING else ""
            print(prefix + record.getMessage(), file=sys.stderr, flush=True)

    def start_showing_steps(self) -> None:
        assert self.lock is not None
        with self.lock:
            self._showing_steps = True
            self._refresh()

    def _refresh(self) -> None:
        if self._status is not None and not self._step:
            self._status.stop()
            self._status = None
        if not (self._showing_steps and self._step):
            return
        from rich.console import Console
        from rich.text import Text

        if self._status is None:
            self._status = Console(stderr=True).status("")
            self._status.start()
        self._status.update(Text(self._step))


def clear_status() -> None:
    """Take the status line down. Call it before printing results, which would run into it."""
    steps.debug("")


@contextmanager
def console() -> Iterator[None]:
    handler, level = _Console(), log.level
    timer = threading.Timer(_QUIET_SECONDS, handler.start_showing_steps)
    if sys.stderr.isatty():
        timer.start()
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        timer.cancel()
        clear_status()
        log.removeHandler(handler)
        log.setLevel(level)
