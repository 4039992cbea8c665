"""A model's verdict on each row of a table, streamed."""

from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import polars as pl

from rulegen import store
from rulegen.cluster import connected
from rulegen.model import Model
from rulegen.model.values import name_key
from rulegen.pipeline.policy import ModelSource, as_model
from rulegen.pipeline.spark.reading import is_location, local
from rulegen.progress import step
from rulegen.table import Data, ReadOptions, read_batches
from rulegen.table.io.sources import list_files
from rulegen.table.io.writing import write_csv, writer_for
from rulegen.table.options import DEFAULT_READING

_OUR_COLUMNS = ("verdict", "rule")


def apply(
    model: ModelSource,
    data: Data,
    output: str | PathLike[str] | BinaryIO,
    *,
    keep: Sequence[str] = (),
    alerts_only: bool = False,
    reading: ReadOptions = DEFAULT_READING,
    spark: str | None = None,
) -> None:
    """Write `verdict`, `rule` and the columns to keep, a row for each of the data's rows.

    A file gets the format that its extension names, and appears only once it is whole. A stream
    gets CSV as the rows arrive. On Spark, a location such as `s3a://bucket/verdicts` gets Parquet.
    """
    loaded = as_model(model)
    if isinstance(output, str | PathLike):
        files = list_files(local(data)) or ()
        store.check_not_an_input(Path(output), [model, *(file.path for file in files)])
    with connected(spark, data) as cluster:
        if cluster is None:
            _write(_verdicts(loaded, data, keep, alerts_only, reading), output)
            return
        from rulegen.pipeline.spark.judging import streamed, verdict_frame

        frame = verdict_frame(cluster, loaded, data, reading, _output_names(keep), alerts_only)
        if is_location(output):
            frame.write.parquet(str(output))
        else:
            _write(streamed(frame), output)


def _write(frames: Iterator[pl.DataFrame], output: str | PathLike[str] | BinaryIO) -> None:
    if not isinstance(output, str | PathLike):
        write_csv(frames, output)
        return
    path = Path(output)
    with store.replacing(path) as staged, staged.open("wb") as file:
        writer_for(path)(_showing_progress(frames), file)


def _verdicts(
    model: Model, data: Data, keep: Sequence[str], alerts_only: bool, reading: ReadOptions
) -> Iterator[pl.DataFrame]:
    """At least one frame, so that even a table with no rows gets a header."""
    outcomes = pl.DataFrame(
        pl.Series(name, cells, dtype=pl.Enum(sorted(set(cells) - {None})))
        for name, cells in zip(_OUR_COLUMNS, zip(*model.outcomes, strict=True), strict=True)
    )
    names = _output_names(keep)
    no_rows = True
    for batch in read_batches(data, model.schema, model.used_features, reading, keep=keep):
        frame = outcomes[model.decide(batch.rows)].hstack(
            [batch.kept[name].alias(shown) for name, shown in names.items()]
        )
        no_rows = False
        yield (
            frame.filter(pl.col("verdict") != pl.lit(model.schema.default))
            if alerts_only
            else frame
        )
    if no_rows:
        yield pl.DataFrame(schema=dict.fromkeys([*_OUR_COLUMNS, *names.values()], pl.String))


def _output_names(keep: Sequence[str]) -> dict[str, str]:
    """An input's own `verdict` is written as `input_verdict`."""
    names = {}
    taken = {*_OUR_COLUMNS, *map(name_key, keep)}
    for name in dict.fromkeys(keep):
        shown = name
        while name_key(name) in _OUR_COLUMNS and name_key(shown) in taken:
            shown = f"input_{shown.strip()}"
        names[name] = shown
        taken.add(name_key(shown))
    return names


def _showing_progress(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    rows = 0
    for frame in frames:
        rows += len(frame)
        step(f"Writing verdicts: {rows:,} rows")
        yield frame
