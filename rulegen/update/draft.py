"""A policy while it is being changed, and the limits that it must stay within."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rulegen.model import Rule


@dataclass(frozen=True)
class Limits:
    conditions: float = math.inf
    false_positive_rate: float = math.inf


@dataclass(frozen=True)
class Draft:
    """An old rule's parts all have its id, until `Draft.named`. An added rule has none."""

    rules: tuple[Rule, ...]

    @property
    def size(self) -> int:
        return sum(rule.size for rule in self.rules)

    def replacing(self, position: int, parts: Sequence[Rule]) -> Draft:
        return Draft((*self.rules[:position], *parts, *self.rules[position + 1 :]))

    def inserting(self, position: int, rule: Rule) -> Draft:
        added = replace(rule, id="", alert=None)
        return Draft((*self.rules[:position], added, *self.rules[position:]))
