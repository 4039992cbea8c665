"""Results as tables that the docs can quote."""

from collections.abc import Iterable, Sequence

import click


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as soon as it is measured."""
    _print_row(header)
    _print_row(["---"] * len(header))
    for row in rows:
        _print_row(row)
    click.echo()


def _print_row(cells: Sequence[object]) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")
