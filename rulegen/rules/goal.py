"""What the passes work on, and what they must preserve: the verdict of every leaf."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from rulegen.model import Rule, Schema
from rulegen.rules.index import Index
from rulegen.rules.leaves import Leaf
from rulegen.rules.space import Box, Space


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
    def of(cls, schema: Schema, leaves: Sequence[Leaf]) -> Goal:
        space = Space(schema, [leaf.conditions for leaf in leaves])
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
