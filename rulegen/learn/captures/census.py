"""What each capture holds, and the weights that keep a flood from outweighing the rest.

Rows of one kind have the same categories, and numbers of the same order of magnitude. In one
capture they mostly repeat one event, so n of them count as the square root of n.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from rulegen.model import Dataset, Ranked, Schema
from rulegen.model.parts import Parts
from rulegen.numerics.hashing import Hashes, cell_hashes, draws
from rulegen.numerics.kernel import Floats

_BENIGN_WEIGHT = 8
"""Of all the benign rows, against all the attacks: live traffic is nearly all benign."""
_HALF_WEIGHT_ROWS = 50
"""A class with so few rows in a capture gets half of a capture's weight there."""
_LEAST_DIFFERENCE = 0.05
"""From 0, for random parts of one table, to 1, for captures that share no kind of row."""
_MAGNITUDE_BITS = 16  # which bounds the census, however wide the table

_CELL = ["capture", "label"]
_KIND = [*_CELL, "categories", "magnitudes"]


@dataclass(frozen=True)
class Census:
    schema: Schema
    kinds: pl.DataFrame
    """`rows`, by capture, label (as its position among the classes) and kind. Sorted."""

    @classmethod
    def of(cls, schema: Schema, parts: Parts[Dataset]) -> Census:
        kinds = parts.total(_count_kinds, _stacked)
        return cls(schema, kinds.group_by(_KIND).agg(pl.sum("rows")).sort(_KIND))

    def without(self, captures: Collection[str]) -> Census:
        """Less what these captures hold of the classes that others have too."""
        gone = pl.col("capture").is_in(list(captures)) & pl.col("label").is_in(self.shared_labels)
        return Census(self.schema, self.kinds.filter(~gone))

    @cached_property
    def shared_labels(self) -> list[int]:
        """Those that more than one capture has."""
        cells = self.kinds.select(_CELL).unique()
        return cells.filter(pl.col("label").is_duplicated())["label"].unique().to_list()

    @cached_property
    def are_alike(self) -> bool:
        """Whether the captures are as like each other as random parts of one table would be.

        Then another row of a row's class and kind is no likelier than any to be in its capture.
        """
        rows, size = pl.col("rows"), pl.col("size")
        kinds = self.kinds.with_columns(
            of_kind=rows.sum().over(_KIND[1:]), size=rows.sum().over("capture")
        )
        # The largest says nothing that the others do not, and says it least precisely.
        largest = kinds.top_k(1, by=["size", "capture"])["capture"].item()
        together = (rows * (rows - 1) / (pl.col("of_kind") - 1)).sum() / rows.sum()
        by_chance = (size.first() - 1) / (self.rows - 1)
        excess = (together - by_chance) / (1 - by_chance)
        repeated = kinds.filter(pl.col("of_kind") > 1, pl.col("capture") != largest)
        differs = excess > _LEAST_DIFFERENCE + 2 / rows.sum().sqrt()
        return not repeated.group_by("capture").agg(differs=differs)["differs"].any()

    @property
    def rows(self) -> int:
        return int(self.kinds["rows"].sum())

    @cached_property
    def effective_rows(self) -> float:
        return float(self.kinds["rows"].sqrt().sum())

    @cached_property
    def weights(self) -> pl.DataFrame:
        """`kinds`, with the `weight` of all the rows of each. Together they weigh 1."""
        rows, benign = pl.sum("rows").over(_CELL), self.schema.benign
        in_cell = pl.col("rows").sqrt() / pl.col("rows").sqrt().sum().over(_CELL)
        weight = pl.col("weight")
        table = self.kinds.with_columns(weight=in_cell * rows / (rows + _HALF_WEIGHT_ROWS))
        if benign is not None:
            table = table.with_columns(benign=pl.col("label") == self.schema.classes.index(benign))
            side = pl.when("benign").then(_BENIGN_WEIGHT).otherwise(1)
            table = table.with_columns(weight / weight.sum().over("benign") * side)
        return table.with_columns(weight / weight.sum())

    def weight_beyond(self, other: Census) -> float:
        """Of what the other lacks."""
        return float(self.weights.join(other.kinds, on=_KIND, how="anti")["weight"].sum())

    def weighed(self, parts: Parts[Dataset]) -> Parts[Dataset]:
        """Weights that the rows have already are multiplied."""
        return parts.map(partial(_weighed, self._by_row))

    def sampled(self, parts: Parts[Dataset], size: int, seed: int) -> Parts[Dataset]:
        """At most about so many rows. One that stands for several weighs as much as they do."""
        if self.rows <= size:
            return parts
        # By the square root of its weight, or the heavy benign rows would crowd out the attacks.
        root = pl.col("weight").sqrt()
        chances = self._by_row.with_columns(weight=size * root / (root * pl.col("rows")).sum())
        return parts.map(partial(_sampled, chances, seed))

    @property
    def _by_row(self) -> pl.DataFrame:
        return self.weights.select(*_KIND, "rows", pl.col("weight") / pl.col("rows"))


def _capture_names(dataset: Dataset) -> pl.Series:
    assert dataset.origins is not None
    capture = dataset.origins.capture
    return pl.Series("capture", capture.levels.tolist(), pl.Categorical).gather(capture.ranks)


def category_hashes(dataset: Dataset) -> Hashes:
    """Equal for rows that have the same categories."""
    hashes = np.zeros(len(dataset), dtype=np.uint64)
    for feature in dataset.schema.features:
        if feature.type == "category":
            hashes += cell_hashes(dataset.ranked(feature.name), feature.name)
    return hashes


def _kinds(dataset: Dataset) -> pl.DataFrame:
    magnitudes = np.zeros(len(dataset), dtype=np.uint64)
    for feature in dataset.schema.features:
        if feature.type != "category":
            column = dataset.ranked(feature.name)
            digits = np.sign(column.levels) * np.floor(np.log10(np.abs(column.levels) + 1))
            magnitudes += cell_hashes(Ranked(digits, column.ranks), feature.name)
    return pl.DataFrame(
        {
            "capture": _capture_names(dataset),
            "label": dataset.labels.ranks.astype(np.int32),
            "categories": category_hashes(dataset),
            "magnitudes": (magnitudes >> np.uint64(64 - _MAGNITUDE_BITS)).astype(np.uint16),
        }
    )


def _count_kinds(dataset: Dataset) -> pl.DataFrame:
    counts = _kinds(dataset).group_by(_KIND).agg(rows=pl.len().cast(pl.Int64))
    return counts.cast({"capture": pl.String})


def _stacked(one: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([one, other])


def _looked_up(by_kind: pl.DataFrame, dataset: Dataset) -> Floats:
    known = by_kind.cast({"capture": pl.Categorical})
    joined = _kinds(dataset).join(known, on=_KIND, how="left", maintain_order="left")
    return joined["weight"].to_numpy()


def _weighed(by_kind: pl.DataFrame, dataset: Dataset) -> Dataset:
    return _multiplied(dataset, _looked_up(by_kind, dataset))


def _sampled(by_kind: pl.DataFrame, seed: int, dataset: Dataset) -> Dataset:
    chances = np.minimum(_looked_up(by_kind, dataset), 1)
    # Another seed than the held-out rows', which were the least draws.
    chosen = draws(dataset, -2 - seed) / 2.0**64 < chances
    return _multiplied(dataset.take(chosen), 1 / chances[chosen])


def _multiplied(dataset: Dataset, weights: Floats) -> Dataset:
    return replace(dataset, weights=weights * (1 if dataset.weights is None else dataset.weights))
