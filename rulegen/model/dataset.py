"""Typed rows, held by column."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, assert_never

import numpy as np
from numpy.typing import NDArray

from rulegen.model.condition import Categories, Condition, Mask, NumberSet, Range, Subnets, Suffixes
from rulegen.model.schema import Feature, Schema
from rulegen.model.values import Record, Value

Selection = NDArray[np.integer[Any]] | Mask | slice
ALL = slice(None)

_COMPARISONS_PER_LOOK_UP = 16
_LEAST_ROWS_TO_COMPARE = 10_000


@dataclass(frozen=True, eq=False)
class Numbers:
    """Numbers as they came, with NaN for missing: the cheap form for rows that are only matched."""

    values: NDArray[np.float64]

    def where(self, condition: Condition, among: Selection = ALL) -> Mask:
        assert isinstance(condition, Range | NumberSet)
        return condition.holds_each(self.values[among])

    def is_missing(self) -> Mask:
        return np.isnan(self.values)

    def take(self, selection: Selection) -> Numbers:
        return Numbers(self.values[selection])

    def value(self, row: int) -> Value:
        number = float(self.values[row])
        return None if math.isnan(number) else number


@dataclass(frozen=True, eq=False)
class Ranked:
    """Each cell as its rank among the distinct values; the rank `len(levels)` means missing.

    Levels are ascending: float64 for numbers, an object array of `str` for categories. After
    `take`, some levels may have no row.
    """

    levels: NDArray[Any]
    ranks: NDArray[np.unsignedinteger[Any]]
    _rank_of: dict[str, int] = field(default_factory=dict, repr=False)
    _sorted_for: dict[type, tuple[NDArray[Any], NDArray[np.intp]]] = field(
        default_factory=dict, repr=False
    )

    @classmethod
    def of_numbers(cls, values: NDArray[np.float64]) -> Ranked:
        levels, ranks = np.unique(values + 0.0, return_inverse=True)
        levels = levels[~np.isnan(levels)]
        return cls(levels, ranks.astype(rank_type(len(levels))))

    @classmethod
    def of_categories(cls, values: Sequence[str | None]) -> Ranked:
        levels = sorted({value for value in values if value is not None})
        rank_of = {level: rank for rank, level in enumerate([*levels, None])}
        ranks = np.array([rank_of[value] for value in values], dtype=rank_type(len(levels)))
        return cls(np.array(levels, dtype=object), ranks)

    def accepted(self, condition: Condition) -> Mask:
        """The condition's answer for each rank, the missing one included."""
        match condition:
            case Categories():
                answers = self._among(condition.values) != condition.negated
            case Subnets() | Suffixes():
                answers = self._in_runs(condition) != condition.negated
            case Range() | NumberSet():
                answers = condition.holds_each(self.levels)
            case _:
                assert_never(condition)
        return np.append(answers, condition.missing)

    def _in_runs(self, condition: Subnets | Suffixes) -> Mask:
        """The levels are sorted once for each kind, so that a list of any length costs little."""
        if type(condition) not in self._sorted_for:
            keys = condition.sort_keys(self.levels.tolist())
            order = keys.argsort(kind="stable")
            self._sorted_for[type(condition)] = keys[order], order.argsort()
        keys, places = self._sorted_for[type(condition)]
        lengths = np.diff(keys.searchsorted(condition.edges), prepend=0, append=len(keys))
        listed: Mask = np.arange(len(lengths)) % 2 == 1
        return listed.repeat(lengths).take(places)

    def _among(self, values: Iterable[str]) -> Mask:
        if not self._rank_of:
            self._rank_of.update(zip(self.levels, range(len(self.levels)), strict=True))
        listed = np.zeros(len(self.levels), dtype=bool)
        listed[[self._rank_of[value] for value in values if value in self._rank_of]] = True
        return listed

    def where(self, condition: Condition, among: Selection = ALL) -> Mask:
        ranks = self.ranks[among]
        if not isinstance(condition, Range):
            return _looked_up(self.accepted(condition), ranks)
        # A range of values is a range of ranks, and comparing is much faster than looking up.
        first, stop = self.levels.searchsorted((condition.gt, condition.le), side="right").tolist()
        inside: Mask = ranks < stop
        if condition.gt != -math.inf:
            inside &= ranks >= first
        if condition.missing:
            inside |= ranks == len(self.levels)
        return inside

    def is_missing(self) -> Mask:
        missing: Mask = self.ranks == len(self.levels)
        return missing

    def cells(self) -> NDArray[np.object_]:
        """Each row's value, with None for missing."""
        return np.array([*self.levels.tolist(), None], dtype=object).take(self.ranks)

    def level_counts(self) -> NDArray[np.intp]:
        """The rows of each level; missing cells are not counted."""
        return np.bincount(self.ranks, minlength=len(self.levels) + 1)[:-1]

    def take(self, selection: Selection) -> Ranked:
        return replace(self, ranks=self.ranks[selection])

    def value(self, row: int) -> Value:
        rank = self.ranks[row]
        level: Value = None if rank == len(self.levels) else self.levels.item(rank)
        return level


