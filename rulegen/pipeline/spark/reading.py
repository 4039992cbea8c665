"""Any data as pieces on the executors, which read them with the one-machine readers."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import polars as pl

from rulegen.cluster import Cluster, Spread, is_spark_frame
from rulegen.cluster.frames import digested
from rulegen.errors import InputError
from rulegen.findings.inputs import InputFile
from rulegen.table import Data, describe_inputs
from rulegen.table.io.pieces import Excerpt, FramePiece, cut
from rulegen.table.io.sources import File, list_files

Result = TypeVar("Result")

_FRAME = "Spark frame"


def read(cluster: Cluster, data: Data, work: Callable[[Spread[Data]], Result]) -> Result:
    """`work` must read every row, for that is what shows that text was cut at sound places."""
    if is_spark_frame(data):
        return work(_of_frame(cluster, data, _FRAME))
    if locations := _locations(data):
        frame = cluster.session.read.parquet(*locations)
        return work(_of_frame(cluster, frame, ", ".join(locations)))
    files = list_files(data)
    if files is None:
        return work(cluster.dealt([data]))
    runs = cut(files, cluster.cores, excerpts=True)
    try:
        return work(cluster.dealt(runs))
    except InputError as error:
        excerpted = {piece.name for run in runs for piece in run if isinstance(piece, Excerpt)}
        if error.line is None or error.path not in excerpted:
            raise
    return work(cluster.dealt(cut(files, cluster.cores, excerpts=False)))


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


def _of_frame(cluster: Cluster, frame: Data, name: str) -> Spread[Data]:
    return cluster.spread(digested(frame, partial(_frame_pieces, name)))


def _frame_pieces(name: str, batches: Iterable[pl.DataFrame]) -> Iterator[File]:
    return (FramePiece(name, None, batch) for batch in batches)


@dataclass(frozen=True)
class Sources:
    """The files that some pieces came from."""

    hashes: dict[str, str | None]
    sizes: Counter[str]

    @classmethod
    def of(cls, pieces: Data, sizes: Counter[str]) -> "Sources":
        hashes: dict[str, str | None] = {}
        for file in describe_inputs(pieces, sizes):
            hashes[file.name] = hashes.get(file.name) or file.sha256
        return cls(hashes, sizes)

    def __add__(self, other: "Sources") -> "Sources":
        hashes = {name: self.hashes.get(name) or sha for name, sha in other.hashes.items()}
        return Sources(self.hashes | hashes, self.sizes + other.sizes)

    @property
    def files(self) -> tuple[InputFile, ...]:
        return tuple(InputFile(name, sha, self.sizes[name]) for name, sha in self.hashes.items())
