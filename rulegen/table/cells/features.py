"""Typing a column as a model's feature says, whatever the file would suggest."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np
import polars as pl

from rulegen.model import Column, Feature, Numbers, Ranked, Rows, Schema
from rulegen.model.values import WHOLE_FLOAT_PATTERN, has_own_spellings, retyped_text
from rulegen.table.cells.numbers import NumberReader, not_a_number
from rulegen.table.cells.parsing import as_text, fully_match
from rulegen.table.cells.ranking import rank_texts
from rulegen.table.cells.times import TimeReader, not_a_time
from rulegen.table.chunk import NUMBERS, TEXT, WHOLE_NUMBERS, Chunk
from rulegen.table.header import Header, Heading


class FeatureReader:
    """It learns from the chunks that it has read, so use one for each run."""

    def __init__(self, schema: Schema, decimal_comma: bool = False) -> None:
        self._schema, missing = schema, schema.missing_spellings
        self._numbers = NumberReader(missing, schema.decimal_comma or decimal_comma)
        self._times: dict[tuple[str | None, str], TimeReader] = defaultdict(
            lambda: TimeReader(missing)
        )

    def need(self, feature: Feature) -> int:
        """What to ask a reader for."""
        if feature.type == "category" or has_own_spellings(self._schema.missing_spellings):
            return TEXT
        return WHOLE_NUMBERS if feature.whole else NUMBERS

    def needs(self, header: Header, features: Iterable[Feature]) -> dict[str, int]:
        return {h.key: self.need(f) for f in features if (h := header.find(f.source, f.name))}

    def rows(self, chunk: Chunk, features: Iterable[Feature]) -> Rows:
        find = chunk.header.find
        columns = {f.name: self.column(chunk, f, find(f.source, f.name)) for f in features}
        return Rows(chunk.size, columns)

    def column(self, chunk: Chunk, feature: Feature, heading: Heading | None) -> Column:
        """Without a heading, every cell is missing."""
        if feature.type == "category":
            column = rank_texts(chunk.cells(heading), partial(self._schema.category, feature))
            if heading and feature.listed:
                _check_spelling(chunk, heading.key, column, feature)
            return column
        if heading is None or feature.type == "time":
            return self.time(chunk, heading)
        parsed = self._numbers.parse(chunk, heading.key, feature.whole)
        if len(parsed.words):
            raise not_a_number(chunk, heading.key, int(parsed.words[0]))
        return Numbers(parsed.values)

    def time(self, chunk: Chunk, heading: Heading | None, latest: float = np.inf) -> Numbers:
        if heading is None:
            return Numbers(np.broadcast_to(np.nan, chunk.size))
        reader = self._times[chunk.path, heading.key]
        parsed = reader.parse(chunk.cells(heading), self._numbers.decimal_comma)
        if len(odd := np.append(parsed.words, np.flatnonzero(abs(parsed.values) > latest))):
            row = int(odd.min())
            raise chunk.error(not_a_time(as_text(chunk.cells(heading))[row]), row, heading.key)
        return Numbers(parsed.values)


def _check_spelling(chunk: Chunk, key: str, column: Ranked, feature: Feature) -> None:
    """Stop at a cell that was a listed category until something made a number of it."""
    dtype = chunk.columns[key].dtype
    if dtype.is_numeric() or dtype == pl.Boolean:
        named = feature.listed.difference(feature.booleans or ())
        was = {retyped_text(category): category for category in sorted(named)}
    elif _written_as_floats(column) and not any("." in category for category in feature.listed):
        was = {f"{category}.0": category for category in feature.listed}
    else:
        return
    for rank, level in enumerate(column.levels):
        if level in was:
            problem = (
                f"The cell is {level}, and the rules list {was[level]!r}: the column's spelling "
                "was lost when it was typed. Load it as text, as with dtype=str in pandas."
            )
            raise chunk.error(problem, int(np.argmax(column.ranks == rank)), key)


def _written_as_floats(column: Ranked) -> bool:
    """As pandas saves a column of whole numbers that has a gap."""
    if not (len(column.levels) and column.levels[0].endswith(".0")):
        return False
    return fully_match(pl.Series(column.levels.tolist()), WHOLE_FLOAT_PATTERN).all()
