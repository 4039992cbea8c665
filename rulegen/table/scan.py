"""One pass over a training table, which keeps each column only as ranks."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model import Ranked
from rulegen.model.values import MISSING_SPELLINGS
from rulegen.progress import step
from rulegen.table import limits
from rulegen.table.cells import NumberReader, as_text, has_separators, not_a_number, parse_numbers
from rulegen.table.chunk import Chunk
from rulegen.table.header import Header, merge_headers
from rulegen.table.options import Data, ReadOptions
from rulegen.table.ranking import Dictionary, rank_numbers, stack
from rulegen.table.reading import read_chunks

_STRAY_SHARE = 0.1
_ROWS_TO_GUESS_FROM = 1000


@dataclass(frozen=True)
class Census:
    """How many of a column's cells are numbers, however they are written, and how many are not."""

    numbers: int = 0
    words: int = 0

    @classmethod
    def of_texts(cls, texts: pl.Series, counts: NDArray[Any]) -> Census:
        parsed = parse_numbers(texts)
        is_number = ~np.isnan(parsed.values)
        is_number[parsed.words] = has_separators(texts.gather(parsed.words)).to_numpy()
        words = parsed.words[~is_number[parsed.words]]
        return cls(int(counts[is_number].sum()), int(counts[words].sum()))

    @property
    def says_numbers(self) -> bool:
        """A stray word never turns a column of numbers into categories."""
        few = max(1, _STRAY_SHARE * (self.numbers + self.words))
        return self.words <= few and self.words < self.numbers


class NumberColumn:
    def __init__(self, reader: NumberReader) -> None:
        self._reader = reader
        self._parts: list[tuple[int, Ranked]] = []
        self.census = Census()
        self.held_bytes = 0
        self.stray: Exception | None = None
        """What to say of the first cell that is not a number. Such cells are held as missing."""

    def add(self, chunk: Chunk, key: str, start: int) -> None:
        parsed = self._reader.parse(chunk, key)
        part = rank_numbers(parsed.values)
        self._parts.append((start, part))
        self.held_bytes += part.ranks.nbytes
        numbers, words = chunk.size - int(np.count_nonzero(part.is_missing())), len(parsed.words)
        if words:
            way_out = "If the column holds categories, name it with --categorical."
            self.stray = self.stray or not_a_number(chunk, key, int(parsed.words[0]), way_out)
            written = int(has_separators(as_text(chunk.columns[key].gather(parsed.words))).sum())
            numbers, words = numbers + written, words - written
        self.census = Census(self.census.numbers + numbers, self.census.words + words)

    def ranked(self, size: int) -> Ranked:
        self._parts = [(0, stack(self._parts, size))]
        return self._parts[0][1]


class TextColumn:
    def __init__(self, unlimited: bool = False) -> None:
        self._unlimited = unlimited
        self._dictionary = Dictionary()
        self._parts: list[tuple[int, NDArray[Any]]] = []
        self._counts = np.zeros(1, dtype=np.int64)
        self.held_bytes = 0

    @property
    def overflowed(self) -> bool:
        """It passed the limit on categories, and the rows after that were not kept."""
        return len(self._counts) - 1 > limits.CATEGORIES and not self._unlimited

    def add(self, chunk: Chunk, key: str, start: int) -> None:
        codes = self._dictionary.encode(chunk.columns[key])
        counts = np.bincount(codes, minlength=len(self._counts))
        counts[: len(self._counts)] += self._counts
        self._counts = counts
        self._parts.append((start, codes.astype(np.min_scalar_type(len(counts)))))
        self.held_bytes += self._parts[-1][1].nbytes

    @property
    def census(self) -> Census:
        return Census.of_texts(self._texts(), self._counts)

    def counts(self, size: int) -> dict[str, int]:
        """The rows that have each text."""
        counts = dict(zip(self._texts().to_list(), self._counts.tolist(), strict=True))
        return counts | {"": size - int(self._counts[1:].sum())}

    def ranked(self, size: int, meaning: Callable[[pl.Series], pl.Series]) -> Ranked:
        """Given what each distinct text means: a category, or null for missing."""
        meanings = meaning(self._texts())
        levels = meanings.filter(self._counts > 0).append(meanings[:1]).drop_nulls().unique().sort()
        rank_of = levels.search_sorted(meanings).scatter(meanings.is_null().arg_true(), len(levels))
        new_ranks = rank_of.to_numpy().astype(np.min_scalar_type(len(levels)))
        ranks = np.full(size, new_ranks[0])
        for start, codes in self._parts:
            ranks[start : start + len(codes)] = new_ranks.take(codes)
        return Ranked(levels.to_numpy().astype(object), ranks)

    def _texts(self) -> pl.Series:
        return self._dictionary.texts()[: len(self._counts)]


