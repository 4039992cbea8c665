"""Made-up attack rows, which keep an attack that several captures share from being cut up.

A tree shuts a few benign look-alikes out of such an attack by any number that parts them here,
such as a packet size, and then misses the same attack in the next capture. So for categories that
mean an attack in several captures, learning also gets rows with those categories and with numbers
drawn at random from the range that was seen beside them. Every exception then costs what it takes
away, and the narrowest wins.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from rulegen.learn.captures.census import Census, category_hashes
from rulegen.learn.data.levels import on_levels
from rulegen.model import Column, Dataset, Ranked, Rows
from rulegen.model.parts import Parts
from rulegen.numerics.hashing import Hashes, cell_hashes, row_hashes
from rulegen.numerics.threads import OnePart

_ROWS = 4000
"""If all the attacks were shared."""
_LEAST_ROWS = 5
_WEIGHT = 2
"""As a multiple of the attacks that they vary."""
_LEAST_ODDS = 3
"""How much commoner the categories must be among attacks than among benign rows."""
_MOST_VALUES = 5000

_Seen = dict[tuple[int, str], Ranked]
"""By the hash of the categories and by feature: one cell for each value seen."""


def variations(census: Census, parts: Parts[Dataset], seed: int) -> Dataset | None:
    """None if the captures share no attack."""
    schema, random = census.schema, np.random.default_rng(seed)
    if schema.benign is None:
        return None
    shared = _shared_attacks(census)
    seen = parts.total(partial(_seen, shared["categories"].unique().to_numpy()), _add_seen)
    # A sample of the rows may lack some categories.
    shared = shared.filter(pl.col("categories").is_in([categories for categories, _ in seen]))
    if shared.is_empty():
        return None
    sizes = shared["rows"].to_numpy()
    columns: dict[str, Column] = {}
    for name, feature in schema.by_name.items():
        pools = [seen[categories, name] for categories in shared["categories"]]
        draw = _seen_values if feature.type == "category" else _numbers
        columns[name] = _stacked(*map(partial(draw, random), pools, sizes))
    classes = np.array(schema.classes, dtype=object)
    labels = Ranked(classes, shared["label"].to_numpy().astype(np.uint16).repeat(sizes))
    # The rows may have had weights of their own. Rounding hides the order in which they were added.
    scale = _WEIGHT * float(f"{parts.total(_weight):.3g}")
    weights = (scale * shared["weight"].to_numpy() / sizes).repeat(sizes)
    return Dataset(schema, Rows(int(sizes.sum()), columns), labels, weights)


def _seen_values(random: np.random.Generator, pool: Ranked, count: int) -> Ranked:
    return pool.take(random.integers(len(pool.ranks), size=count))


def _numbers(random: np.random.Generator, pool: Ranked, count: int) -> Ranked:
    """Half lie between those seen, evenly on a log scale, or an exception could span any gap."""
    seen, finite = _seen_values(random, pool, count), pool.levels[np.isfinite(pool.levels)]
    if len(finite) < 2:
        return seen
    low, high = np.arcsinh(finite[[0, -1]])
    between = np.sinh(random.uniform(low, high, count))
    between = between.round() if (finite == finite.round()).all() else between
    values = np.append(seen.levels, np.nan)[seen.ranks]
    is_between = np.isfinite(values) & (random.random(count) < 0.5)
    return Ranked.of_numbers(np.where(is_between, between, values))


def _weight(dataset: Dataset) -> float:
    assert dataset.weights is not None
    return float(dataset.weights.sum())


def _shared_attacks(census: Census) -> pl.DataFrame:
    """By categories and label: the weight outside the one capture that has most of it."""
    weight, kinds = pl.col("weight"), census.weights
    kinds = kinds.with_columns(share=weight / weight.sum().over("benign"))
    totals = pl.col("weight", "share").sum()
    benign = kinds.filter("benign").group_by("categories").agg(benign=pl.sum("share"))
    return (
        kinds.filter(~pl.col("benign"))
        .group_by("categories", "label", "capture", maintain_order=True)
        .agg(totals)
        .group_by("categories", "label")
        .agg(totals - pl.col("weight", "share").max())
        .join(benign, on="categories", how="left")
        .with_columns(rows=(_ROWS * pl.col("share")).cast(pl.Int64))
        .filter(pl.col("share") > _LEAST_ODDS * pl.col("benign").fill_null(0))
        .filter(pl.col("rows") >= _LEAST_ROWS)
        .sort("categories", "label")
    )


def _seen(wanted: Hashes, dataset: Dataset) -> _Seen:
    hashes, seen = category_hashes(dataset), {}
    for categories in wanted.tolist():
        if len(rows := np.flatnonzero(hashes == categories)):
            for name in dataset.schema.by_name:
                seen[categories, name] = _distinct(dataset.ranked(name).take(rows))
    return seen


def _add_seen(one: _Seen, other: _Seen) -> _Seen:
    both = {key: _distinct(_stacked(one[key], other[key])) for key in one.keys() & other.keys()}
    return one | other | both


def _distinct(column: Ranked) -> Ranked:
    """Of too many, those with the least hashes, which no order of the rows changes."""
    cells = Ranked(column.levels, np.unique(column.ranks))
    ranks = np.sort(cells.ranks[cell_hashes(cells, "variations").argsort()[:_MOST_VALUES]])
    levels = column.levels[ranks[ranks < len(column.levels)]]
    return Ranked(levels, np.arange(len(ranks), dtype=np.uint32))


def with_rows(parts: Parts[Dataset], more: Dataset | None) -> Parts[Dataset]:
    """They join one part: the one that holds the least row, since equal rows share a part."""
    if more is None:
        return parts
    least_row = None if isinstance(parts, OnePart) else parts.total(_least_row, min)
    return parts.map(partial(_joined, least_row, more))


def _least_row(dataset: Dataset) -> int:
    return int(row_hashes(dataset).min(initial=np.iinfo(np.uint64).max))


def _joined(least_row: int | None, more: Dataset, dataset: Dataset) -> Dataset:
    if least_row is not None and _least_row(dataset) != least_row:
        return dataset
    assert dataset.weights is not None and more.weights is not None
    columns: dict[str, Column] = {
        name: _stacked(dataset.ranked(name), more.ranked(name)) for name in dataset.schema.by_name
    }
    return replace(
        dataset,
        rows=Rows(len(dataset) + len(more), columns),
        labels=_stacked(dataset.labels, more.labels),
        weights=np.append(dataset.weights, more.weights),
        origins=None,
    )


def _stacked(*columns: Ranked) -> Ranked:
    levels = np.unique(np.concatenate([column.levels for column in columns]))
    return Ranked(levels, np.concatenate([on_levels(column, levels).ranks for column in columns]))
