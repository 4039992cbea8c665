"""Results as tables that the docs can quote."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import click

from benchmarks.measure import Cost, attempt, call

Row = Sequence[object]
Subject = TypeVar("Subject")


def print_table(header: Sequence[str], rows: Iterable[Row], title: str = "") -> None:
    """Print each row as soon as it is measured."""
    if title:
        click.echo(f"### {title}\n")
    _print_row(header)
    _print_row(["---"] * len(header))
    for row in rows:
        _print_row([*row, *[""] * (len(header) - len(row))])
    click.echo()


def _print_row(cells: Row) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")


def rows_for(
    subjects: Mapping[str, Subject], measure: Callable[[Subject], Iterable[Row]]
) -> Iterator[Row]:
    """Each subject's rows, led by its name; if it cannot be measured, one row that says why."""
    for name, subject in subjects.items():
        rows: list[Row] = []
        cost = attempt(name, call(rows.extend, _lazily(measure, subject)))
        yield from ([name, *row] for row in rows)
        if not cost:
            yield [name, cost.excuse]


def _lazily(measure: Callable[[Subject], Iterable[Row]], subject: Subject) -> Iterator[Row]:
    yield from measure(subject)


def duration(cost: Cost) -> str:
    if not cost:
        return cost.excuse
    for unit, name in ((1e-6, "µs"), (1e-3, "ms")):
        if cost.seconds < 999.5 * unit:
            return f"{cost.seconds / unit:.3g} {name}"
    return f"{cost.seconds:.3g} s"


def megabytes(count: float) -> str:
    return "" if math.isnan(count) else f"{count / 1e6:,.0f} MB"


def times(ratio: float) -> str:
    return "not measured" if math.isnan(ratio) else f"{ratio:.2f}x"


def at_least(target: float, value: float, show: Callable[[float], str] = times) -> str:
    return _judged(value, value >= target, show(value), f"at least {show(target)}")


def at_most(target: float, value: float, show: Callable[[float], str] = times) -> str:
    return _judged(value, value <= target, show(value), f"at most {show(target)}")


def _judged(value: float, met: bool, shown: str, target: str) -> str:
    target = target.replace(".00x", "x")
    if math.isnan(value):
        return f"not measured ({target})"
    return f"{shown}, {'met' if met else '**missed**'} ({target})"
