"""Records placed in their cells, so that those inside any box can be counted at once."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rulegen.model import Numbers, Ranked, Record, Rows
from rulegen.model.dataset import Column as Values
from rulegen.verify.bitsets import before, bits_of, members
from rulegen.verify.columns import Column, Reader
from rulegen.verify.space import Box, Space

_RANDOM_RECORDS = 8192


class Sample:
    """A set of its records is the bits of an `int`. Without rows, the records are random."""

    def __init__(self, space: Space, rows: Sequence[Rows] | None) -> None:
        """`rows` are the same rows as each model reads them."""
        self._space, self._rows = space, rows
        self._having = cache(self._find_having)
        if rows is None:
            self._all = before(_RANDOM_RECORDS)
            rng = random.Random(0)
            self._cells = [_random_cells(column, rng) for column in space.columns]
        else:
            self._all = before(rows[0].size)
            self._cells = [
                _locate(column, self._read(at)) for at, column in enumerate(space.columns)
            ]

    def _read(self, column: int) -> dict[Reader, Values]:
        return {
            readers[column]: rows.columns[readers[column].feature.name]
            for readers, rows in zip(self._space.readers, self._rows or (), strict=False)
            if column in readers
        }

    def _find_having(self, column: int, cells: int) -> int:
        chosen = np.zeros(len(self._space.columns[column].texts), dtype=bool)
        chosen[list(members(cells))] = True
        return bits_of(chosen.take(self._cells[column]))

    def inside(self, box: Box) -> int:
        records = self._all
        for column, cells in box.items():
            records &= self._having(column, cells)
        return records

    def disputed(self) -> int:
        """The records to which the two models give different verdicts."""
        first, second = map(self._by_verdict, self._space.layers)
        return self._all ^ sum(records & second[verdict] for verdict, records in first.items())

    def _by_verdict(self, layer: int) -> dict[str, int]:
        given: dict[str, int] = defaultdict(int)
        undecided = self._all
        for position in members(layer):
            taken = undecided & self.inside(self._space.boxes[position])
            given[self._space.verdicts[position]] |= taken
            undecided ^= taken
        return given

    def point(self, record: int) -> Box:
        return {column: 1 << int(cells[record]) for column, cells in enumerate(self._cells)}

    def real_record(self, record: int) -> Record:
        typed = self._space.record(self.point(record))
        for position, column in enumerate(self._space.columns):
            value, *others = {values.value(record) for values in self._read(position).values()}
            if not others:
                typed[column.name] = value
        return typed


def _random_cells(column: Column, rng: random.Random) -> NDArray[np.intp]:
    draws: NDArray[np.uint32] = np.frombuffer(rng.randbytes(4 * _RANDOM_RECORDS), dtype="<u4")
    return draws.astype(np.intp) % len(column.texts)


def _locate(column: Column, read: Mapping[Reader, Values]) -> NDArray[np.intp]:
    """For each row, a cell that every model reads as it reads the row."""
    kinds = [_kinds(column, reader, values) for reader, values in read.items()]
    shape = [len(column.texts) + 1] * len(kinds)
    of_cells, of_rows = (np.ravel_multi_index(side, shape) for side in zip(*kinds, strict=True))
    order = np.argsort(of_cells, kind="stable")
    cells: NDArray[np.intp] = order.take(of_cells[order].searchsorted(of_rows), mode="clip")
    return cells


def _kinds(
    column: Column, reader: Reader, values: Values
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """A number for each cell and each row, the same where this model sees no difference."""
    if reader.feature.type != "category":
        fences = np.array([*column.thresholds, np.inf])  # NaN sorts after them all
        of_cells = fences.searchsorted(np.array(column.read_by(reader), dtype=np.float64))
        if isinstance(values, Numbers):
            return of_cells, fences.searchsorted(values.values)
        return of_cells, fences.searchsorted(np.append(values.levels, np.nan))[values.ranks]
    assert isinstance(values, Ranked)
    of_cells, of_levels = (
        np.array([column.cell_of(reader, category) for category in categories])
        for categories in (column.read_by(reader), (*values.levels, None))
    )
    return of_cells, of_levels[values.ranks]
