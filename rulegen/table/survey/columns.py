"""One column of a training table: gathered a chunk at a time, and then typed."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.model import Feature, Ranked
from rulegen.model.dataset import rank_type
from rulegen.model.values import FALSE_SPELLINGS, MISSING_SPELLINGS, PADDING, TRUE_SPELLINGS
from rulegen.table import limits
from rulegen.table.cells.parsing import NumberReader, as_text, look_like_numbers, not_a_number
from rulegen.table.cells.ranking import rank_numbers, relabel, stack
from rulegen.table.chunk import Chunk
from rulegen.table.header import Heading

_STRAY_SHARE = 0.1
_ROWS_AT_ONCE = 200_000


@dataclass(frozen=True)
class Census:
    """How many of a column's cells are numbers, however they are written, and how many are not."""

    numbers: int = 0
    words: int = 0

    @classmethod
    def of_texts(cls, texts: pl.Series, counts: NDArray[Any] | None = None) -> Census:
        is_number = look_like_numbers(_categories(texts))  # null where missing
        rows = pl.Series(np.ones(len(texts), dtype=int) if counts is None else counts)
        return cls(int(rows.filter(is_number).sum()), int(rows.filter(~is_number).sum()))

    def __add__(self, other: Census) -> Census:
        return Census(self.numbers + other.numbers, self.words + other.words)

    @property
    def says_categories(self) -> bool:
        """A stray word never turns a column of numbers into categories."""
        few = max(1, _STRAY_SHARE * (self.numbers + self.words))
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
    mostly_numbers: bool = False
    """It holds categories, though most of its cells are numbers."""

    @classmethod
    def all_missing(cls, size: int) -> TypedColumn:
        return cls(stack([], size))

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
        self.census = Census()
        self.held_bytes = 0

    def add(self, chunk: Chunk, key: str, start: int) -> None:
        parsed = self._reader.parse(chunk, key)
        self._has_hex |= parsed.has_hex
        part = rank_numbers(parsed.values)
        self._parts.append((start, part))
        self.held_bytes += part.ranks.nbytes + part.levels.nbytes // 2
        self.census += Census(numbers=chunk.size - int(np.count_nonzero(part.is_missing())))
        if len(parsed.words):
            self.census += Census.of_texts(as_text(chunk.columns[key].gather(parsed.words)))
            way_out = "If the column holds categories, name it with --categorical."
            self._stray = self._stray or not_a_number(chunk, key, int(parsed.words[0]), way_out)

    def typed(self, size: int) -> TypedColumn:
        return TypedColumn(stack(self._parts, size), has_hex=self._has_hex, stray=self._stray)


class TextColumn:
    """Gives each distinct text a code, and stops once it has more than `most` of them."""

    def __init__(self, most: float) -> None:
        self.most = most
        self.held_bytes = 0
        self._categories = pl.Categories.random()
        # The empty text has code 0. Polars forgets the categories once no column uses them.
        self._empty = pl.Series([""], dtype=pl.Categorical(self._categories))
        self._parts: list[tuple[int, NDArray[Any]]] = []
        self._counts = np.zeros(1, dtype=np.int64)

    @property
    def overflowed(self) -> bool:
        return len(self._counts) - 1 > self.most

    def add(self, chunk: Chunk, key: str, start: int) -> None:
        for offset in range(0, chunk.size, _ROWS_AT_ONCE):
            if not self.overflowed:
                self._add(chunk.columns[key].slice(offset, _ROWS_AT_ONCE), start + offset)

    def _add(self, cells: pl.Series, start: int) -> None:
        coded = as_text(cells).cast(self._empty.dtype).to_physical()
        codes = (coded.fill_null(0) if coded.has_nulls() else coded).to_numpy()
        counts = np.bincount(codes, minlength=len(self._counts))
        counts[: len(self._counts)] += self._counts
        self._counts = counts
        self._parts.append((start, codes.astype(rank_type(len(counts)))))
        self.held_bytes += self._parts[-1][1].nbytes

    @cached_property
    def texts(self) -> pl.Series:
        """By code. Use this, and the methods below, only after the last chunk."""
        return self._categories.to_series()[: len(self._counts)]

    @cached_property
    def census(self) -> Census:
        return Census.of_texts(self.texts, self._counts)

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
        for start, codes in self._parts:
            ranks[start : start + len(codes)] = ranks_by_code.take(codes)
        return Ranked(np.array(levels.to_list(), dtype=object), ranks)

    def as_written(self, size: int) -> Ranked:
        return self.ranked(size, self.texts)

    def categories(self, size: int) -> Ranked:
        return self.ranked(size, _categories(self.texts))

    def typed(self, size: int) -> TypedColumn:
        values = self.categories(size)
        if booleans := _booleans(values.levels):
            no, yes = booleans
            spelt = dict.fromkeys(FALSE_SPELLINGS, no) | dict.fromkeys(TRUE_SPELLINGS, yes)
            values = relabel(values, spelt.get)
        mostly_numbers = self.census.says_categories and self.census.numbers > self.census.words
        return TypedColumn(
            values, booleans, overflowed=self.overflowed, mostly_numbers=mostly_numbers
        )


GatheredColumn = NumberColumn | TextColumn


def _categories(texts: pl.Series) -> pl.Series:
    trimmed = texts.str.strip_chars(PADDING)
    return trimmed.set(trimmed.is_in(MISSING_SPELLINGS), None)


def _booleans(levels: Collection[str]) -> tuple[str, str] | None:
    """How a true/false column spells them; None for any other, such as Zeek's `F` beside `f`."""
    pairs = [pair for pair in zip(FALSE_SPELLINGS, TRUE_SPELLINGS, strict=True) if pair[0] != "0"]
    spellings = {text for pair in pairs for text in pair}
    if not 0 < len(levels) <= len(spellings) or not (seen := set(levels)) <= spellings:
        return None
    if seen & {"F", "T"} and seen & {"f", "t"}:
        return None
    return next(pair for pair in pairs if seen.intersection(pair))
