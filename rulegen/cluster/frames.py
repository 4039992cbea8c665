"""Between Spark's frames and Polars', a batch of Arrow at a time."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import polars as pl

from rulegen.cluster.spread import Spread
from rulegen.cluster.tasks import Record

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import DataFrame

Digest = Callable[[Iterator[pl.DataFrame]], Iterable[Any]]

_RECORD = "partition int, item binary"
_SQL_TYPES: dict[Any, str] = {pl.Float64: "double", pl.String: "string"}
_CELLS_AT_ONCE = 4_000_000


def digested(frame: DataFrame, digest: Digest) -> RDD[Record]:
    """The items that `digest` makes of each partition's batches."""
    names = frame.columns  # Spark's Arrow functions look up columns by name, dots and all
    numbered = frame.toDF(*(f"c{position}" for position in range(len(names))))
    records = numbered.mapInArrow(partial(_digest, digest, names), _RECORD).rdd
    if not records.getNumPartitions():  # a frame with no rows, which still has a header
        items = digest(_joined(names, []))
        return records.context.parallelize([(0, pickle.dumps(item)) for item in items], 1)
    return cast("RDD[Record]", records)


def as_frame(parts: Spread[list[pl.DataFrame]], types: dict[str, Any]) -> DataFrame:
    """The parts' batches, in order. Their columns have these plain names and Polars types."""
    columns = ", ".join(f"{name} {_SQL_TYPES[kind]}" for name, kind in types.items())
    pickled: DataFrame = parts.emitted(_pickled).toDF(_RECORD)
    return pickled.mapInArrow(_unpickled, columns)


def _digest(digest: Digest, names: list[str], batches: Iterable[Any]) -> Iterator[Any]:
    import pyarrow as pa

    for item in digest(_joined(names, batches)):
        partition, pickled = pa.array([0], pa.int32()), pa.array([pickle.dumps(item)])
        yield pa.record_batch({"partition": partition, "item": pickled})


def _joined(names: list[str], batches: Iterable[Any]) -> Iterator[pl.DataFrame]:
    """Spark's batches are too small to be worth a call each. The last may have no rows."""
    held: list[pl.DataFrame] = []
    for batch in batches:
        held.append(pl.DataFrame(batch.rename_columns(names)))
        if sum(map(len, held)) * len(names) >= _CELLS_AT_ONCE:
            yield pl.concat(held, rechunk=True)
            held = []
    yield pl.concat(held, rechunk=True) if held else pl.DataFrame(schema=dict.fromkeys(names, str))


def _pickled(batches: list[pl.DataFrame]) -> Iterator[Record]:
    return ((0, pickle.dumps(batch)) for batch in batches)


def _unpickled(records: Iterable[Any]) -> Iterator[Any]:
    import pyarrow as pa

    for batch in records:
        for item in batch["item"]:
            table = pickle.loads(item.as_py()).to_arrow(compat_level=pl.CompatLevel.oldest())
            # Polars writes strings with 64-bit offsets, and Spark expects 32.
            narrow = [
                f.with_type(pa.string()) if f.type == "large_string" else f for f in table.schema
            ]
            yield from table.cast(pa.schema(narrow)).to_batches()
