"""Odd shapes of table, each beside one with a tenth of what makes it odd."""

from collections.abc import Iterator, Sequence
from functools import partial

import click

from benchmarks.generated import Shape
from benchmarks.markdown import Row, at_most, megabytes, print_table, rows_for
from benchmarks.measure import attempt
from benchmarks.subjects import scratch
from benchmarks.suites.scale import training_allowance
from benchmarks.suites.train import cost_cells, run_rulegen

_SHAPES = {
    "200 rows": (Shape(rows=200), Shape(rows=20)),
    "5 columns": (Shape(rows=300_000, columns=5), Shape(rows=30_000, columns=5)),
    "1,000 columns": (Shape(rows=20_000, columns=1_000), Shape(rows=20_000, columns=100)),
    "200 classes": (Shape(classes=200), Shape(classes=20)),
    "100,000 categories": (
        Shape(rows=500_000, columns=5, categories=100_000),
        Shape(rows=50_000, columns=5, categories=10_000),
    ),
    "noisy labels": (Shape(rows=300_000, noise=0.2), Shape(rows=30_000, noise=0.2)),
    "noisy, 200 classes": (
        Shape(rows=50_000, classes=200, noise=0.2),
        Shape(rows=5_000, classes=200, noise=0.2),
    ),
}


@click.command()
@click.option("--shape", "names", type=click.Choice(_SHAPES), multiple=True, default=(*_SHAPES,))
def shapes(names: Sequence[str]) -> None:
    """The whole of `rulegen train` on generated tables of odd shapes."""
    figures = ["time", "peak memory", "accuracy", "conditions"]
    print_table(
        ["shape", "rows by columns", *figures, "time over a tenth's"],
        rows_for({name: _SHAPES[name] for name in names}, _rows),
        "Odd shapes (generated)",
    )


def _rows(pair: tuple[Shape, Shape]) -> Iterator[Row]:
    with scratch() as folder:
        whole, tenth = (attempt(str(s), partial(run_rulegen, s.pair(), folder)) for s in pair)
    size = f"{pair[0].rows:,} by {pair[0].columns:,}"
    took, _, *quality = cost_cells(whole)
    memory = at_most(training_allowance(pair[0]), whole.peak_bytes, megabytes)
    yield [size, took, memory, *quality, at_most(10, whole.seconds / tenth.seconds)]
