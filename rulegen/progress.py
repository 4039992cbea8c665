"""Progress and warnings from the stages. They only log; the command line decides what to show."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("rulegen")
steps = logging.getLogger("rulegen.steps")


def step(doing: str) -> None:
    """Name the current work, for the status line that a long run shows on a terminal."""
    steps.debug(doing)


@contextmanager
def one_step(doing: str) -> Iterator[None]:
    """Name work that repeats smaller steps, and keep those off the status line."""
    step(doing)
    was_disabled, steps.disabled = steps.disabled, True
    try:
        yield
    finally:
        steps.disabled = was_disabled
