"""What the passes work on, and what they must preserve: the verdict of every leaf."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from rulegen.model import Rule, Schema
from rulegen.rules.axes import CategoryAxis
from rulegen.rules.index import Index
from rulegen.rules.leaves import Leaf
from rulegen.rules.space import Box, Space

_VALUE_SHARE = 0.2


class Draft(NamedTuple):
    """A rule that is being worked on."""

    box: Box
    verdict: str


@dataclass(frozen=True)
class Goal:
    """A set of leaves is an integer with a bit for each position in `paths`."""

    space: Space
    paths: list[Draft]
    leaves: Index
    leaves_of: dict[str, int]
    default: str
    ordered: bool = False
    """A rule may overlap what earlier rules took. Otherwise each must be true alone."""
    rng: Random = field(default_factory=lambda: Random(0))

    @classmethod
    def of(cls, schema: Schema, leaves: Sequence[Leaf], rules: Sequence[Rule] = ()) -> Goal:
        """`rules` are those that will be worked on, if they are not the leaves' paths."""
        space = Space(
            schema, [*(leaf.conditions for leaf in leaves), *(r.conditions for r in rules)]
        )
        paths = [Draft(space.box(leaf.conditions), leaf.verdict) for leaf in leaves]
        return cls(space, paths, index_of(space, paths), by_verdict(paths), schema.default)

    @property
    def alert_paths(self) -> list[Draft]:
        return [path for path in self.paths if path.verdict != self.default]

    def rivals(self, verdict: str) -> int:
        """The leaves with another verdict."""
        return self.leaves.all ^ self.leaves_of[verdict]

    def size(self, drafts: Sequence[Draft]) -> int:
        return sum(len(self.space.tests(draft.box)) for draft in drafts)

    def length(self, drafts: Sequence[Draft]) -> float:
        """The size, with a share of a condition for each further value in a list."""
        rules = map(self.rule, drafts)
        return sum(rule.size + _VALUE_SHARE * (rule.items - rule.size) for rule in rules)

    def alerts_on_unlisted(self, draft: Draft) -> bool:
        """Whether it is an alert rule with a `not_in`."""
        tests = self.space.tests(draft.box) if draft.verdict != self.default else ()
        return any(isinstance(t.axis, CategoryAxis) and t.axis.negated(t.mask) for t in tests)

    def rule(self, draft: Draft) -> Rule:
        return Rule(self.space.conditions(draft.box), draft.verdict)


def index_of(space: Space, drafts: Sequence[Draft]) -> Index:
    return Index(space, [draft.box for draft in drafts])


def by_verdict(drafts: Sequence[Draft]) -> dict[str, int]:
    """The set of positions that has each verdict."""
    positions: dict[str, int] = defaultdict(int)
    for position, draft in enumerate(drafts):
        positions[draft.verdict] |= 1 << position
    return positions
