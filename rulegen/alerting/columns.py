"""Alerts as they are handed out: the same columns for every rule, under the user's names."""

from collections.abc import Iterable, Sequence

import polars as pl

from rulegen.alerting.hits import RuleGroup
from rulegen.findings.columns import ALERT_COLUMNS, output_names
from rulegen.model import RuleSet


class Layout:
    """With `keep` None there is no example."""

    def __init__(self, policy: RuleSet, keep: Sequence[str] | None) -> None:
        counts_values = any(policy.threshold(rule).distinct for rule in policy.alerting)
        own = ["first", "last", *["distinct"] * counts_values, *["example"] * (keep is not None)]
        names = output_names([*policy.alert_keys, *(keep or ())], [*ALERT_COLUMNS, *own])
        self._names = {
            **{name: name for name in ALERT_COLUMNS},
            **{f"by{i}": names[name] for i, name in enumerate(policy.alert_keys)},
            **{name: name for name in own},
            **{
                f"kept{i}": names[name]
                for i, name in enumerate(keep or ())
                if name not in policy.alert_keys
            },
        }
        kinds = {
            "verdict": pl.Enum(sorted({rule.verdict for rule in policy.alerting})),
            "rule": pl.Enum(rule.id for rule in policy.alerting),
            **dict.fromkeys(("start", "hits", "distinct"), pl.Int64()),
            **dict.fromkeys(("first", "last"), pl.Float64()),
        }
        self._types = {name: kinds.get(name, pl.String()) for name in self._names}

    def padded(self, group: RuleGroup, alerts: pl.DataFrame) -> pl.DataFrame:
        """One group's alerts, ready to be stacked with another's."""

        def by_rule(texts: Iterable[str], column: str = "example") -> pl.Expr:
            return pl.lit(pl.Series(list(texts), dtype=self._types[column]).gather(alerts["rule"]))

        made = {
            "verdict": by_rule((rule.verdict for rule in group.rules), "verdict"),
            "rule": by_rule((rule.id for rule in group.rules), "rule"),
        }
        words: list[pl.Expr] = []  # such as proto=tcp dst_port=22
        for own, names in {**group.categories, **group.numbers}.items():
            space = " " * bool(words)
            words += [by_rule(f"{space}{name}=" for name in names), pl.lit(_texts(alerts[own]))]
        if words:
            made["example"] = pl.concat_str(words, ignore_nulls=True)
        return alerts.select(
            made.get(name, pl.col(name) if name in alerts else pl.lit(None)).cast(kind).alias(name)
            for name, kind in self._types.items()
        )

    def named(self, padded: Sequence[pl.DataFrame]) -> pl.DataFrame:
        """In the order of their windows, and then of their first hits."""
        alerts = pl.concat([pl.DataFrame(schema=self._types), *padded])
        keys = [name for name in self._names if name.startswith("by")]
        return alerts.sort("start", "first", "rule", *keys).rename(self._names)


def _texts(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return cells
    numbers = cells.fill_nan(None) + 0.0
    if (whole := numbers.cast(pl.Int32, strict=False)).equals(numbers):  # far quicker to spell
        return whole.cast(pl.String)
    return numbers.cast(pl.String).str.strip_suffix(".0")
