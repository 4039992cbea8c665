"""Between Spark's frames and Polars', a batch of Arrow at a time."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import polars as pl

from rulegen.cluster.passes import as_rdd
from rulegen.cluster.tasks import Record
from rulegen.model.parts import Parts

if TYPE_CHECKING:
    from pyspark import RDD
    from pyspark.sql import DataFrame

Digest = Callable[[Iterator[pl.DataFrame]], Iterable[Any]]

_RECORD = "partition int, item binary"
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


def streamed(parts: Parts[list[pl.DataFrame]]) -> Iterator[pl.DataFrame]:
    """The parts' frames in this process: in order, a partition at a time."""
    for _, item in as_rdd(parts, _pickled).toLocalIterator(prefetchPartitions=True):
        yield pickle.loads(item)


def write_parquet(parts: Parts[list[pl.DataFrame]], names: Sequence[str], location: str) -> None:
    """The executors write the parts' frames, whose columns have these names, as text."""
    columns = ", ".join(f"c{position} string" for position in range(len(names)))
    pickled: DataFrame = as_rdd(parts, _pickled).toDF(_RECORD)
    pickled.mapInArrow(_unpickled, columns).toDF(*names).write.parquet(location)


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
            frame = pickle.loads(item.as_py()).cast(pl.String)
            frame.columns = [f"c{position}" for position in range(frame.width)]
            # Polars writes strings with 64-bit offsets, and Spark expects 32.
            narrow = pa.schema([(name, pa.string()) for name in frame.columns])
            yield from (
                frame.to_arrow(compat_level=pl.CompatLevel.oldest()).cast(narrow).to_batches()
            )
