"""The tables that the timed suites run on, and rulegen's default policy for each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

import rulegen
from benchmarks import CACHE
from benchmarks.generated import Shape
from benchmarks.markdown import Row, rows_for
from benchmarks.measure import AbsentError
from benchmarks.tables import TABLES, Pair, pair
from rulegen.pipeline.training.result import Result

MAIN_TABLES = ("nsl", "unsw", "kdd")
_GENERATED = {"generated-2k": Shape(rows=2_000), "generated-30k": Shape(rows=30_000)}


def table_option(*default: str) -> Callable[[Any], Any]:
    choice = click.Choice([*TABLES, *_GENERATED])
    return click.option(
        "--table", "tables", type=choice, multiple=True, default=default, show_default=True
    )


def rounds_option(default: int) -> Callable[[Any], Any]:
    text = "The best of this many runs counts."
    return click.option("--rounds", default=default, show_default=True, help=text)


def table_rows(tables: Sequence[str], measure: Callable[[Pair], Iterable[Row]]) -> Iterator[Row]:
    return rows_for({name: name for name in tables}, lambda name: measure(_pair(name)))


def _pair(name: str) -> Pair:
    try:
        return _GENERATED[name].pair() if name in _GENERATED else pair(name)
    except click.ClickException as absent:
        raise AbsentError(absent.message) from None


@cache
def trained(files: Pair) -> Result:
    return rulegen.train(files.train, test=files.test)


@contextmanager
def scratch() -> Iterator[Path]:
    CACHE.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=CACHE) as folder:
        yield Path(folder)
