"""A policy's Spark SQL export, run on rows that the executors have read and typed."""

from __future__ import annotations

import pickle
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import polars as pl

from rulegen.cluster import Cluster, Spread
from rulegen.cluster.frames import as_frame, digested
from rulegen.errors import own_fault
from rulegen.findings.inputs import InputFile
from rulegen.model import Column, Model, Numbers, Ranked, Rows, Rule, RuleSet, conjoin
from rulegen.pipeline.spark.reading import Sources, read
from rulegen.render.options import ExportOptions
from rulegen.render.targets.sql import render_sql
from rulegen.scoring.observation import Observation
from rulegen.table import Batch, Data, ReadOptions, read_batches
from rulegen.table.batches import Labels
from rulegen.table.cells.ranking import rank_texts

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass(frozen=True)
class Judging:
    """Columns go by number inside Spark, so that no spelling of a name can trouble it."""

    rules: RuleSet
    reading: ReadOptions
    labels: Labels = "ignored"
    keep: tuple[str, ...] = ()

    @property
    def fields(self) -> dict[str, str]:
        return {feature.name: f"f{i}" for i, feature in enumerate(self.rules.used_features)}

    @property
    def kept(self) -> list[str]:
        return [f"k{position}" for position in range(len(self.keep))]

    @property
    def types(self) -> dict[str, Any]:
        kinds = (pl.Float64 if f.type == "number" else pl.String for f in self.rules.used_features)
        features = dict(zip(self.fields.values(), kinds, strict=True))
        return features | dict.fromkeys(["label", *self.kept], pl.String)

    def run(self, cluster: Cluster, data: Data) -> tuple[DataFrame, tuple[InputFile, ...]]:
        """What the export selects from the rows, in their order. Bad input is refused first."""

        def typed(pieces: Spread[Data]) -> tuple[Spread[list[pl.DataFrame]], Sources]:
            parts = pieces.moved(self._typed)
            return parts.moved(itemgetter(0)), parts.total(itemgetter(1))

        batches, sources = read(cluster, data, typed)
        view = f"rulegen_{uuid.uuid4().hex}"
        # The readers have turned every spelling of missing into null already.
        rules = replace(self.rules, schema=replace(self.rules.schema, missing_spellings=("",)))
        query = render_sql(rules, ExportOptions("spark", view, field_map=self.fields))
        as_frame(batches, self.types).createTempView(view)
        try:
            return cluster.session.sql(query), sources.files
        finally:
            cluster.session.catalog.dropTempView(view)

    def _typed(self, data: Data) -> tuple[list[pl.DataFrame], Sources]:
        schema, features = self.rules.schema, self.rules.used_features
        frames, sizes = [], Counter[str]()
        for batch in read_batches(data, schema, features, self.reading, self.labels, self.keep):
            frames.append(self._frame(batch))
            sizes[batch.source] += batch.rows.size
        # Only evaluate, which reads labels, records where its rows came from.
        return frames, Sources({}, sizes) if self.labels == "ignored" else Sources.of(data, sizes)

    def _frame(self, batch: Batch) -> pl.DataFrame:
        columns = [*(batch.rows.columns[name] for name in self.fields), batch.labels]
        cells = [_cells(column, batch.rows.size) for column in columns]
        cells += [batch.kept[name] for name in self.keep]
        return pl.DataFrame(dict(zip(self.types, cells, strict=True)))

    def rows(self, frame: pl.DataFrame) -> Rows:
        columns = {name: _column(frame[field]) for name, field in self.fields.items()}
        return Rows(len(frame), columns)


def _cells(column: Column | None, size: int) -> pl.Series:
    if column is None:
        return pl.repeat(None, size, dtype=pl.String, eager=True)
    if isinstance(column, Numbers):
        return pl.Series(column.values)
    return pl.Series([*column.levels, None], dtype=pl.String).gather(column.ranks)


def _column(cells: pl.Series) -> Column:
    return _texts(cells) if cells.dtype == pl.String else Numbers(cells.to_numpy())


def _texts(cells: pl.Series) -> Ranked:
    return rank_texts(cells, lambda text: text or None)


def verdict_frame(
    cluster: Cluster,
    model: Model,
    data: Data,
    reading: ReadOptions,
    names: Mapping[str, str],
    alerts_only: bool,
) -> DataFrame:
    """What `apply` writes. `names` gives the output's name for each column to keep."""
    judging = Judging(_with_own_ids(model), reading, keep=tuple(names))
    frame = judging.run(cluster, data)[0].select("verdict", "rule", *judging.kept)
    if alerts_only:
        frame = frame.filter(frame["verdict"] != model.schema.default)
    return frame.toDF("verdict", "rule", *names.values())


def _with_own_ids(model: Model) -> RuleSet:
    """A tree's rules go by the names of its leaves."""
    if isinstance(model, RuleSet):
        return model
    paths = ((conjoin(conditions), model.outcomes[leaf]) for leaf, conditions in model.paths())
    rules = (Rule(conditions, *outcome) for conditions, outcome in paths if conditions is not None)
    return RuleSet(model.schema, tuple(rules), "paths")


def streamed(frame: DataFrame) -> Iterator[pl.DataFrame]:
    """To this process, in order, a partition at a time."""
    for _, item in digested(frame, iter).toLocalIterator(prefetchPartitions=True):
        yield pickle.loads(item)


@dataclass
class _Seen:
    observation: Observation
    disputed: int
    """The rows that the query gave to another rule than the one that they were counted for."""

    def absorb(self, other: _Seen) -> _Seen:
        self.observation += other.observation
        self.disputed += other.disputed
        return self


def observed(
    cluster: Cluster, judging: Judging, blank: Observation, data: Data
) -> tuple[Observation, tuple[InputFile, ...]]:
    """The query says only which rule came first, so the executors count the rest beside it."""
    frame, inputs = judging.run(cluster, data)
    parts = cluster.spread(digested(frame.drop("verdict"), partial(_seen, judging, blank)))
    seen = parts.total(itemgetter(0), _Seen.absorb)
    if seen.disputed:
        raise own_fault(f"The Spark SQL export and the rules disagree on {seen.disputed:,} rows.")
    return seen.observation, inputs


def _seen(judging: Judging, blank: Observation, frames: Iterator[pl.DataFrame]) -> Iterator[_Seen]:
    observation, disputed = deepcopy(blank), 0
    ids = pl.Series([rule_id for _, rule_id in judging.rules.outcomes], dtype=pl.String)
    for frame in filter(len, frames):
        rows = judging.rows(frame)
        observation.see(rows, _texts(frame["label"]))
        disputed += int(ids.gather(judging.rules.decide(rows)).ne_missing(frame["rule"]).sum())
    yield _Seen(observation, disputed)
