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

import polars as pl

from rulegen.errors import InputError
from rulegen.model.values import MISSING_SPELLINGS, key_text
from rulegen.progress import step
from rulegen.table import limits
from rulegen.table.cells.numbers import NOT_ZERO, POINT_OF_THOUSANDS, NumberReader
from rulegen.table.cells.parsing import as_text, fully_match, quoted_cell
from rulegen.table.cells.ranking import rank_texts
from rulegen.table.chunk import TEXT, Chunk
from rulegen.table.header import Header, Heading, merge_headers, plainness
from rulegen.table.io.sources import File, list_files
from rulegen.table.labelling.chunks import labelled_chunks
from rulegen.table.labelling.given import LABEL_KEY
from rulegen.table.labelling.names import own_label
from rulegen.table.options import DEFAULT_COLUMNS, ColumnOptions, Data, ReadOptions
from rulegen.table.reading import read_chunks
from rulegen.table.survey.columns import (
    CellCounts,
    DateColumn,
    GatheredColumn,
    NumberColumn,
    TextColumn,
    TypedColumn,
    total,
)
from rulegen.table.survey.leaks.addresses import may_be_endpoint
from rulegen.table.survey.leaks.clocks import CLOCK_TEXT
from rulegen.table.survey.profile import Profile

Keys = Callable[[Header], Set[str]]

_ROWS_TO_GUESS_FROM = 1000
_ROWS_TO_MATCH = 50
_ROWS_FOR_THREADS = 10_000
_NOT_OF_THOUSANDS = r"\.([0-9]{1,2}|[0-9]{4,})([^0-9]|$)"


