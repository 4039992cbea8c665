"""A table cut into pieces that can be read apart, each by the readers that read a whole file."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise
from pathlib import Path

import numpy as np

from rulegen.errors import InputError
from rulegen.table import limits
from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats import delimited, frames, parquet, read_source, text_reader
from rulegen.table.formats.delimited.layout import SAMPLE_ROWS
from rulegen.table.io.sources import File
from rulegen.table.io.streams import Source
from rulegen.table.options import Data, ReadOptions

LEAST_BYTES = limits.MIB
MOST_BYTES = 64 * limits.MIB

_BEFORE_TEXT = b"\xef\xbb\xbf \t\r\n"
_PARQUET_GROWTH = 8  # about how much larger its rows would be as text


@dataclass(frozen=True)
class Piece(File, ABC):
    """Some of a table's rows. A list of pieces is `Data`, and a file's first piece has its hash."""

    @abstractmethod
    def chunks(self, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]: ...


@dataclass(frozen=True, eq=False)
class FramePiece(Piece):
    frame: Data
    is_batch: bool = True

    @property
    def size(self) -> int:
        return 0

    def chunks(self, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
        for chunk in frames.read(self.frame, options, wanted):
            yield replace(chunk, path=f"a batch of {self.name}" if self.is_batch else self.name)


@dataclass(frozen=True)
class _RowGroup(Piece):
    path: Path
    rows: range

    def sha256(self) -> str | None:
        return None if self.rows.start else super().sha256()

    def chunks(self, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
        with self.open() as source:
            yield from parquet.read(source, options, wanted, self.rows)


@dataclass(frozen=True)
class Excerpt(Piece):
    """Lines of delimited text, read after the file's first ones, which settle its layout.

    A cut inside a quoted cell, or after a change of header, always shows as an error with a line
    in the excerpt before it. Such a line counts from the excerpt, so read the whole file then.
    """

    path: Path
    head: int
    start: int
    stop: int

    def sha256(self) -> str | None:
        return None if self.start else super().sha256()

    def chunks(self, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
        with self.path.open("rb") as file:
            head = file.read(min(self.head, self.start))
            file.seek(self.start)
            text = io.BytesIO(head + file.read(self.stop - self.start))
        source, header = Source(self.name, io.BufferedReader(text), None), None
        for chunk in read_source(source, options, wanted):
            if chunk.header != (header := header or chunk.header):
                raise InputError("The header changes.", path=self.name, line=1)
            is_own = np.asarray(chunk.places) > head.count(b"\n")
            yield chunk if is_own.all() else chunk.filter(is_own)


def cut(files: Sequence[File], readers: int, excerpts: bool) -> list[list[File]]:
    """In order, as runs of about equal size, enough of them to keep so many readers busy."""
    if piped := [file.name for file in files if file.size is None]:
        raise InputError("--spark cannot read a pipe. Save it as a file.", path=piped[0])
    # Executors have another working directory.
    located = [(file, file.path.absolute()) for file in files if file.path]
    total = sum(_text_bytes(path) for _, path in located)
    runs = max(min(readers, total // LEAST_BYTES), -(-total // MOST_BYTES), 1)
    placed, done = [], 0.0
    for file, path in located:
        size = _text_bytes(path)
        for piece, share in _pieces(file.name, path, round(size * runs / max(total, 1)), excerpts):
            piece = replace(piece, partition=file.partition)
            placed.append((int((done + size * share / 2) * runs / max(total, 1)), piece))
            done += size * share
    return [[piece for _, piece in run] for _, run in groupby(placed, key=lambda pair: pair[0])]


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(parquet.MAGIC)) == parquet.MAGIC


def _text_bytes(path: Path) -> int:
    return path.stat().st_size * (_PARQUET_GROWTH if _is_parquet(path) else 1)


def _pieces(name: str, path: Path, count: int, excerpts: bool) -> list[tuple[File, float]]:
    """About `count` of them, where the format allows, each with its share of the file."""
    if count > 1 and _is_parquet(path) and (rows := parquet.count_rows(path, name)):
        edges = [rows * k // count for k in range(count + 1)]
        return [(_RowGroup(name, path, range(*ends)), 1 / count) for ends in pairwise(edges)]
    if count > 1 and excerpts and (edges := _line_edges(path, count)):
        return [
            (Excerpt(name, path, edges[1], start, stop), (stop - start) / edges[-1])
            for start, stop in pairwise(edges)
        ]
    return [(File(name, path), 1)]


def _line_edges(path: Path, count: int) -> list[int]:
    """The start, the head's end, and the end of each share; none unless it is delimited text."""
    size = path.stat().st_size
    with path.open("rb") as file:
        lines = iter(lambda: file.readline(limits.LINE_BYTES), b"")
        # Empty lines, and Excel's hint, do not count among the rows that show the layout.
        head = b"".join(islice(lines, 2 * SAMPLE_ROWS))
        is_binary = b"\0" in head  # compressed, or UTF-16
        if is_binary or text_reader(head.lstrip(_BEFORE_TEXT)) is not delimited.read:
            return []
        edges = {0, len(head), size}
        for k in range(1, count):
            file.seek(max(size * k // count, len(head)))
            file.readline()
            edges.add(file.tell())
    return sorted(edges)
