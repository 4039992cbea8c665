"""How stages speak while they work. They only log; the command line decides what to show."""

import logging

log = logging.getLogger("rulegen")
steps = logging.getLogger("rulegen.steps")


def step(doing: str) -> None:
    """Name the work in hand, for the status line that a long run shows on a terminal."""
    steps.debug(doing)
