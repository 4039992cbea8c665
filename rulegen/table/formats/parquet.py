"""Parquet."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from rulegen.errors import InputError
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.frames import read_lazily
from rulegen.table.options import ReadOptions
from rulegen.table.streams import Source

MAGIC = b"PAR1"


def read(source: Source, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    with source.on_disk() as path:
        try:
            frame = pl.scan_parquet(path, glob=False)
            size, done = frame.select(pl.len()).collect().item(), 0
            for chunk in read_lazily(frame, wanted, source.name):
                done += chunk.size
                yield replace(chunk, share_read=done / max(size, 1))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"The Parquet file is damaged: {cause}", path=source.name) from error
