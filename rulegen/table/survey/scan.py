"""Passes over a training table, which keep each column only as ranks.

A column is gathered as numbers or as text by what its first cells suggest. One that turns out
otherwise is read again, so the order of the rows never decides a type.
"""

import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from rulegen.errors import InputError
from rulegen.model.values import MISSING_SPELLINGS
from rulegen.progress import step
from rulegen.table import limits
from rulegen.table.cells.parsing import NumberReader, as_text
from rulegen.table.chunk import Chunk
from rulegen.table.header import Header, Heading, merge_headers
from rulegen.table.io.sources import list_files
from rulegen.table.options import Data, ReadOptions
from rulegen.table.reading import read_chunks
from rulegen.table.survey.columns import (
    Census,
    GatheredColumn,
    NumberColumn,
    TextColumn,
    TypedColumn,
)
from rulegen.table.survey.profile import Profile

Keys = Callable[[Header], Set[str]]

_ROWS_TO_GUESS_FROM = 1000
_ROWS_FOR_THREADS = 10_000


class Scan:
    def __init__(self, data: Data, reading: ReadOptions, most_texts: int) -> None:
        """The data may be read twice. At first, a column stops at `most_texts` texts."""
        self._data, self._reading, self._most_texts = data, reading, most_texts
        self._headers: dict[tuple[str | None, Collection[str] | None], Header] = {}
        self._categorical: frozenset[str] = frozenset()
        self.numbers = NumberReader(MISSING_SPELLINGS, reading.decimal_comma)
        self.columns: dict[str, GatheredColumn] = {}
        """By key. A column that has no value in any row may not be here."""
        self.size = 0
        self.sizes: Counter[str] = Counter()
        """The rows from each source."""
        self.runs: list[tuple[str, int]] = []
        """Each chunk's source and rows, in order."""
        self.header = Header(())

    @property
    def path(self) -> str | None:
        """What to call the table in a message."""
        names = [file.name for file in list_files(self._data) or ()]
        return f"{names[0]} and {len(names) - 1} more" if names[1:] else next(iter(names), None)

    def lacking(self, key: str) -> str | None:
        """A file whose header does not have this column."""
        return next((path for path, keys in self._headers if keys and key not in keys), None)

    def has(self, key: str) -> bool:
        return key in self.columns

    def texts(self, heading: Heading) -> Sequence[str]:
        """The distinct texts of a column that was gathered as text, but for the empty one."""
        column = self.columns.get(heading.key)
        return column.texts[1:].to_list() if isinstance(column, TextColumn) else []

    def glance(self, heading: Heading) -> Profile:
        """A column that it has, as gathered so far and without the labels."""
        return Profile(heading, self.header, self.columns[heading.key].typed(self.size).values)

    def read(self, texts: Keys, skipped: Keys) -> None:
        self.gather(texts, skipped)
        self.close_header()

    def gather(self, texts: Keys, skipped: Keys) -> None:
        """Gather each column but the skipped ones, and as text where that is known to be right."""

        def plan(header: Header) -> Set[str]:
            keys = {heading.key for heading in header} - skipped(header)
            for key in (texts(header) & keys) - self.columns.keys():
                self.columns[key] = TextColumn(limits.CATEGORIES)
            return keys

        self._pass(plan)

    def absorb(self, other: "Scan") -> None:
        """Take in all but the columns from the scan of a later piece of the table."""
        for file, header in other._headers.items():
            self._headers[file] = merge_headers([self._headers.get(file, header), header])
        self._categorical |= other._categorical
        self.numbers.decimal_comma |= other.numbers.decimal_comma
        self.size += other.size
        self.sizes += other.sizes

    def close_header(self) -> None:
        if not self.size:
            problem = "No row passes --where." if self._reading.where else "The table is empty."
            raise InputError(problem, path=self.path)
        self.header = replace(merge_headers(self._headers.values()), categorical=self._categorical)

    def settle(self, texts: Set[str], in_full: Mapping[str, float]) -> None:
        """Read again each column that was gathered as the wrong type, or in too small a part.

        `in_full` gives the most distinct texts for those that must not stop at a sample.
        """
        again: dict[str, GatheredColumn] = {}
        for key, column in self.columns.items():
            most = in_full.get(key)
            if key not in texts and not column.census.says_categories:
                if isinstance(column, TextColumn):
                    again[key] = NumberColumn(self.numbers)
            elif isinstance(column, NumberColumn) or (
                column.overflowed and (most or 0) > column.most
            ):
                again[key] = TextColumn(most or limits.CATEGORIES)
        if again:
            self.columns.update(again)
            self._pass(lambda header: again.keys() & {heading.key for heading in header})

    def take(self, key: str) -> TypedColumn:
        """Type a column, and let go of what was gathered for it."""
        column = self.columns.pop(key, None)
        return column.typed(self.size) if column else TypedColumn.all_missing(self.size)

    def _pass(self, plan: Keys) -> None:
        def wanted(header: Header) -> dict[str, bool]:
            columns = {key: self.columns.get(key) for key in plan(header)}
            full = {key for key, c in columns.items() if isinstance(c, TextColumn) and c.overflowed}
            return {key: isinstance(c, TextColumn) for key, c in columns.items() if key not in full}

        self.size, self.sizes, self.runs = 0, Counter(), []
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for source, chunk in read_chunks(self._data, self._reading, wanted):
                if not chunk.size:
                    continue
                self._note_header(chunk)
                add = partial(self._add, chunk, self.size)
                each = pool.map if chunk.size > _ROWS_FOR_THREADS else map
                list(each(add, plan(chunk.header) & chunk.columns.keys()))
                self.size += chunk.size
                self.sizes[source] += chunk.size
                self.runs.append((source, chunk.size))
                self._check_memory(chunk.share_read or 1)
                step(f"Reading {source}: {self.size:,} rows")

    def _note_header(self, chunk: Chunk) -> None:
        """A sparse header only grows, so a file's latest stands for all of them."""
        keys = None if chunk.header.sparse else frozenset(heading.key for heading in chunk.header)
        self._headers[chunk.path, keys] = chunk.header
        self._categorical |= chunk.header.categorical

    def _add(self, chunk: Chunk, start: int, key: str) -> None:
        if key not in self.columns:
            census = _first_census(chunk, key)
            if census == Census():
                return
            is_text = census.says_categories
            self.columns[key] = (
                TextColumn(self._most_texts) if is_text else NumberColumn(self.numbers)
            )
        self.columns[key].add(chunk, key, start)

    def _check_memory(self, share_read: float) -> None:
        held = sum(column.held_bytes for column in self.columns.values())
        limits.check_memory(self.size / share_read, held / share_read)


def _first_census(chunk: Chunk, key: str) -> Census:
    """Of a column's first cells, or of all in the chunk if those are missing."""
    cells = chunk.columns[key]
    if cells.dtype.is_numeric():
        return Census(numbers=len(cells) - cells.null_count())
    first = Census.of_texts(as_text(cells[:_ROWS_TO_GUESS_FROM]))
    return Census.of_texts(as_text(cells)) if first == Census() else first
