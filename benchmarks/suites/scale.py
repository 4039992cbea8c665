"""Memory and time on millions of rows."""

from collections.abc import Iterator, Sequence

import click

from benchmarks.generated import Shape
from benchmarks.markdown import Row, at_most, duration, megabytes, print_table, rows_for
from benchmarks.measure import Cost, command_line, race
from benchmarks.subjects import scratch

_STREAMING_BYTES = 1e9


@click.command()
@click.option("--rows", "counts", type=int, multiple=True, default=[5_000_000], show_default=True)
def scale(counts: Sequence[int]) -> None:
    """`train`, `apply` and `evaluate` on a large generated table, and on a tenth of it."""
    print_table(
        ["rows", "file", "command", "time", "peak memory", "time over a tenth's"],
        rows_for({f"{count:,}": count for count in counts}, _rows),
        "Large tables (generated)",
    )


def training_allowance(shape: Shape) -> float:
    """The most bytes that `train` may hold."""
    return 2 * shape.pair().train.stat().st_size + 400e6


def _rows(count: int) -> Iterator[Row]:
    tenth, whole = _costs(count // 10), _costs(count)
    size = Shape(rows=count).pair().train.stat().st_size
    for name, cost in whole.items():
        most = training_allowance(Shape(rows=count)) if name == "train" else _STREAMING_BYTES
        memory = at_most(most, cost.peak_bytes, megabytes)
        growth = at_most(10, cost.seconds / tenth[name].seconds)
        yield [megabytes(size), f"`{name}`", duration(cost), memory, growth]


def _costs(count: int) -> dict[str, Cost]:
    table = Shape(rows=count).pair().train
    with scratch() as folder:
        commands = {
            "train": command_line("train", table, "-o", folder),
            "apply": command_line("apply", folder, table, "-o", folder / "verdicts.csv"),
            "evaluate": command_line("evaluate", folder, table),
        }
        return race(commands, rounds=1)
