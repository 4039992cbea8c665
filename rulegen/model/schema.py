"""What a model knows about the table that it was trained on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rulegen.model.values import (
    FALSE_SPELLINGS,
    MISSING_SPELLINGS,
    PADDING,
    TRUE_SPELLINGS,
    Value,
)


@dataclass(frozen=True, slots=True)
class Feature:
    name: str
    type: Literal["number", "category"]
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

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    def category(self, feature: Feature, text: str) -> str | None:
        """The category that a cell spells, or None if it is missing."""
        text = text.strip(PADDING)
        if text in self.missing_spellings:
            return None
        return next(
            (known for known in feature.booleans or () if text in feature.spellings(known)), text
        )
