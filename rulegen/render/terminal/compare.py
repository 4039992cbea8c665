"""What `rulegen compare` prints."""

from typing import Any

from rulegen.findings.comparison import Comparison, Entry
from rulegen.phrases import option_name
from rulegen.render.environment import fill
from rulegen.render.terminal.layout import aligned
from rulegen.render.wording import percent

_FIGURES = (
    *(">training", ">cross-validated", ">±"),
    *(">depth", ">leaves", ">rules", ">conditions", ">items", ">seconds"),
)


def render_comparison(found: Comparison) -> str:
    best = found.best
    rows = ([*_cells(entry), "best" if entry is best else ""] for entry in found.entries)
    table = aligned([*map(option_name, best.options), *_FIGURES, ""], rows)
    return fill("terminal/compare.txt.j2", found=found, table=table, best=best)


def option_value(value: Any) -> str:
    return "none" if value is None else str(value)


def _cells(entry: Entry) -> list[str]:
    sizes = (entry.depth, entry.leaves, entry.rules, entry.conditions, entry.items)
    return [
        *map(option_value, entry.options.values()),
        percent(entry.training_accuracy),
        percent(entry.cv_accuracy),
        f"{100 * entry.cv_deviation:.2f}",
        *(f"{count:,}" for count in sizes),
        f"{entry.seconds:.3f}",
    ]
