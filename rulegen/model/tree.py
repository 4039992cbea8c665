"""A decision tree that gives every possible record a verdict."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rulegen.model.condition import Condition
from rulegen.model.dataset import Rows
from rulegen.model.schema import Feature, Schema
from rulegen.model.values import Record


@dataclass(frozen=True, slots=True)
class Branch:
    condition: Condition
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

    @cached_property
    def used_features(self) -> tuple[Feature, ...]:
        used = {node.branches[0].condition.feature for node in self.nodes if node.branches}
        return tuple(feature for feature in self.schema.features if feature.name in used)

    @property
    def leaf_count(self) -> int:
        """A leaf that only catches values which no training row had is not counted."""
        return sum(1 for node in self.nodes if not node.branches and any(node.counts))

    @property
    def depth(self) -> int:
        return max(len(conditions) for _, conditions in self.paths())

    def paths(self) -> Iterator[tuple[int, tuple[Condition, ...]]]:
        """Each leaf, left to right, with the conditions on the way to it."""
        stack: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
        while stack:
            index, conditions = stack.pop()
            branches = self.nodes[index].branches
            if not branches:
                yield index, conditions
            stack += [(b.child, (*conditions, b.condition)) for b in reversed(branches)]

    @cached_property
    def outcomes(self) -> tuple[tuple[str, str], ...]:
        """The verdict and the name for each index that `decide` gives."""
        return tuple((node.verdict, f"leaf-{index}") for index, node in enumerate(self.nodes))

    def decide(self, rows: Rows) -> NDArray[np.intp]:
        """The leaf that each row reaches."""
        leaves = np.zeros(rows.size, dtype=np.intp)
        stack = [(0, np.arange(rows.size))]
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
        return np.array([node.verdict for node in self.nodes], dtype=object)[self.decide(rows)]

    def verdict(self, record: Record) -> str:
        node = self.nodes[0]
        while node.branches:
            value = record.get(node.branches[0].condition.feature)
            node = self.nodes[next(b.child for b in node.branches if b.condition.holds(value))]
        return node.verdict
