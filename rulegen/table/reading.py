"""Any data, as a run of chunks of the rows that `--where` picks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np
import polars as pl

from rulegen.errors import InputError
from rulegen.findings.inputs import InputFile
from rulegen.model.condition import Mask
from rulegen.model.values import MISSING_SPELLINGS, PADDING
from rulegen.progress import log
from rulegen.table.chunk import TEXT, Chunk, Wanted, with_columns
from rulegen.table.formats import frames, read_source
from rulegen.table.header import TIMESTAMP, Header
from rulegen.table.io.pieces import Piece
from rulegen.table.io.sources import File, list_files
from rulegen.table.io.streams import unpacked
from rulegen.table.options import Data, ReadOptions
from rulegen.table.where import Where

IN_MEMORY = "table in memory"


def describe_inputs(data: Data, rows: Mapping[str, int]) -> tuple[InputFile, ...]:
    """The provenance of the data, given the rows that were read from each source."""
    files = list_files(data) or [File(IN_MEMORY, None)]
    return tuple(InputFile(file.name, file.sha256(), rows.get(file.name, 0)) for file in files)


def read_chunks(data: Data, options: ReadOptions, wanted: Wanted) -> Iterator[tuple[str, Chunk]]:
    """Each chunk with the name of its source."""
    where = Where(options.where or options.policy_where)

    def wanted_too(header: Header) -> Mapping[str, int]:
        return {**wanted(header), **dict.fromkeys(header.keys_of(where.names), TEXT)}

    needed = (*options.needed, *where.names) if options.needed else ()
    needed += ("date", "time", "tz") if TIMESTAMP in needed else ()
    paths, warned = set(), False
    for name, chunk in _all_chunks(data, replace(options, needed=needed), wanted_too):
        paths.add(chunk.path)
        if options.where or chunk.ragged:
            chosen = where.chosen(chunk)
            if chunk.ragged:
                _check_ragged(chunk, chosen, warn=not warned)
                warned = True
            chunk = chunk.filter(chosen) if options.where else chunk
        yield name, chunk
    if options.where:
        where.check(paths.pop() if len(paths) == 1 else None)


def _check_ragged(chunk: Chunk, chosen: Mask, warn: bool) -> None:
    """A log may mix kinds of record, each with its own width."""
    if lines := np.asarray(chunk.places)[chosen & chunk.is_ragged()].tolist():
        raise InputError(chunk.ragged[lines[0]], path=chunk.path, line=lines[0])
    if warn:
        first = min(chunk.ragged)
        log.warning(f"{chunk.path}: --where excludes rows of another width, as on line {first}.")


def _all_chunks(data: Data, options: ReadOptions, wanted: Wanted) -> Iterator[tuple[str, Chunk]]:
    files = list_files(data)
    if files is None:
        chunks = with_columns(partial(frames.read, data, options), wanted, _added)
        yield from ((IN_MEMORY, chunk) for chunk in chunks)
        return
    sizes = [file.size or 0 for file in files]
    total = sum(sizes)
    for file, size, done in zip(files, sizes, accumulate(sizes, initial=0), strict=False):
        read = partial(_file_chunks, file, options)
        for chunk in with_columns(read, wanted, partial(_added, partition=file.partition)):
            share = (done + chunk.share_read * size) / total if chunk.share_read and total else None
            yield file.name, chunk if isinstance(file, Piece) else replace(chunk, share_read=share)


def _added(header: Header, partition: Iterable[tuple[str, str | None]] = ()) -> dict[str, pl.Expr]:
    """What a file's folders say, and one time from a pair such as `Start Date` and `Start Time`."""
    columns = {name: pl.lit(value, pl.String) for name, value in partition}
    pairs = ((h.key, h.key[: -len("date")] + "time") for h in header if h.key.endswith("date"))
    if pair := next((pair for pair in pairs if pair[1] in header.keys), None):
        date, time = (
            pl.col(key).str.strip_chars(PADDING).replace(MISSING_SPELLINGS, None) for key in pair
        )
        if "tz" in header.keys:  # FortiGate's offset
            time += pl.col("tz").str.strip_chars(PADDING).str.extract(r"^([+-].+)").fill_null("")
        # pandas and Excel may hold a day as its midnight.
        columns[TIMESTAMP] = date.str.replace(r"[T ]00:00:00(\.0+)?$", "") + " " + time
    return columns


def _file_chunks(file: File, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    if isinstance(file, Piece):
        yield from file.chunks(options, wanted)
        return
    with file.open() as packed:
        for source in unpacked(packed, file.size):
            for chunk in read_source(source, options, wanted):
                yield replace(chunk, share_read=chunk.share_read or packed.share_read())
