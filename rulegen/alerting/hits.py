"""Each rule's hits as a table, with the window and the key that each counts for.

The user's columns go by position here, so that no name of theirs can collide with one of ours.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from rulegen.model import Column, Numbers, Ranked, Rows, Rule, RuleSet, Threshold
from rulegen.model.condition import Mask
from rulegen.model.values import key_text

Cells = Mapping[str, Column | pl.Series]
"""Columns by name. A series is text already, as `key_text` gives it."""


@dataclass(frozen=True, eq=False)
class Watch:
    """A rule that raises alerts, and the names of its columns in a table of hits."""

    rule: Rule
    threshold: Threshold
    by: Mapping[str, str]
    """The input's column for each of the table's, as are `tested` and `kept`."""
    tested: Mapping[str, str]
    kept: Mapping[str, str]

    @property
    def key(self) -> list[str]:
        return ["start", *self.by]

    @property
    def example(self) -> list[str]:
        return [*self.tested, *self.kept]


def watches(policy: RuleSet, keep: Sequence[str] | None) -> list[Watch]:
    """One for each of `policy.alerting`. With `keep` None, hits carry no example."""
    found = []
    for rule in policy.alerting:
        threshold = policy.threshold(rule)
        by = {f"by{policy.alert_keys.index(name)}": name for name in threshold.by}
        tested = () if keep is None else rule.by_feature
        found.append(
            Watch(rule, threshold, by, _numbered("tested", tested), _numbered("kept", keep or ()))
        )
    return found


def _numbered(prefix: str, names: Iterable[str]) -> dict[str, str]:
    return {f"{prefix}{position}": name for position, name in enumerate(names)}


def hit_tables(
    policy: RuleSet,
    watched: Sequence[Watch],
    rows: Rows,
    time: Numbers,
    keys: Cells,
    kept: Cells,
) -> Iterator[tuple[Watch, Mask, pl.DataFrame]]:
    """For each rule with hits: their rows, and a table of `time`, the key and the example.

    With `distinct`, the table also has the `value` to count.
    """
    key = cache(lambda name: as_series(keys[name]))
    cell = cache(lambda name: _values(rows.columns[name]))
    for watch, (_, mask) in zip(watched, policy.hits(rows), strict=True):
        if not mask.any():
            continue
        every, distinct = watch.threshold.every, watch.threshold.distinct
        columns = {
            "time": pl.Series(time.values),
            **{own: key(name) for own, name in watch.by.items()},
            **({} if distinct is None else {"value": key(distinct)}),
            **{own: cell(name) for own, name in watch.tested.items()},
            **{own: kept[name] for own, name in watch.kept.items()},
        }
        table = pl.DataFrame(columns).filter(pl.Series(mask))
        times = table["time"].fill_nan(None)
        start = pl.Series("start", np.floor(time.values[mask] / every), nan_to_null=True)
        yield watch, mask, table.with_columns(times, start.cast(pl.Int64) * every)


def as_series(column: Column | pl.Series) -> pl.Series:
    """As the text of keys."""
    if isinstance(column, pl.Series):
        return column
    ranked = Ranked.of_numbers(column.values) if isinstance(column, Numbers) else column
    texts = [key_text(level, ()) for level in ranked.levels.tolist()]
    return pl.Series([*texts, None], dtype=pl.String).gather(ranked.ranks)


def _values(column: Column) -> pl.Series:
    if isinstance(column, Numbers):
        return pl.Series(column.values)
    kind: Any = pl.String if column.levels.dtype == object else pl.Float64
    return pl.Series([*column.levels.tolist(), None], dtype=kind).gather(column.ranks)
