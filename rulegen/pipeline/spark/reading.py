"""Any data as pieces, each of which is read with the one-machine readers."""

import operator
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import polars as pl

from rulegen.cluster import Cluster, is_spark_frame
from rulegen.cluster.frames import digested
from rulegen.errors import InputError
from rulegen.findings.inputs import InputFile
from rulegen.model.parts import Parts
from rulegen.numerics.threads import OnePart
from rulegen.table import Data, describe_inputs
from rulegen.table.io.pieces import Excerpt, FramePiece, Piece, cut
from rulegen.table.io.sources import File, list_files
from rulegen.table.where import one_of_several_pieces

Result = TypeVar("Result")
Files = tuple[InputFile, ...]
Measure = Callable[[Data], tuple[Result, Mapping[str, int]]]
"""Picklable. It reads all of some data, and gives a result and the rows of each source."""

_FRAME = "Spark frame"


def measured(
    cluster: Cluster | None,
    data: Data,
    measure: Measure[Result],
    add: Callable[[Result, Result], Result] = operator.add,
) -> tuple[Result, Files]:
    """The sum of the pieces' results, in one pass, and the files that were read."""
    each, both = partial(_of_piece, partial(with_files, measure)), partial(_added, add)
    total, error = read(cluster, data, lambda pieces: pieces.total(each, partial(_either, both)))
    if error:
        raise error
    return total[0], total[1]


def mapped(
    cluster: Cluster, data: Data, frames: Callable[[Data], Iterable[pl.DataFrame]]
) -> Parts[list[pl.DataFrame]]:
    """The frames that each piece gives, kept on the executors. Bad input is refused first."""

    def work(pieces: Parts[Data]) -> Parts[list[pl.DataFrame]]:
        parts = pieces.map(partial(_of_piece, partial(_listed, frames)))
        errors = parts.total(_error)
        if all(errors) and errors[0]:
            raise errors[0]
        return parts.map(operator.itemgetter(0))

    return read(cluster, data, work)


def read(cluster: Cluster | None, data: Data, work: Callable[[Parts[Data]], Result]) -> Result:
    """`work` must read every row, for that is what shows that text was cut at sound places."""
    if cluster is None:
        return work(OnePart(data))
    if is_spark_frame(data):
        return work(_of_frame(cluster, data, _FRAME))
    if locations := _locations(data):
        frame = cluster.session.read.parquet(*locations)
        return work(_of_frame(cluster, frame, ", ".join(locations)))
    files = list_files(data)
    if files is None or any(isinstance(file, Piece) for file in files):  # frames in memory
        return work(cluster.parallelized([data]))
    runs = cut(files, cluster.cores, excerpts=True)
    try:
        return work(cluster.parallelized(runs))
    except InputError as error:
        excerpted = {piece.name for run in runs for piece in run if isinstance(piece, Excerpt)}
        if error.line is None or error.path not in excerpted:
            raise
    return work(cluster.parallelized(cut(files, cluster.cores, excerpts=False)))


def local(data: Data) -> Data:
    """None for data that only Spark can reach."""
    return None if is_spark_frame(data) or _locations(data) else data


def is_location(name: object) -> bool:
    """Such as `s3a://bucket/flows`, which only Spark can reach."""
    return isinstance(name, str) and "://" in name


def _locations(data: Data) -> list[str]:
    names = data if isinstance(data, list | tuple) else [data]
    locations = list(filter(is_location, names))
    if locations and len(locations) < len(names):
        other = os.fspath(next(name for name in names if not is_location(name)))
        raise InputError(f"A path cannot be read together with {locations[0]}.", path=other)
    return locations


def _of_frame(cluster: Cluster, frame: Data, name: str) -> Parts[Data]:
    return cluster.distributed(digested(frame, partial(_frame_pieces, name)))


def _frame_pieces(name: str, batches: Iterable[pl.DataFrame]) -> Iterator[File]:
    return (FramePiece(name, None, batch) for batch in batches)


def _listed(frames: Callable[[Data], Iterable[pl.DataFrame]], data: Data) -> list[pl.DataFrame]:
    return list(frames(data))


def _of_piece(work: Callable[[Data], Result], data: Data) -> tuple[Result, InputError | None]:
    """With the error to raise if no other piece has a row to use either."""
    with one_of_several_pieces() as noted:
        return work(data), next(iter(noted), None)


def _error(piece: tuple[Any, InputError | None]) -> list[InputError | None]:
    return [piece[1]]


def _either(add: Callable[[Any, Any], Any], one: Any, other: Any) -> Any:
    return add(one[0], other[0]), other[1] and one[1]


def with_files(measure: Measure[Result], data: Data) -> tuple[Result, Files]:
    result, sizes = measure(data)
    files: dict[str, InputFile] = {}
    for file in describe_inputs(data, sizes):
        files.setdefault(file.name, file)  # of a file's pieces, the first has its hash
    return result, tuple(files.values())


def summed(
    parts: Parts[Any],
    measure: Callable[[Any], tuple[Result, Files]],
    add: Callable[[Result, Result], Result] = operator.add,
) -> tuple[Result, Files]:
    total: tuple[Result, Files] = parts.total(measure, partial(_added, add))
    return total


def _added(
    add: Callable[[Result, Result], Result], one: tuple[Result, Files], other: tuple[Result, Files]
) -> tuple[Result, Files]:
    files = {file.name: file for file in one[1]}
    for file in other[1]:
        if known := files.get(file.name):
            file = replace(file, sha256=known.sha256 or file.sha256, rows=known.rows + file.rows)
        files[file.name] = file
    return add(one[0], other[0]), tuple(files.values())
