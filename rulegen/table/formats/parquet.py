"""Parquet."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from rulegen.errors import InputError
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.frames import read_lazily, unnested
from rulegen.table.io.streams import Source
from rulegen.table.options import ReadOptions

MAGIC = b"PAR1"
_MOST_DIGITS = 38


def read(
    source: Source, options: ReadOptions, wanted: Wanted, rows: range | None = None
) -> Iterator[Chunk]:
    with source.on_disk() as path, _reporting_damage(source.name):
        rows = range(count_rows(path, source.name)) if rows is None else rows
        frame, done = _readable(path, source.name).slice(rows.start, len(rows)), 0
        for chunk in read_lazily(frame, wanted, source.name):
            places = range(rows.start + done + 1, rows.start + done + chunk.size + 1)
            done += chunk.size
            yield replace(chunk, places=places, share_read=done / max(len(rows), 1))


def count_rows(path: Path, name: str) -> int:
    with _reporting_damage(name):
        return int(_scan(path).select(pl.len()).collect().item())


def _scan(path: Path) -> pl.LazyFrame:
    # Without this, Polars panics at a time zone such as +05:30. Parquet's times are UTC anyway.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    return unnested(pl.scan_parquet(path, glob=False))


def _readable(path: Path, name: str) -> pl.LazyFrame:
    """With times in UTC, and decimals that are too wide for Polars as text."""
    frame = _scan(path).with_columns(
        pl.selectors.datetime(time_zone="*").dt.convert_time_zone("UTC")
    )
    schema = frame.collect_schema()
    wide = [
        n for n, t in schema.items() if isinstance(t, pl.Decimal) and t.precision > _MOST_DIGITS
    ]
    if not wide:
        return frame
    try:
        from pyarrow import parquet
    except ImportError:
        problem = (
            f"Its decimals have more than {_MOST_DIGITS} digits. Install pyarrow to read them."
        )
        raise InputError(problem, path=name, column=wide[0]) from None
    cells = parquet.read_table(path, columns=wide).columns
    texts = pl.LazyFrame({n: pl.Series(c.cast("string")) for n, c in zip(wide, cells, strict=True)})
    names = map(pl.selectors.by_name, schema)
    return pl.concat([frame.drop(wide), texts], how="horizontal").select(names)


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"The Parquet file is damaged, or holds what cannot be read: {cause}", path=name
        ) from error
