"""The figures behind the report's charts, which `charts.html.j2` draws."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rulegen.findings.pruning import PruningStep

Point = tuple[int, float]
"""A tree's leaves, and its accuracy."""

_MOST_BARS = 12
_MOST_POINTS = 60
_FEWEST_POINTS = 8
_ZOOM = 10


def shares(amounts: Mapping[str, float]) -> list[tuple[str, float]]:
    """Each name's share of the total, the largest first and the smallest as one."""
    ranked = [(name, amount) for name, amount in Counter(amounts).most_common() if amount]
    if len(ranked) > _MOST_BARS:
        rest = ranked[_MOST_BARS - 1 :]
        ranked[_MOST_BARS - 1 :] = [(f"{len(rest):,} others", sum(a for _, a in rest))]
    total = sum(amount for _, amount in ranked)
    return [(name, amount / total) for name, amount in ranked]


@dataclass(frozen=True)
class Curve:
    """Validation accuracy along the pruning path."""

    points: list[Point]
    chosen: Point | None
    x_ticks: list[float]
    y_ticks: list[float]


def accuracy_by_size(steps: Sequence[PruningStep]) -> Curve | None:
    points = sorted((s.leaves, s.accuracy) for s in steps if s.accuracy is not None)
    if len(points) < 2:
        return None
    chosen = [(s.leaves, s.accuracy) for s in steps if s.chosen and s.accuracy is not None]
    points = _around(points, chosen[0]) if chosen else points
    points = sorted({*points[:: 1 + len(points) // _MOST_POINTS], *chosen, points[-1]})
    accuracies = [accuracy for _, accuracy in points]
    low = min(min(accuracies), max(accuracies) - 1e-4)
    x_ticks, y_ticks = _ticks(0, max(points[-1][0], 5)), _ticks(low, max(accuracies))
    return Curve(points, chosen[0] if chosen else None, x_ticks, y_ticks)


def _around(points: list[Point], chosen: Point) -> list[Point]:
    """Trees that are far larger, or far worse, would flatten the part that matters."""
    most_leaves, most_error = _ZOOM * chosen[0], _ZOOM * (1 - chosen[1])
    near = [point for point in points if point[0] <= most_leaves and 1 - point[1] <= most_error]
    return near if len(near) >= _FEWEST_POINTS else points


def _ticks(low: float, high: float) -> list[float]:
    """A few round numbers that span the range."""
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(size * power for size in (1, 2, 5, 10) if 5 * size * power >= high - low)
    return [n * step for n in range(math.floor(low / step), math.ceil(round(high / step, 6)) + 1)]