class Scan:
    def __init__(
        self,
        data: Data,
        reading: ReadOptions,
        most_texts: int,
        options: ColumnOptions = DEFAULT_COLUMNS,
    ) -> None:
        """The data may be read twice. At first, a column stops at `most_texts` texts."""
        self._data, self.reading, self.options = data, reading, options
        self._most_texts = most_texts
        self._headers: dict[tuple[str | None, Collection[str] | None], Header] = {}
        self._categorical: frozenset[str] = frozenset()
        self.numbers = NumberReader(MISSING_SPELLINGS, reading.decimal_comma)
        self.columns: dict[str, GatheredColumn] = {}
        """By key. A column that has no value in any row may not be here."""
        self.size = 0
        self.sizes: Counter[str] = Counter()
        """The rows from each source."""
        self.file_sizes: Counter[str] = Counter()
        """The rows of each file, of which an archive may have several."""
        self.taken: Counter[int] = Counter()
        """The rows that each label rule took."""
        self.runs: list[tuple[str, int]] = []
        """Each chunk's source and rows, in order."""
        self.header = Header(())

    @property
    def files(self) -> Sequence[File]:
        return list_files(self._data) or ()

    @property
    def path(self) -> str | None:
        """What to call the table in a message."""
        names = [file.name for file in self.files]
        return f"{names[0]} and {len(names) - 1} more" if names[1:] else next(iter(names), None)

    def lacking(self, key: str) -> str | None:
        """A file that does not have this column. In JSON, only if products' logs are mixed."""
        headers = self._headers.items()
        is_mixed = len({header.product for _, header in headers} - {None}) > 1
        whole = ((path, header) for (path, _), header in headers if is_mixed or not header.sparse)
        return next((path for path, header in whole if key not in header.keys), None)

    def has(self, key: str) -> bool:
        return key in self.columns

    def texts(self, heading: Heading) -> Sequence[str]:
        """The distinct texts of a column that was gathered as text, but for the empty one."""
        column = self.columns.get(heading.key)
        return column.texts[1:].to_list() if isinstance(column, TextColumn) else []

    def profile(self, heading: Heading) -> Profile:
        """A column that it has, as gathered so far and without the labels."""
        typed = self.columns[heading.key].typed(self.size)
        return Profile(heading, self.header, typed.values, strays=typed.strays)

    def point_in_doubt(self, key: str) -> InputError | None:
        """For a cell such as `87.317` beside `495`. Only the text shows a `7.0` that settles it."""
        if self._data is None:  # a Spark frame, whose numbers are typed
            return None
        first, has_whole = None, False
        for _, chunk in read_chunks(self._data, self.reading, lambda _: {key: TEXT}):
            cells = chunk.columns.get(key, pl.Series(dtype=pl.String))
            text = as_text(cells)
            if cells.dtype.is_numeric() or text.str.contains(_NOT_OF_THOUSANDS).any():
                return None
            has_whole |= fully_match(text, NOT_ZERO).any()
            if first is None and len(rows := fully_match(text, POINT_OF_THOUSANDS).arg_true()):
                problem = (
                    f"The point in {quoted_cell(text[rows[0]])} may mark thousands, since the "
                    "numbers here have three decimals or none. Save them without such points; if "
                    "it is a decimal point, name the column with --keep."
                )
                first = chunk.error(problem, rows[0], key)
        return first if has_whole else None

    def read(self, texts: Keys, skipped: Keys) -> None:
        self.gather(texts, skipped)
        self.close_header()

    def gather(self, texts: Keys, skipped: Keys) -> None:
        """Gather each column but the skipped ones, and as text where that is known to be right."""

        def plan(header: Header) -> Set[str]:
            keys = header.keys - skipped(header)
            for key in (texts(header) & keys) - self.columns.keys():
                self.columns[key] = TextColumn(limits.CATEGORIES)
            return keys

        self._pass(plan)

    def merge(self, other: "Scan") -> None:
        """Take in all but the columns from the scan of a later piece of the table."""
        for file, header in other._headers.items():
            self._headers[file] = merge_headers([self._headers.get(file, header), header])
        self._categorical |= other._categorical
        self.numbers.decimal_comma |= other.numbers.decimal_comma
        self.size += other.size
        self.sizes += other.sizes
        self.file_sizes += other.file_sizes
        self.taken += other.taken

    def close_header(self) -> None:
        if not self.size:
            problem = "No row passes --where." if self.reading.where else "The table is empty."
            raise InputError(problem, path=self.path)
        merged = merge_headers(self._headers.values())
        # The label keeps its name in the files that have it, beside those that were given a class.
        own = [h for header in self._headers.values() for h in header if h.key == LABEL_KEY]
        label = min(own, key=lambda h: (h.hidden, plainness(h.spelling)), default=None)
        headings = tuple(label if label and h.key == LABEL_KEY else h for h in merged)
        self.header = replace(merged, headings=headings, categorical=self._categorical)

    def reread(self, texts: Set[str], in_full: Mapping[str, float]) -> None:
        """Read again each column that was gathered as the wrong type, or in too small a part.

        `in_full` gives the most distinct texts for those that must not stop at a sample.
        """
        again: dict[str, GatheredColumn] = {}
        for key, column in self.columns.items():
            most = in_full.get(key)
            if key not in texts and not total(column.by_file).says_categories:
                if isinstance(column, TextColumn):
                    again[key] = NumberColumn(self.numbers)
            elif isinstance(column, NumberColumn) or (
                column.overflowed and (most or 0) > column.most
            ):
                again[key] = TextColumn(most or limits.CATEGORIES)
        if again:
            self.columns.update(again)
            self._pass(lambda header: again.keys() & header.keys)

    def take(self, key: str) -> TypedColumn:
        """Type a column, and let go of what was gathered for it."""
        column = self.columns.pop(key, None)
        return column.typed(self.size) if column else TypedColumn.all_missing(self.size)

    def _pass(self, plan: Keys) -> None:
        def wanted(header: Header) -> dict[str, bool]:
            columns = {key: self.columns.get(key) for key in plan(header)}
            full = {key for key, c in columns.items() if isinstance(c, TextColumn) and c.is_done}
            return {key: isinstance(c, TextColumn) for key, c in columns.items() if key not in full}

        self.size, self.runs = 0, []
        self.sizes, self.file_sizes, self.taken = Counter(), Counter(), Counter()
        find, name = partial(own_label, self.options), self.options.label or "label"
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for source, chunk in labelled_chunks(self._data, self.reading, wanted, find, name):
                if not chunk.size:
                    continue
                self._note_header(chunk)
                add = partial(self._add, chunk, self.size)
                each = pool.map if chunk.size > _ROWS_FOR_THREADS else map
                list(each(add, plan(chunk.header) & chunk.columns.keys()))
                self.size += chunk.size
                self.sizes[source] += chunk.size
                self.file_sizes[chunk.path or ""] += chunk.size
                self.taken += chunk.taken
                self.runs.append((source, chunk.size))
                self._check_memory(chunk.share_read or 1)
                step(f"Reading {source}: {self.size:,} rows")

    def _note_header(self, chunk: Chunk) -> None:
        """A sparse header only grows, so a file's latest stands for all of them."""
        keys = None if chunk.header.sparse else chunk.header.keys
        self._headers[chunk.path, keys] = chunk.header
        self._categorical |= chunk.header.categorical

    def _add(self, chunk: Chunk, start: int, key: str) -> None:
        if key not in self.columns:
            cell_counts = _first_counts(chunk, key)
            if cell_counts == CellCounts():
                return
            is_text = cell_counts.says_categories
            self.columns[key] = self._text(chunk, key) if is_text else NumberColumn(self.numbers)
        self.columns[key].add(chunk, key, start)

    def _text(self, chunk: Chunk, key: str) -> TextColumn:
        """Times and hosts are needed for every row, and a guess now saves reading them again."""
        if self._most_texts < limits.CATEGORIES:
            heading = next(heading for heading in chunk.header if heading.key == key)
            first = rank_texts(chunk.columns[key][:_ROWS_TO_MATCH], key_text)
            profile = Profile(heading, chunk.header, first)
            if profile.values_match(CLOCK_TEXT):
                return DateColumn(self._most_texts)
            if may_be_endpoint(profile):
                return TextColumn(limits.CATEGORIES)
        return TextColumn(self._most_texts)

    def _check_memory(self, share_read: float) -> None:
        held = sum(column.held_bytes for column in self.columns.values())
        limits.check_memory(self.size / share_read, held / share_read)


def _first_counts(chunk: Chunk, key: str) -> CellCounts:
    """Of a column's first cells, or of all in the chunk if those are missing."""
    cells = chunk.columns[key]
    if cells.dtype.is_numeric():
        return CellCounts(numbers=len(cells) - cells.null_count())
    first = CellCounts.of_texts(as_text(cells[:_ROWS_TO_GUESS_FROM]))
    return CellCounts.of_texts(as_text(cells)) if first == CellCounts() else first
