"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from rulegen.errors import InputError
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.frames import read_lazily
from rulegen.table.io.streams import Source
from rulegen.table.options import ReadOptions

MAGIC = b"PAR1"


def read(
    source: Source, options: ReadOptions, wanted: Wanted, rows: range | None = None
) -> Iterator[Chunk]:
    with source.on_disk() as path, _reporting_damage(source.name):
        rows = range(count_rows(path, source.name)) if rows is None else rows
        frame, done = pl.scan_parquet(path, glob=False).slice(rows.start, len(rows)), 0
        for chunk in read_lazily(frame, wanted, source.name):
            places = range(rows.start + done + 1, rows.start + done + chunk.size + 1)
            done += chunk.size
            yield replace(chunk, places=places, share_read=done / max(len(rows), 1))


def count_rows(path: Path, name: str) -> int:
    with _reporting_damage(name):
        return int(pl.scan_parquet(path, glob=False).select(pl.len()).collect().item())


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"The Parquet file is damaged: {cause}", path=name) from error