Column = Numbers | Ranked


def _looked_up(answers: Mask, ranks: NDArray[Any]) -> Mask:
    """`answers[ranks]`. If the answer seldom changes from rank to rank, comparing is faster."""
    changes = np.flatnonzero(answers[1:] != answers[:-1]).tolist()
    if len(changes) > _COMPARISONS_PER_LOOK_UP or len(ranks) < _LEAST_ROWS_TO_COMPARE:
        return answers.take(ranks)
    found = np.full(len(ranks), answers[0])
    for last in changes:
        found ^= ranks > last
    return found


def rank_type(level_count: int) -> np.dtype[Any]:
    """The narrowest unsigned type that holds every rank, the missing one included."""
    return np.min_scalar_type(level_count)


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows to match against a model. They need only the features that it uses."""

    size: int
    columns: Mapping[str, Column]

    @classmethod
    def of_records(cls, features: Iterable[Feature], records: Sequence[Record]) -> Rows:
        columns: dict[str, Column] = {}
        for feature in features:
            values: list[Any] = [record.get(feature.name) for record in records]
            columns[feature.name] = (
                Ranked.of_numbers(np.array(values, dtype=np.float64))
                if feature.type != "category"
                else Ranked.of_categories(values)
            )
        return cls(len(records), columns)

    def where(self, condition: Condition, among: Selection = ALL) -> Mask:
        return self.columns[condition.feature].where(condition, among)

    def meeting(self, conditions: Iterable[Condition]) -> Mask:
        """The rows that satisfy all of them."""
        met = np.ones(self.size, dtype=bool)
        for condition in conditions:
            met &= self.where(condition)
        return met

    def take(self, selection: Selection) -> Rows:
        chosen = np.arange(self.size)[selection]
        return Rows(len(chosen), {name: col.take(chosen) for name, col in self.columns.items()})

    def numbers(self, feature: str, among: Selection = ALL) -> NDArray[np.float64]:
        """With NaN for missing."""
        column = self.columns[feature]
        if isinstance(column, Numbers):
            return column.values[among]
        return np.append(column.levels, np.nan).take(column.ranks[among])

    def ranked(self, feature: str) -> Ranked:
        column = self.columns[feature]
        assert isinstance(column, Ranked)
        return column

    def only(self, features: Iterable[Feature]) -> Rows:
        return Rows(self.size, {feature.name: self.columns[feature.name] for feature in features})

    def record(self, row: int) -> dict[str, Value]:
        return {name: column.value(row) for name, column in self.columns.items()}


@dataclass(frozen=True, eq=False)
class Origins:
    """Where and when each row was seen. Never a feature: it weighs rows, and groups them."""

    capture: Ranked
    """The `DATA` argument, by its name."""
    time: Numbers | None = None
    """In Unix seconds."""
    source: Ranked | None = None
    destination: Ranked | None = None

    def take(self, selection: Selection) -> Origins:
        return Origins(**{name: own and own.take(selection) for name, own in vars(self).items()})


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled rows.

    To learn from them, each feature's column must be `Ranked` and the labels' levels must be
    `schema.classes`. Rows that are only scored may hold classes that training never saw.
    """

    schema: Schema
    rows: Rows
    labels: Ranked
    weights: NDArray[np.float64] | None = None
    origins: Origins | None = None

    def __len__(self) -> int:
        return self.rows.size

    def ranked(self, feature: str) -> Ranked:
        return self.rows.ranked(feature)

    def take(self, selection: Selection) -> Dataset:
        weights = None if self.weights is None else self.weights[selection]
        rows, labels = self.rows.take(selection), self.labels.take(selection)
        origins = self.origins and self.origins.take(selection)
        return Dataset(self.schema, rows, labels, weights, origins)
