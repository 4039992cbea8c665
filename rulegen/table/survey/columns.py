"""One column of a training table: gathered a chunk at a time, and then typed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from operator import add
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.model import Feature, Ranked
from rulegen.model.dataset import rank_type
from rulegen.model.values import FALSE_SPELLINGS, PADDING, TRUE_SPELLINGS
from rulegen.table import limits
from rulegen.table.cells.numbers import NumberReader, look_like_numbers, not_a_number
from rulegen.table.cells.parsing import as_text, trimmed
from rulegen.table.cells.ranking import rank_numbers, relabel, stack
from rulegen.table.cells.times import TimeReader
from rulegen.table.chunk import Chunk
from rulegen.table.header import Heading

_STRAY_SHARE = 0.1
_FIRST_ROWS, _ROWS_AT_ONCE = 25_000, 200_000
_STRAYS_KEPT = 50


@dataclass(frozen=True)
class CellCounts:
    """How many of a column's cells are numbers, however written, and how many are words."""

    numbers: int = 0
    words: int = 0
    with_upper: int = 0
    """The words that have a capital letter."""
    with_lower: int = 0

    @classmethod
    def of_texts(cls, texts: pl.Series) -> CellCounts:
        return cls(*_kinds(texts).sum(axis=1).tolist())

    def __add__(self, other: CellCounts) -> CellCounts:
        return CellCounts(*map(add, vars(self).values(), vars(other).values()))

    @property
    def cells(self) -> int:
        return self.numbers + self.words

    @property
    def says_categories(self) -> bool:
        """A stray word never turns a column of numbers into categories."""
        few = max(1, _STRAY_SHARE * self.cells)
        return self.words > few or 0 < self.words >= self.numbers


@dataclass(frozen=True)
class TypedColumn:
    values: Ranked
    booleans: tuple[str, str] | None = None
    has_hex: bool = False
    stray: InputError | None = None
    """What to say of the first cell that is no number, if the column is used."""
    overflowed: bool = False
    """It has too many categories, and holds only its first rows."""
    by_file: Mapping[str, CellCounts] = field(default_factory=dict)
    strays: tuple[str, ...] = ()
    """The first few of the words among its numbers, in the order of the alphabet."""
    missing_seen: frozenset[str] = frozenset()
    """How its cells spell missing, if it is text."""
    seconds: NDArray[np.float64] | None = None
    """Each row's time, where the column was gathered as dates."""

    @property
    def mostly_numbers(self) -> bool:
        """It holds categories, though most of its cells are numbers."""
        cell_counts = total(self.by_file)
        is_text = self.values.levels.dtype == object
        return is_text and cell_counts.says_categories and cell_counts.numbers > cell_counts.words

    @classmethod
    def all_missing(cls, size: int) -> TypedColumn:
        return cls(stack([], size))

    def folded(self) -> TypedColumn:
        """A column of nothing but true and false has two categories, however they are spelt."""
        if not (booleans := _booleans(self.values.levels)):
            return self
        no, yes = booleans
        spelt = dict.fromkeys(FALSE_SPELLINGS, no) | dict.fromkeys(TRUE_SPELLINGS, yes)
        return replace(self, values=relabel(self.values, spelt.get), booleans=booleans)

    def check(self, name: str) -> None:
        """Raise an error if the column cannot be used."""
        if self.stray:
            raise self.stray
        if self.overflowed:
            problem = f"It has more than {limits.CATEGORIES:,} categories, which is the limit."
            raise InputError(problem, column=name)

    def feature(self, heading: Heading) -> Feature:
        levels = self.values.levels
        is_number = levels.dtype != object
        return Feature(
            heading.name,
            "number" if is_number else "category",
            source=None if heading.hidden or heading.spelling == heading.name else heading.spelling,
            whole=is_number and bool((levels == np.floor(levels)).all()),
            booleans=self.booleans,
            hex=self.has_hex,
        )


class NumberColumn:
    """Holds any word as missing, and counts it."""

    def __init__(self, reader: NumberReader) -> None:
        self._reader = reader
        self._parts: list[tuple[int, Ranked]] = []
        self._stray: InputError | None = None
        self._has_hex = False
        self._strays: tuple[str, ...] = ()
        self.by_file: dict[str, CellCounts] = defaultdict(CellCounts)
        self.held_bytes = 0

    def add(self, chunk: Chunk, key: str, start: int) -> None:
        parsed = self._reader.parse(chunk, key)
        self._has_hex |= parsed.has_hex
        part = rank_numbers(parsed.values)
        self._parts.append((start, part))
        self.held_bytes += part.ranks.nbytes + part.levels.nbytes // 2
        path = chunk.path or ""
        self.by_file[path] += CellCounts(chunk.size - int(np.count_nonzero(part.is_missing())))
        if len(parsed.words):
            words = as_text(chunk.columns[key].gather(parsed.words)).str.strip_chars(PADDING)
            self.by_file[path] += CellCounts.of_texts(words)
            self._strays = first_strays(self._strays, words.unique().bottom_k(_STRAYS_KEPT))
            way_out = "If the column holds categories, name it with --categorical."
            self._stray = self._stray or not_a_number(chunk, key, int(parsed.words[0]), way_out)

    def typed(self, size: int) -> TypedColumn:
        return TypedColumn(
            stack(self._parts, size),
            has_hex=self._has_hex,
            stray=self._stray,
            by_file=self.by_file,
            strays=self._strays,
        )


