"""A model's verdict on each row of a table, streamed."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from rulegen.cluster import connected
from rulegen.cluster.frames import streamed, write_parquet
from rulegen.findings.columns import output_names
from rulegen.model import Model
from rulegen.model.ruleset import check_benign
from rulegen.pipeline.command import FilePaths, Texts, as_texts, picked
from rulegen.pipeline.output import Output, check_output, deliver
from rulegen.pipeline.policy import ModelSource, as_model
from rulegen.pipeline.spark.reading import is_location, mapped
from rulegen.table import Data, ReadOptions, read_batches

_OUR_COLUMNS = ("verdict", "rule")


def apply(
    model: ModelSource,
    data: Data,
    output: Output = None,
    *,
    keep: Texts = (),
    alerts_only: bool = False,
    overrides: FilePaths = (),
    encoding: str = "utf-8",
    names: Texts = (),
    where: Texts = (),
    decimal_comma: bool = False,
    spark: str | None = None,
) -> pl.DataFrame | None:
    """`verdict`, `rule` and the columns to keep, a row for each of the data's rows.

    They are returned as a Polars frame, or written to `output`: a file, or a stream, which gets
    CSV as the rows arrive. On Spark, a location such as `s3a://bucket/verdicts` gets Parquet.
    """
    reading, keep = picked(ReadOptions, locals()), as_texts(keep)
    loaded = as_model(model, overrides, reading.where)
    if alerts_only:
        check_benign(loaded, "--alerts-only")
    check_output(output, model, data, overrides)
    with connected(spark, data) as cluster:
        verdicts = partial(_verdicts, loaded, keep=keep, alerts_only=alerts_only, reading=reading)
        if cluster is None:
            return deliver(verdicts(data), output)
        parts = mapped(cluster, data, verdicts)
        if not is_location(output):
            return deliver(streamed(parts), output)
        write_parquet(
            parts, [*_OUR_COLUMNS, *output_names(keep, _OUR_COLUMNS).values()], str(output)
        )
        return None


def _verdicts(
    model: Model, data: Data, keep: Sequence[str], alerts_only: bool, reading: ReadOptions
) -> Iterator[pl.DataFrame]:
    """At least one frame, so that even a table with no rows gets a header."""
    outcomes = pl.DataFrame(
        pl.Series(name, cells, dtype=pl.Enum(sorted(set(cells) - {None})))
        for name, cells in zip(_OUR_COLUMNS, zip(*model.outcomes, strict=True), strict=True)
    )
    names = output_names(keep, _OUR_COLUMNS)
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
