"""Hits as tables, with the rule, the window and the key that each counts for.

The user's columns go by position here, so that no name of theirs can collide with one of ours.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from typing import TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rulegen.model import Column, Numbers, Ranked, Rows, Rule, RuleSet, Threshold
from rulegen.model.values import WHOLE_FLOAT_PATTERN, number_text

Cells = Mapping[str, Column | pl.Series]
"""Columns by name. A series is text already, as `key_text` gives it."""
Positions = NDArray[np.intp]
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class RuleGroup:
    """Rules whose hits have the same columns, and so share a table: a table each is slow.

    The table's `rule` is a position in `rules`. The mappings are by its columns' names.
    """

    rules: Sequence[Rule]
    thresholds: Sequence[Threshold]
    by: Mapping[str, str]
    distinct: str | None
    categories: Mapping[str, Sequence[str]]
    """For the example: the feature that a column holds, for each rule. So is `numbers`."""
    numbers: Mapping[str, Sequence[str]]
    kept: Mapping[str, str]

    @property
    def key(self) -> list[str]:
        return ["rule", "start", *self.by]

    @property
    def example(self) -> list[str]:
        return [*self.categories, *self.numbers, *self.kept]

    @cached_property
    def at_least(self) -> NDArray[np.float64]:
        return np.array([threshold.at_least for threshold in self.thresholds], dtype=float)


def rule_groups(policy: RuleSet, keep: Sequence[str] | None) -> list[RuleGroup]:
    """With `keep` None, hits carry no example."""

    def tested(rule: Rule, categories: bool) -> list[str]:
        features = (policy.schema.by_name[name] for name in rule.by_feature if keep is not None)
        return [f.name for f in features if (f.type == "category") == categories]

    def slots(prefix: str, rules: list[Rule], categories: bool) -> dict[str, Sequence[str]]:
        return _numbered(prefix, zip(*(tested(rule, categories) for rule in rules), strict=True))

    alike = defaultdict(list)
    for rule in policy.alerting:
        own = policy.threshold(rule)
        alike[own.by, own.distinct, len(tested(rule, True)), len(tested(rule, False))].append(rule)
    return [
        RuleGroup(
            rules,
            list(map(policy.threshold, rules)),
            {f"by{policy.alert_keys.index(name)}": name for name in by},
            distinct,
            slots("category", rules, True),
            slots("number", rules, False),
            _numbered("kept", keep or ()),
        )
        for (by, distinct, *_), rules in alike.items()
    ]


def _numbered(prefix: str, items: Iterable[Item]) -> dict[str, Item]:
    return {f"{prefix}{position}": item for position, item in enumerate(items)}


def hit_tables(
    policy: RuleSet,
    groups: Sequence[RuleGroup],
    rows: Rows,
    time: Numbers,
    keys: Cells,
    kept: Cells,
) -> Iterator[tuple[RuleGroup, Positions, pl.DataFrame]]:
    """For each group with hits: their rows, and a table of its key, `time` and the example.

    With `distinct`, the table also has the `value` to count. A rule's hits are in their order.
    """
    key = cache(lambda name: as_series(keys[name]))
    levels = cache(lambda name: pl.Series([*rows.ranked(name).levels, None], dtype=pl.String))
    rows_of = {rule.id: np.flatnonzero(mask) for rule, mask in policy.hits(rows)}

    def texts(names: Sequence[str], hits: list[Positions]) -> pl.Series:
        distinct = list(dict.fromkeys(names))
        sizes = (len(levels(name)) for name in distinct)
        offset = dict(zip(distinct, accumulate(sizes, initial=0), strict=False))
        pairs = zip(names, hits, strict=True)
        ranks = [rows.ranked(name).ranks[hit].astype(int) + offset[name] for name, hit in pairs]
        return pl.concat(map(levels, distinct), rechunk=True).gather(np.concatenate(ranks))

    for group in groups:
        hits = [rows_of[rule.id] for rule in group.rules]
        if not len(chosen := np.concatenate(hits)):
            continue
        counts, times, indices = list(map(len, hits)), time.values[chosen], pl.Series(chosen)
        every = np.repeat([float(threshold.every) for threshold in group.thresholds], counts)
        columns = {
            "rule": np.repeat(np.arange(len(hits), dtype=np.uint32), counts),
            "start": pl.Series(np.floor(times / every) * every).cast(pl.Int64, strict=False),
            "time": pl.Series(times, nan_to_null=True),
            **{own: key(name).gather(indices) for own, name in group.by.items()},
            **({} if group.distinct is None else {"value": key(group.distinct).gather(indices)}),
            **{own: texts(names, hits) for own, names in group.categories.items()},
            **{
                own: np.concatenate(list(map(rows.numbers, names, hits)))
                for own, names in group.numbers.items()
            },
            **{own: as_series(kept[name]).gather(indices) for own, name in group.kept.items()},
        }
        yield group, chosen, pl.DataFrame(columns)


def as_series(column: Column | pl.Series) -> pl.Series:
    """As the text of keys."""
    if isinstance(column, pl.Series):
        return column
    ranked = Ranked.of_numbers(column.values) if isinstance(column, Numbers) else column
    levels = ranked.levels.tolist()
    if ranked.levels.dtype != object:
        levels = list(map(number_text, levels))
    texts = pl.Series([*levels, None], dtype=pl.String)
    is_whole = texts.str.contains(f"^{WHOLE_FLOAT_PATTERN}$")
    return texts.str.strip_suffix(".0").zip_with(is_whole, texts).gather(ranked.ranks)
