"""A decision tree that gives every possible record a verdict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rulegen.model.condition import TreeCondition
from rulegen.model.dataset import Rows
from rulegen.model.schema import Feature, Schema
from rulegen.model.values import Record


@dataclass(frozen=True, slots=True)
class Branch:
    condition: TreeCondition
    child: int


@dataclass(frozen=True, slots=True)
class Node:
    verdict: str
    counts: tuple[int, ...]
    """Training rows of each of the schema's classes."""
    branches: tuple[Branch, ...] = ()
    """They test one feature, never overlap, and together cover every value and missing."""


@dataclass(frozen=True)
class Tree:
    schema: Schema
    nodes: tuple[Node, ...]
    """The root first, and every child after its parent."""

    @property
    def conditions(self) -> list[TreeCondition]:
        return [branch.condition for node in self.nodes for branch in node.branches]

    @cached_property
    def used_features(self) -> tuple[Feature, ...]:
        return self.schema.tested(n.branches[0].condition for n in self.nodes if n.branches)

    @property
    def leaf_count(self) -> int:
        """A leaf that only catches values which no training row had is not counted."""
        return sum(1 for node in self.nodes if not node.branches and any(node.counts))

    @property
    def depth(self) -> int:
        return max(len(conditions) for _, conditions in self.paths())

    def paths(self) -> Iterator[tuple[int, tuple[TreeCondition, ...]]]:
        """Each leaf, left to right, with the conditions on the way to it."""
        stack: list[tuple[int, tuple[TreeCondition, ...]]] = [(0, ())]
        while stack:
            index, conditions = stack.pop()
            branches = self.nodes[index].branches
            if not branches:
                yield index, conditions
            stack += [(b.child, (*conditions, b.condition)) for b in reversed(branches)]

    @cached_property
    def outcomes(self) -> tuple[tuple[str, str | None], ...]:
        """The verdict and the name for each index that `decide` gives."""
        leaves = tuple((node.verdict, f"leaf-{index}") for index, node in enumerate(self.nodes))
        return (*leaves, (self.schema.default, None)) if self.schema.where else leaves

    def decide(self, rows: Rows) -> NDArray[np.intp]:
        """The leaf that each row reaches; `len(nodes)` for a row that `where` excludes."""
        leaves = np.full(rows.size, len(self.nodes), dtype=np.intp)
        stack = [(0, np.flatnonzero(rows.meeting(self.schema.where)))]
        while stack:
            index, arrived = stack.pop()
            branches = self.nodes[index].branches
            if not branches or not len(arrived):
                leaves[arrived] = index
                continue
            for branch in branches[:-1]:
                taken = rows.where(branch.condition, arrived)
                stack.append((branch.child, arrived.compress(taken)))
                arrived = arrived.compress(~taken)
            stack.append((branches[-1].child, arrived))
        return leaves

    def verdicts(self, rows: Rows) -> NDArray[np.object_]:
        return np.array([verdict for verdict, _ in self.outcomes], dtype=object)[self.decide(rows)]

    def verdict(self, record: Record) -> str:
        if not self.schema.admits(record):
            return self.schema.default
        node = self.nodes[0]
        while node.branches:
            value = record.get(node.branches[0].condition.feature)
            node = self.nodes[next(b.child for b in node.branches if b.condition.holds(value))]
        return node.verdict