class TextColumn:
    """Gives each distinct text a code, and stops once it has more than `most` of them."""

    def __init__(self, most: float) -> None:
        self.most = most
        self.held_bytes = 0
        self._categories = pl.Categories.random()
        # The empty text has code 0. Polars forgets the categories once no column uses them.
        self._empty = pl.Series([""], dtype=pl.Categorical(self._categories))
        self._parts: list[tuple[int, str, NDArray[Any]]] = []
        self._counts = np.zeros(1, dtype=np.int64)

    @property
    def overflowed(self) -> bool:
        return len(self._counts) - 1 > self.most

    @property
    def is_done(self) -> bool:
        """It takes no more rows."""
        return self.overflowed

    def add(self, chunk: Chunk, key: str, start: int) -> None:
        # A short first slice is enough to stop at an id.
        first = 0 if self._parts else min(_FIRST_ROWS, _ROWS_AT_ONCE, chunk.size)
        edges = sorted({0, *range(first, chunk.size, _ROWS_AT_ONCE), chunk.size})
        for low, high in pairwise(edges):
            if not self.overflowed:
                self._add_cells(chunk.columns[key][low:high], start + low, chunk.path or "")

    def _add_cells(self, cells: pl.Series, start: int, path: str) -> None:
        coded = as_text(cells).cast(self._empty.dtype).to_physical()
        codes = (coded.fill_null(0) if coded.has_nulls() else coded).to_numpy()
        counts = np.bincount(codes, minlength=len(self._counts))
        counts[: len(self._counts)] += self._counts
        self._counts = counts
        self._parts.append((start, path, codes.astype(rank_type(len(counts)))))
        self.held_bytes += self._parts[-1][2].nbytes

    @cached_property
    def texts(self) -> pl.Series:
        """By code. Use this, and the methods below, only after the last chunk."""
        return self._categories.to_series()[: len(self._counts)]

    @cached_property
    def by_file(self) -> Mapping[str, CellCounts]:
        kinds, paths = _kinds(self.texts), {path for _, path, _ in self._parts}
        if len(paths) == 1:
            return {paths.pop(): CellCounts(*(kinds @ self._counts).tolist())}
        found: dict[str, CellCounts] = defaultdict(CellCounts)
        for _, path, codes in self._parts:
            found[path] += CellCounts(*(int(np.count_nonzero(kind.take(codes))) for kind in kinds))
        return found

    def counts(self, size: int) -> dict[str, int]:
        """The rows that have each text."""
        counts = dict(zip(self.texts.to_list(), self._counts.tolist(), strict=True))
        return counts | {"": size - int(self._counts[1:].sum())}

    def ranked(self, size: int, meanings: pl.Series) -> Ranked:
        """Given what each of `texts` means: a category, or null for missing."""
        levels = meanings.drop_nulls().unique().sort()
        ranks_by_code = np.nan_to_num(meanings.rank("dense").to_numpy() - 1, nan=len(levels))
        ranks_by_code = ranks_by_code.astype(rank_type(len(levels)))
        ranks = np.full(size, ranks_by_code[0])
        for start, _, codes in self._parts:
            ranks[start : start + len(codes)] = ranks_by_code.take(codes)
        return Ranked(np.array(levels.to_list(), dtype=object), ranks)

    def unfolded(self, size: int) -> TypedColumn:
        """With true and false still spelt as each cell has them."""
        categories = trimmed(self.texts)
        missing = self.texts.filter(categories.is_null()).str.strip_chars(PADDING)
        return TypedColumn(
            self.ranked(size, categories),
            overflowed=self.overflowed,
            by_file=self.by_file,
            missing_seen=frozenset(missing),
        )

    def typed(self, size: int) -> TypedColumn:
        return self.unfolded(size).folded()


class DateColumn(TextColumn):
    """Keeps every row's time, so that a sample of its many distinct texts will do."""

    def __init__(self, most: float) -> None:
        super().__init__(most)
        self._reader = TimeReader()
        self._seconds: list[tuple[int, NDArray[np.float64]]] | None = []

    @property
    def is_done(self) -> bool:
        return self.overflowed and self._seconds is None

    def add(self, chunk: Chunk, key: str, start: int) -> None:
        super().add(chunk, key, start)
        if self._seconds is not None:
            parsed = self._reader.parse(chunk.columns[key])
            self._seconds = None if len(parsed.words) else [*self._seconds, (start, parsed.values)]
            self.held_bytes += parsed.values.nbytes

    def typed(self, size: int) -> TypedColumn:
        if self._seconds is None:
            return super().typed(size)
        seconds = np.full(size, np.nan)
        for start, part in self._seconds:
            seconds[start : start + len(part)] = part
        return replace(super().typed(size), seconds=seconds)


GatheredColumn = NumberColumn | TextColumn


def total(by_file: Mapping[str, CellCounts]) -> CellCounts:
    return sum(by_file.values(), CellCounts())


def first_strays(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set().union(*groups))[:_STRAYS_KEPT])


def _kinds(texts: pl.Series) -> NDArray[np.bool_]:
    """For each field of a `CellCounts`, which of the texts count towards it."""
    is_number = look_like_numbers(trimmed(texts))  # null where missing
    cases = (~is_number & texts.str.contains(letter) for letter in ("[A-Z]", "[a-z]"))
    return np.array([kind.fill_null(False).to_numpy() for kind in (is_number, ~is_number, *cases)])


def _booleans(levels: Collection[str]) -> tuple[str, str] | None:
    """How a true/false column spells them; None for any other, such as Zeek's `F` beside `f`."""
    pairs = [pair for pair in zip(FALSE_SPELLINGS, TRUE_SPELLINGS, strict=True) if pair[0] != "0"]
    spellings = {text for pair in pairs for text in pair}
    if not 0 < len(levels) <= len(spellings) or not (seen := set(levels)) <= spellings:
        return None
    if seen & {"F", "T"} and seen & {"f", "t"}:
        return None
    return next(pair for pair in pairs if seen.intersection(pair))
