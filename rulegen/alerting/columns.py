"""Alerts as they are handed out: the same columns for every rule, under the user's names."""

from collections.abc import Sequence

import polars as pl

from rulegen.alerting.hits import Watch
from rulegen.findings.columns import output_names
from rulegen.model import RuleSet

_FIRST = ("verdict", "rule", "start", "hits")


class Layout:
    """With `keep` None there is no example."""

    def __init__(self, policy: RuleSet, keep: Sequence[str] | None) -> None:
        counts_values = any(policy.threshold(rule).distinct for rule in policy.alerting)
        own = ["first", "last", *["distinct"] * counts_values, *["example"] * (keep is not None)]
        names = output_names([*policy.alert_keys, *(keep or ())], [*_FIRST, *own])
        self._names = {
            **{name: name for name in _FIRST},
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

    def padded(self, watch: Watch, alerts: pl.DataFrame) -> pl.DataFrame:
        """One rule's alerts, ready to be stacked with another's."""
        made = {
            "verdict": pl.lit(watch.rule.verdict),
            "rule": pl.lit(watch.rule.id),
            **({"example": self._example(watch, alerts)} if watch.tested else {}),
        }
        return alerts.select(
            made.get(name, pl.col(name) if name in alerts else pl.lit(None)).cast(kind).alias(name)
            for name, kind in self._types.items()
        )

    def named(self, padded: Sequence[pl.DataFrame]) -> pl.DataFrame:
        """In the order of their windows, and then of their first hits."""
        alerts = pl.concat([pl.DataFrame(schema=self._types), *padded])
        keys = [name for name in self._names if name.startswith("by")]
        return alerts.sort("start", "first", "rule", *keys).rename(self._names)

    def _example(self, watch: Watch, alerts: pl.DataFrame) -> pl.Expr:
        """Such as `proto=tcp dst_port=22`."""
        words: list[pl.Expr] = []
        for own, name in watch.tested.items():
            words += [pl.lit(f"{' ' * bool(words)}{name}="), pl.lit(_texts(alerts[own]))]
        return pl.concat_str(words, ignore_nulls=True)


def _texts(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return cells
    numbers = cells.fill_nan(None) + 0.0
    if (whole := numbers.cast(pl.Int32, strict=False)).equals(numbers):  # far quicker to spell
        return whole.cast(pl.String)
    return numbers.cast(pl.String).str.strip_suffix(".0")
