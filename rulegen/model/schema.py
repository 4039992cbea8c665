"""What a model knows about the table that it was trained on."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from rulegen.model.condition import Categories, Condition
from rulegen.model.values import (
    FALSE_SPELLINGS,
    MISSING_SPELLINGS,
    PADDING,
    TRUE_SPELLINGS,
    Record,
    Value,
    name_key,
)

FeatureType = Literal["number", "category", "time"]
"""A time is a number, Unix seconds, whose cells may also be dates."""


@dataclass(frozen=True, slots=True)
class Feature:
    name: str
    type: FeatureType
    source: str | None = None
    """The column's spelling in the source file, where that differs from `name`."""
    whole: bool = False
    """Training saw only whole numbers. This changes wording, never a verdict."""
    hex: bool = False
    """Training saw hexadecimal cells, so an export that reads text must be able to read those."""
    stand_in: Value = None
    """Where training saw no missing value: the value that a missing one is treated as.

    It adds no meaning. Each condition's `missing` flag decides, and learned flags agree with it.
    """
    booleans: tuple[str, str] | None = None
    """How a true/false column spelt (false, true). Any other spelling of them reads as these."""
    listed: frozenset[str] = field(default=frozenset(), compare=False, repr=False)
    """In a model's `used_features`: the categories that it names. Never stored."""

    def spellings(self, category: str) -> tuple[str, ...]:
        """Every text that reads as this category."""
        if self.booleans is None or category not in self.booleans:
            return (category,)
        return TRUE_SPELLINGS if category == self.booleans[1] else FALSE_SPELLINGS


@dataclass(frozen=True)
class Schema:
    label: str
    features: tuple[Feature, ...]
    """In the table's order, which settles ties."""
    classes: tuple[str, ...]
    """Sorted by code point."""
    default: str
    """The verdict when no rule matches: the benign class if known, else the most frequent."""
    benign: str | None = None
    label_aliases: tuple[tuple[str, str], ...] = ()
    """(label, class) for each label that training folded into a class of another name."""
    binary: bool = False
    """Every label that is not benign counts as `attack`."""
    missing_spellings: tuple[str, ...] = MISSING_SPELLINGS
    decimal_comma: bool = False
    """The training file wrote 1,5 for 1.5, so exports that read text accept that too."""
    where: tuple[Condition, ...] = ()
    """A row that fails any of these gets the default verdict, and no rule."""
    logsource: str | None = field(default=None, compare=False)
    """The kind of log that training read, as PRODUCT/SERVICE: `zeek/conn`."""
    date: str | None = field(default=None, compare=False)
    """The day of the latest training row, as 2026-03-01."""
    missing_seen: tuple[str, ...] | None = field(default=None, compare=False)
    """The spellings of missing that training met in a category; None if that is not known."""

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    def find(self, name: str) -> Feature | None:
        """The feature that reads a column of this name."""
        key = name_key(name)
        spelt = (
            f for f in self.features if key in (name_key(f.name), name_key(f.source or f.name))
        )
        return self.by_name.get(name) or next(spelt, None)

    def with_features(self, features: Iterable[Feature]) -> "Schema":
        """Each takes the place of the feature of its name, or goes at the end."""
        by_name = self.by_name | {feature.name: feature for feature in features}
        return replace(self, features=tuple(by_name.values()))

    def tested(self, conditions: Iterable[Condition]) -> tuple[Feature, ...]:
        """The features that these conditions, or `where`, test."""
        named: dict[str, set[str]] = {}
        for condition in (*conditions, *self.where):
            values = condition.values if isinstance(condition, Categories) else ()
            named.setdefault(condition.feature, set()).update(values)
        return tuple(
            replace(feature, listed=frozenset(named[feature.name]))
            for feature in self.features
            if feature.name in named
        )

    def admits(self, record: Record) -> bool:
        return all(condition.holds(record.get(condition.feature)) for condition in self.where)

    def category(self, feature: Feature, text: str) -> str | None:
        """The category that a cell spells, or None if it is missing."""
        text = text.strip(PADDING)
        if text in self.missing_spellings:
            return None
        return next(
            (known for known in feature.booleans or () if text in feature.spellings(known)), text
        )
