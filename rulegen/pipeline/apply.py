"""A model's verdict on each row of a table, streamed."""

from collections.abc import Iterator, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import BinaryIO

import polars as pl

from rulegen import store
from rulegen.cluster import connected
from rulegen.cluster.frames import streamed, write_parquet
from rulegen.model import Model
from rulegen.model.values import name_key
from rulegen.pipeline.command import FilePath, Texts, as_texts, picked
from rulegen.pipeline.policy import ModelSource, as_model
from rulegen.pipeline.spark.reading import is_location, local, mapped
from rulegen.progress import step
from rulegen.table import Data, ReadOptions, read_batches
from rulegen.table.io.sources import list_files
from rulegen.table.io.writing import write_csv, writer_for

Output = FilePath | BinaryIO | None

_OUR_COLUMNS = ("verdict", "rule")


def apply(
    model: ModelSource,
    data: Data,
    output: Output = None,
    *,
    keep: Texts = (),
    alerts_only: bool = False,
    encoding: str = "utf-8",
    names: Texts = (),
    where: Texts = (),
    decimal_comma: bool = False,
    spark: str | None = None,
) -> pl.DataFrame | None:
    """`verdict`, `rule` and the columns to keep, a row for each of the data's rows.

    They are returned as a Polars frame, or written to `output`. A file gets the format that its
    extension names, and appears only once it is whole. A stream gets CSV as the rows arrive. On
    Spark, a location such as `s3a://bucket/verdicts` gets Parquet.
    """
    reading, keep = picked(ReadOptions, locals()), as_texts(keep)
    loaded = as_model(model)
    if isinstance(output, str | PathLike):
        files = list_files(local(data)) or ()
        store.check_not_an_input(Path(output), [model, *(file.path for file in files)])
    with connected(spark, data) as cluster:
        verdicts = partial(_verdicts, loaded, keep=keep, alerts_only=alerts_only, reading=reading)
        if cluster is None:
            return _deliver(verdicts(data), output)
        parts = mapped(cluster, data, verdicts)
        if not is_location(output):
            return _deliver(streamed(parts), output)
        write_parquet(parts, [*_OUR_COLUMNS, *_output_names(keep).values()], str(output))
        return None


def _deliver(frames: Iterator[pl.DataFrame], output: Output) -> pl.DataFrame | None:
    if output is None:
        return pl.concat(frames).cast(pl.String)
    if isinstance(output, str | PathLike):
        with store.replacing(Path(output)) as staged, staged.open("wb") as file:
            writer_for(Path(output))(_showing_progress(frames), file)
    else:
        write_csv(frames, output)
    return None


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