ScannedColumn = NumberColumn | TextColumn
Plan = Callable[[Header], Mapping[str, Callable[[NumberReader], ScannedColumn] | None]]
"""The keys of the columns to scan, each with how to hold it, or None to go by its first cells."""


@dataclass
class Scan:
    numbers: NumberReader
    size: int = 0
    columns: dict[str, ScannedColumn] = field(default_factory=dict)
    """By key. A column that has no value in any row is not here."""
    sizes: Counter[str] = field(default_factory=Counter)
    """The rows from each source."""
    headers: dict[tuple[str | None, Collection[str]], Header] = field(default_factory=dict)

    @property
    def header(self) -> Header:
        return merge_headers(self.headers.values())

    def lacking(self, key: str) -> str | None:
        """A file whose header does not have this column."""
        fixed = ((path, keys) for (path, keys), h in self.headers.items() if not h.sparse)
        return next((path for path, keys in fixed if key not in keys), None)


def scan_table(data: Data, reading: ReadOptions, plan: Plan) -> Scan:
    scan = Scan(NumberReader(MISSING_SPELLINGS, reading.decimal_comma))

    def begin(header: Header) -> Mapping[str, bool]:
        for key, make in (planned := plan(header)).items():
            if make is not None and key not in scan.columns:
                scan.columns[key] = make(scan.numbers)
        held = {key: scan.columns.get(key) for key in planned}
        return {
            key: isinstance(column, TextColumn)
            for key, column in held.items()
            if not (isinstance(column, TextColumn) and column.overflowed)
        }

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for source, chunk in read_chunks(data, reading, begin):
            keys = () if chunk.header.sparse else frozenset(h.key for h in chunk.header)
            scan.headers[chunk.path, keys] = chunk.header
            if chunk.size:
                wanted = [key for key in begin(chunk.header) if key in chunk.columns]
                list(pool.map(partial(_add, scan, chunk), wanted))
                scan.size += chunk.size
                scan.sizes[source] += chunk.size
                _check_room(scan, chunk.share_read or 1)
                step(f"Reading {source}: {scan.size:,} rows")
    return scan


def _add(scan: Scan, chunk: Chunk, key: str) -> None:
    if key not in scan.columns:
        column = _column_for(chunk.columns[key], scan.numbers)
        if column is None:
            return
        scan.columns[key] = column
    scan.columns[key].add(chunk, key, scan.size)


def _column_for(cells: pl.Series, reader: NumberReader) -> ScannedColumn | None:
    """A guess, from the first cells that are not missing; None if there are none."""
    if cells.null_count() == len(cells):
        return None
    if cells.dtype.is_numeric():
        return NumberColumn(reader)
    present = as_text(cells).drop_nulls()
    sample = present.filter(~present.is_in(MISSING_SPELLINGS)).head(_ROWS_TO_GUESS_FROM)
    census = Census.of_texts(sample, np.ones(len(sample)))
    if census == Census() and len(sample) < _ROWS_TO_GUESS_FROM:
        return None
    return NumberColumn(reader) if census.says_numbers else TextColumn()


def _check_room(scan: Scan, share_read: float) -> None:
    held = sum(column.held_bytes for column in scan.columns.values())
    limits.check_memory(scan.size / share_read, held / share_read)
