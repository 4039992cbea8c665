"""What every reader yields: some rows of a table, not yet typed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.errors import InputError
from rulegen.model.condition import Mask
from rulegen.table.cells.parsing import as_text
from rulegen.table.header import Header, Heading

NUMBERS, TEXT, WHOLE_NUMBERS = range(3)

Wanted = Callable[[Header], Mapping[str, int]]
"""Asked before each chunk: the keys of the columns to read, each with what will do for it.

A reader may always give text. It may give `WHOLE_NUMBERS` as numbers only if none has a point.
"""


@dataclass(frozen=True)
class Chunk:
    header: Header
    columns: Mapping[str, pl.Series]
    """The wanted columns, by key."""
    places: range | NDArray[np.integer]
    """Each row's line or, in a format that has no lines, its number."""
    path: str | None = None
    has_lines: bool = True
    share_read: float | None = None
    """How much of the input has been read so far, where that is known."""
    ragged: Mapping[int, str] = field(default_factory=dict)
    """By line, what is wrong with each row of another width. Only `--where` can excuse one."""
    taken: Counter[int] = field(default_factory=Counter)
    """The rows that each label rule took."""

    @property
    def size(self) -> int:
        return len(self.places)

    @property
    def may_never_end(self) -> bool:
        return self.has_lines and self.share_read is None

    def cells(self, heading: Heading | None) -> pl.Series:
        """Those of a column that the header lacks are all missing."""
        if heading is None:
            return pl.Series(dtype=pl.String).extend_constant(None, self.size)
        return self.columns[heading.key]

    def is_ragged(self) -> Mask:
        return np.isin(self.places, list(self.ragged))

    def blanked(self, kept: Mask) -> Chunk:
        """The other rows have every cell missing."""
        rows = pl.int_range(self.size, eager=True).set(~pl.Series(kept), None)
        return replace(self, columns={key: c.gather(rows) for key, c in self.columns.items()})

    def filter(self, chosen: Mask) -> Chunk:
        mask = pl.Series(chosen)
        columns = {key: column.filter(mask) for key, column in self.columns.items()}
        return replace(self, columns=columns, places=np.asarray(self.places)[chosen])

    def error(self, problem: str, row: int, key: str) -> InputError:
        place = int(self.places[row])
        column = next(heading.name for heading in self.header if heading.key == key)
        if self.has_lines:
            return InputError(problem, path=self.path, line=place, column=column)
        where = f"{self.path}, row {place}" if self.path else f"row {place}"
        return InputError(problem, path=where, column=column)


def with_columns(
    read: Callable[[Wanted], Iterator[Chunk]],
    wanted: Wanted,
    added: Callable[[Header], Mapping[str, pl.Expr]],
) -> Iterator[Chunk]:
    """Add each of these columns that the table lacks. They may use others' text, by key."""

    @lru_cache(maxsize=1)
    def widened(header: Header) -> tuple[Header, dict[str, pl.Expr]]:
        columns = {name: column for name, column in added(header).items() if not header.find(name)}
        if not columns:
            return header, {}
        more = [replace(heading, added=True) for heading in Header.of(list(columns))]
        by_key = {heading.key: columns[heading.spelling] for heading in more}
        return replace(header, headings=(*header, *more)), by_key

    def asked_for(header: Header) -> tuple[dict[str, pl.Expr], set[str]]:
        """The added columns that are wanted, and the keys of those that they are made from."""
        wide, columns = widened(header)
        needs = wanted(wide) if columns else {}
        new = {key: column for key, column in columns.items() if key in needs}
        return new, {key for column in new.values() for key in column.meta.root_names()}

    def own_wanted(header: Header) -> Mapping[str, int]:
        wide, columns = widened(header)
        if not columns:
            return wanted(header)
        needs = {**wanted(wide), **dict.fromkeys(asked_for(header)[1], TEXT)}
        return {key: need for key, need in needs.items() if key in header.keys}

    for chunk in read(own_wanted):
        wide, (new, used) = widened(chunk.header)[0], asked_for(chunk.header)
        if new:
            texts = {key: as_text(chunk.columns[key]) for key in used}
            frame = pl.DataFrame(height=chunk.size).with_columns(**texts).with_columns(**new)
            chunk = replace(chunk, columns={**chunk.columns, **{key: frame[key] for key in new}})
        yield chunk if wide == chunk.header else replace(chunk, header=wide)
