"""Rows that were read for one model, as another would have read them."""

from collections.abc import Sequence

import polars as pl

from rulegen.model import Feature, Ranked, Rows, Schema
from rulegen.table.in_memory import read_rows


def retyped(rows: Rows, schema: Schema, features: Sequence[Feature]) -> Rows:
    """The other model may spell a column, or even type it, in its own way."""
    if not features:
        return Rows(rows.size, {})
    frame = {
        name: pl.Series([*column.levels.tolist(), None]).gather(column.ranks)
        for name, column in rows.columns.items()
        if isinstance(column, Ranked)
    }
    return read_rows(pl.DataFrame(frame), schema, features)
