"""A policy's alerts on a table, or on a log as it grows."""

import operator
from collections.abc import Iterator, Sequence
from functools import partial
from os import PathLike

import polars as pl

from rulegen.alerting import AlertCounts, AlertStream
from rulegen.cluster import connected
from rulegen.errors import InputError, bad_option
from rulegen.model import RuleSet
from rulegen.model.ruleset import check_benign
from rulegen.phrases import counted
from rulegen.pipeline.command import FilePaths, Texts, as_texts, picked
from rulegen.pipeline.output import Output, check_output, deliver
from rulegen.pipeline.policy import ModelSource, as_rules
from rulegen.pipeline.spark.reading import is_location, read
from rulegen.progress import log, step
from rulegen.table import Batch, Data, ReadOptions, read_batches
from rulegen.table.batches import AlertColumns
from rulegen.table.io.sources import list_files


def alerts(
    model: ModelSource,
    data: Data,
    output: Output = None,
    *,
    keep: Texts = (),
    lateness: float = 3600,
    overrides: FilePaths = (),
    encoding: str = "utf-8",
    names: Texts = (),
    where: Texts = (),
    decimal_comma: bool = False,
    spark: str | None = None,
) -> pl.DataFrame | None:
    """A row for each rule, window and key that reaches the rule's threshold.

    They are returned as a Polars frame, or written to `output`, a file or a stream. From a pipe to
    a stream, each is written as soon as it is due, and a row may come `lateness` seconds late.
    """
    reading, keep = picked(ReadOptions, locals()), as_texts(keep)
    if not lateness >= 0:
        raise bad_option("lateness", "0 or more seconds", lateness)
    if is_location(output):
        raise InputError(
            "Alerts are written on this machine. Give -o a local file.", path=str(output)
        )
    policy = as_rules(model, overrides, reading.where)
    check_benign(policy, "`rulegen alerts`")
    policy.required_alerts()
    check_output(output, model, data, overrides)
    with connected(spark, data) as cluster:
        if cluster is None and _is_live(data, output):
            frames = _as_they_come(policy, reading, keep, lateness, data)
        else:
            step("Counting the hits")
            count = partial(_counted, policy, reading, keep)
            frames = read(
                cluster, data, lambda pieces: pieces.total(count, operator.iadd)
            ).in_pieces()
    return deliver(map(_with_dates, frames), output)


def alert_columns(policy: RuleSet, required: bool = True) -> AlertColumns:
    """What `read_batches` must read for `AlertCounts`."""
    return AlertColumns(policy.required_alerts().time, policy.alert_columns, required)


def _is_live(data: Data, output: Output) -> bool:
    """A frame or a file is seen only at the end, so it may as well have the totals."""
    is_stream = not (output is None or isinstance(output, str | PathLike))
    return is_stream and any(file.size is None for file in list_files(data) or ())


def _batches(
    policy: RuleSet, reading: ReadOptions, keep: Sequence[str], data: Data
) -> Iterator[Batch]:
    schema, features = policy.schema, policy.used_features
    return read_batches(data, schema, features, reading, keep=keep, alerts=alert_columns(policy))


def _counted(policy: RuleSet, reading: ReadOptions, keep: Sequence[str], data: Data) -> AlertCounts:
    counts = AlertCounts(policy, keep)
    for batch in _batches(policy, reading, keep, data):
        assert batch.time is not None
        counts.see(batch.rows, batch.time, batch.keys, kept=batch.kept)
    return counts


def _as_they_come(
    policy: RuleSet, reading: ReadOptions, keep: Sequence[str], lateness: float, data: Data
) -> Iterator[pl.DataFrame]:
    stream, said, started = AlertStream(policy, lateness, keep), (0, 0), False
    try:
        for batch in _batches(policy, reading, keep, data):
            assert batch.time is not None
            raised = stream.see(batch.rows, batch.time, batch.keys, batch.kept)
            if raised is not None or not started:
                yield stream.no_alerts() if raised is None else raised
            started = True
            # The log may never end, so say it now, and again at each tenfold.
            if stream.late_rows > 10 * said[0] or stream.late_hits > 10 * said[1]:
                said = _warn_of_late_rows(stream, lateness)
    finally:
        if stream.late_rows > said[0]:
            _warn_of_late_rows(stream, lateness)
    if not started:
        yield stream.no_alerts()


def _warn_of_late_rows(stream: AlertStream, lateness: float) -> tuple[int, int]:
    outcome = "None was a hit, so no alert is affected."
    if stream.late_hits:
        outcome = (
            f"They hold {counted(stream.late_hits, 'hit')}. A closed window counts from zero "
            "again, so alerts may be missed or repeated: raise --lateness."
        )
    rows = counted(stream.late_rows, "row")
    log.warning(f"{rows} so far came more than {lateness:,.0f} seconds late. {outcome}")
    return stream.late_rows, stream.late_hits


def _with_dates(alerts: pl.DataFrame) -> pl.DataFrame:
    microseconds = (pl.col("first", "last") * 1e6).round().cast(pl.Int64)
    return alerts.with_columns(microseconds.cast(pl.Datetime("us", "UTC")))
