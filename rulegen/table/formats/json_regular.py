"""The fast path for JSON lines: Polars, on the rows that it is shown to read as `json` does.

Polars reads only the keys that it is told of, takes the first of a repeated key, and makes text
of any value in a column of text. So each line's keys are counted, and a row that has more of them
than Polars gave values for, or a value in doubt, is left to `json`.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from rulegen.model.values import name_key
from rulegen.table.cells.parsing import EXACT_INTEGERS, as_text, series_of
from rulegen.table.chunk import Chunk
from rulegen.table.formats.dicts import DictTable, holds_categories

Parse = Callable[[list[tuple[int, str]]], list[Any]]
"""The records on some lines, each given with its number."""

FEW_BYTES = 1 << 16
_SAMPLE_LINES = 500
_MOST_COLUMNS = 1000
_DEEPEST = 100


class RegularRecords:
    def __init__(self, table: DictTable, needed: Sequence[str], parse: Parse) -> None:
        """If columns are `needed`, only keys that end as their names do are read and counted."""
        self._table, self._parse = table, parse
        ends = sorted({re.split(r"[./]", name.strip())[-1] for name in needed})
        are_plain = ends and all(re.fullmatch(r"[\w ()-]+", end, re.ASCII) for end in ends)
        self._ends = "|".join(re.sub(r"[()]", r"\\\g<0>", end) for end in ends) if are_plain else ""
        self._sample = pl.Series(dtype=pl.String)
        self._schema: dict[str, Any] = {}

    def chunk(self, block: bytes, first_line: int) -> Chunk | None:
        """None if the whole block is for `json`, which also reports any fault in it."""
        if len(block) < FEW_BYTES:
            return None
        try:
            lines = pl.read_lines(block).to_series()
            places = first_line + (lines.str.len_bytes() > 0).arg_true().to_numpy().astype(np.intp)
            lines = lines if len(places) == len(lines) else lines.gather(places - first_line)
            long_lines = lines.filter(lines.str.len_bytes() > 10 * _DEEPEST)
            if (long_lines.str.count_matches(r"[\[{]") > 5 * _DEEPEST).any():
                return None
            frame = self._read(block, lines)
        except (pl.exceptions.PolarsError, RecursionError):
            return None
        if frame is None or len(frame) != len(lines):
            return None
        return self._with_odd_rows(frame, lines, places)

    def _read(self, block: bytes, lines: pl.Series) -> pl.DataFrame | None:
        if not self._schema:
            self._learn_types(lines)
        try:
            return pl.read_ndjson(block, schema=self._schema) if self._schema else None
        except pl.exceptions.ComputeError:  # a value of another type, or a fault
            self._infer(block)
            return pl.read_ndjson(block, schema=self._schema) if self._schema else None

    def _learn_types(self, lines: pl.Series) -> None:
        more = lines.gather_every(len(lines) // _SAMPLE_LINES + 1)
        self._sample = pl.concat([self._sample.tail(4 * _SAMPLE_LINES), more.rename("")])
        self._infer(self._sample.str.join("\n").item().encode())

    def _infer(self, text: bytes) -> None:
        found = pl.scan_ndjson(text, infer_schema_length=None).collect_schema()
        names: set[str] = set()
        self._schema = self._to_read(found, "", names)
        if len(names) > _MOST_COLUMNS:
            self._schema = {}

    def _is_counted(self, key: str) -> bool:
        return not self._ends or bool(re.search(rf"(?i)({self._ends})\s*$", key))

    def _to_read(self, fields: Mapping[str, Any], prefix: str, names: set[str]) -> dict[str, Any]:
        """Without a second spelling of a name, or a list that is not of plain values."""
        chosen = {}
        for key, dtype in fields.items():
            if isinstance(dtype, pl.Struct):
                if inner := self._to_read(dtype.to_schema(), f"{prefix}{key}.", names):
                    chosen[key] = pl.Struct(inner)
                continue
            is_plain = not (isinstance(dtype, pl.List) and dtype.inner.is_nested())
            if is_plain and self._is_counted(key) and name_key(prefix + key) not in names:
                names.add(name_key(prefix + key))
                chosen[key] = dtype
        return chosen

    def _nodes(self, frame: pl.DataFrame, prefix: str = "") -> Iterator[tuple[str, pl.Series]]:
        """Each key's dotted name, and its column."""
        for column in frame:
            yield prefix + column.name, column
            if column.dtype == pl.Struct:
                yield from self._nodes(column.struct.unnest(), f"{prefix}{column.name}.")

    def _check(self, columns: Sequence[pl.Series], lines: pl.Series) -> pl.DataFrame:
        """For each row, whether it is for `json`, and a hash of which keys it has."""
        counted = {str(i): c for i, c in enumerate(columns) if self._is_counted(c.name)}
        present = [pl.col(at).is_not_null() for at, c in counted.items() if c.has_nulls()]
        read = pl.sum_horizontal(len(counted) - len(present), *present)
        doubts = [_in_doubt(pl.col(at), column.dtype) for at, column in counted.items()]
        for key, is_null in self._null_keys(lines):
            # The key may be new, or come twice, and then `json` takes the last.
            given = [pl.col(at).is_not_null() for at, c in counted.items() if c.name == key]
            doubts += [is_null & cell for cell in given or [is_null.is_first_distinct()]]
        checks = pl.LazyFrame({"line": lines, **counted}).select(
            odd=pl.any_horizontal(self._count_keys(lines) != read, *doubts),
            shape=pl.struct(*present).hash() if present else pl.lit(0),
        )
        return checks.collect(engine="streaming")

    def _with_odd_rows(self, frame: pl.DataFrame, lines: pl.Series, places: Any) -> Chunk | None:
        nodes = list(self._nodes(frame))
        leaves = {name: column for name, column in nodes if column.dtype != pl.Struct}
        is_odd, shapes = self._check([column for _, column in nodes], lines)
        odd = is_odd.arg_true().to_numpy()
        if len(odd) > len(lines) // 2:
            self._schema = {}
            return None

        def parsed(rows: Any) -> list[Any]:
            texts = lines.gather(rows).to_list()
            return self._parse(list(zip(places[rows].tolist(), texts, strict=True)))

        # One row of each shape gives the header its keys, in their order.
        records = parsed(odd)
        self._table.learn(parsed(shapes.arg_unique().to_numpy()))
        chunk = self._table.chunk(records, places[odd])
        if len(odd) > len(lines) // 100:
            self._schema = {}
            self._sample = pl.concat([self._sample, lines.gather(odd[:_SAMPLE_LINES]).rename("")])
        columns, categorical = {}, set(chunk.header.categorical)
        for key, own in chunk.columns.items():
            column = next((leaves[s] for s in self._table.spellings[key] if s in leaves), None)
            column = own.clear(len(lines)) if column is None else _without(column, is_odd)
            first = column.drop_nulls()[:1].to_list()
            categorical |= {key} if holds_categories(key, first) else set()
            columns[key] = _merged(_as_json_gives(column), odd, own)
        header = replace(chunk.header, categorical=frozenset(categorical))
        return replace(chunk, header=header, columns=columns, places=places)

    def _null_keys(self, lines: pl.Series) -> Iterator[tuple[str, pl.Expr]]:
        """Each key that is null on some line, with the test for those lines."""
        some = lines.filter(lines.str.contains("null", literal=True))
        pairs = some.str.extract_all(r'"[^"]*"\s*:\s*null').explode().drop_nulls()
        for pair in pairs.unique(maintain_order=True).head(_MOST_COLUMNS):
            if self._is_counted(key := pair.split('"')[1]):
                yield key, pl.col("line").str.contains(pair, literal=True)

    def _count_keys(self, lines: pl.Series) -> pl.Expr:
        """Of those with a value. Text that looks like a key only leaves its row to `json`."""
        if not self._ends and not lines.str.contains(r"null|[ \t\r]:").any():
            return pl.col("line").str.count_matches('":', literal=True)
        ends = rf"(?i:{self._ends})\s*" if self._ends else ""
        return pl.col("line").str.count_matches(ends + r'"\s*:\s*[^n\s]')


