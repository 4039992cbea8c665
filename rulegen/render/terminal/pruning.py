"""The cost-complexity path, for a terminal."""

from collections.abc import Sequence
from decimal import ROUND_UP, Context

from rulegen.findings.pruning import PruningStep
from rulegen.render.terminal.layout import aligned
from rulegen.render.wording import percent

_ALL_UP_TO = 20


def render_path(steps: Sequence[PruningStep]) -> str:
    """A long path shows its ends and the chosen step, and ever fewer steps away from that."""
    chosen = next((position for position, step in enumerate(steps) if step.chosen), 0)
    judged = steps[0].accuracy is not None

    def is_shown(position: int) -> bool:
        at_an_end = position in (0, len(steps) - 1)
        return len(steps) <= _ALL_UP_TO or at_an_end or abs(position - chosen).bit_count() <= 1

    rows = (_cells(step) for position, step in enumerate(steps) if is_shown(position))
    return aligned(("alpha", ">leaves", ">validated" if judged else "", ""), rows)


def _cells(step: PruningStep) -> tuple[str, ...]:
    accuracy = "" if step.accuracy is None else percent(step.accuracy)
    return _alpha(step.alpha), f"{step.leaves:,}", accuracy, "chosen" if step.chosen else ""


def _alpha(alpha: float) -> str:
    """Rounded up, so that as `--ccp-alpha` it gives this step and not the one before."""
    return f"{Context(prec=6, rounding=ROUND_UP).create_decimal(repr(alpha)).normalize():f}"