def _in_doubt(cell: pl.Expr, dtype: Any) -> pl.Expr:
    """Where Polars may have rounded an integer, or spelt a value that was no text its own way."""
    if isinstance(dtype, pl.List):
        return cell.list.eval(_in_doubt(pl.element(), dtype.inner)).list.any().fill_null(False)
    if dtype.is_float():
        return (cell.abs() >= EXACT_INTEGERS).fill_null(False)
    if dtype == pl.String:
        return cell.str.contains(r"^[\[{]|\x00|^-?(0\.0000|[0-9]{17})[0-9]*$|^-0$").fill_null(False)
    return pl.lit(False)


def _without(column: pl.Series, rows: pl.Series) -> pl.Series:
    return pl.select(pl.when(~rows).then(column)).to_series() if rows.any() else column


def _as_json_gives(column: pl.Series) -> pl.Series:
    """In the type that `series_of` gives the same values."""
    if column.null_count() == len(column):
        return pl.Series(dtype=pl.String).clear(len(column))
    if column.dtype.is_integer():
        fits = column.is_between(-EXACT_INTEGERS, EXACT_INTEGERS).all()
        return column.cast(pl.Float64 if fits else pl.String)
    if isinstance(column.dtype, pl.List):
        if column.dtype.inner.is_float():
            return series_of(column.to_list())
        return column.list.eval(pl.element().cast(pl.String).fill_null("")).list.join(",")
    return column


def _merged(column: pl.Series, rows: Any, own: pl.Series) -> pl.Series:
    if own.null_count() == len(own):
        return column
    if column.null_count() == len(column):
        column = own.clear(len(column))
    elif column.dtype != own.dtype:
        column, own = as_text(column), as_text(own)
    return column.scatter(rows, own)
