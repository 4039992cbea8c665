"""The cells that subnets and suffixes cut a column's text into.

Two subnets are either apart or one inside the other, and so are two suffixes. Every condition's
answer for a text thus follows from the narrowest subnet and the longest suffix that it has.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count, product
from typing import Generic, TypeVar

from rulegen.model import Condition, Subnets, Suffixes
from rulegen.model.condition.addresses import IPV4, Span, address
from rulegen.verify.spellings import find_spelling, may_end_address

Node = TypeVar("Node", Span, str)
Place = tuple[int, int]
"""A group of subnets and a group of suffixes. Group 0 is the text that has none."""


class _Nesting(Generic[Node]):
    """Nodes, each inside its parent, in groups that no condition tells apart."""

    def __init__(self, lists: Iterable[Iterable[Node]]) -> None:
        self._listed_by: dict[Node, tuple[int, ...]] = defaultdict(tuple)
        for position, nodes in enumerate(lists):
            for node in nodes:
                self._listed_by[node] += (position,)
        self.parent: dict[Node, Node | None] = {}
        self.group: dict[Node | None, int] = {None: 0}
        self.members: list[list[Node]] = [[]]

    def _nest(self, outermost_first: Iterable[tuple[Node, Node | None]]) -> None:
        self.parent = dict(outermost_first)
        groups: dict[tuple[int, tuple[int, ...]], int] = {}
        for node, parent in self.parent.items():
            key = self.group[parent], self._listed_by[node]
            if key not in groups:
                groups[key] = len(self.members)
                self.members.append([])
            self.group[node] = groups[key]
            self.members[groups[key]].append(node)

    def outline(self, groups: Collection[int]) -> tuple[list[Node], list[Node]]:
        """The nodes at which these groups start, and those at which they stop."""
        starts: list[Node] = []
        stops: list[Node] = []
        for node, parent in self.parent.items():
            inside, was_inside = self.group[node] in groups, self.group[parent] in groups
            if inside != was_inside:
                (starts if inside else stops).append(node)
        return ([] if 0 in groups else starts), stops


class _SubnetNesting(_Nesting[Span]):
    def __init__(self, conditions: Sequence[Subnets]) -> None:
        super().__init__(condition.subnets for condition in conditions)
        self._nest(self._parents())
        self._nodes = list(self.parent)
        self._children: dict[Span | None, list[Span]] = defaultdict(list)
        for node, parent in self.parent.items():
            if parent is not None:
                self._children[parent].append(node)

    def _parents(self) -> Iterator[tuple[Span, Span | None]]:
        around: list[Span] = []
        for node in sorted(self._listed_by, key=_order):
            while around and not _holds(around[-1], node):
                around.pop()
            yield node, around[-1] if around else None
            around.append(node)

    def group_of(self, text: str) -> int:
        if not self._nodes or (point := address(text)) is None:
            return 0
        at = bisect_right(self._nodes, _order((point, point)), key=_order)
        node = self._nodes[at - 1] if at else None
        while node is not None and not _holds(node, (point, point)):
            node = self.parent[node]
        return self.group[node]

    def spans(self, group: int) -> Iterator[Span]:
        """The addresses whose narrowest subnet is in the group."""
        for first, last in self.members[group]:
            holes = self._children.get((first, last), [])
            if first < IPV4[0] <= last:
                holes = sorted([*holes, IPV4])
            for start, end in (*holes, (last + 1, last)):
                if first < start:
                    yield first, start - 1
                first = end + 1


def _order(span: Span) -> int:
    """IPv4 apart from IPv6, which never holds it; then by first address, the widest first."""
    first, last = span
    return (((not IPV4[0] <= first <= IPV4[1]) << 128 | first) << 128) - last


def _holds(outer: Span, inner: Span) -> bool:
    return (
        outer[0] <= inner[0] <= inner[1] <= outer[1]
        and not outer[0] < IPV4[0] <= inner[0] <= IPV4[1]
    )


class _SuffixNesting(_Nesting[str]):
    def __init__(self, conditions: Sequence[Suffixes]) -> None:
        super().__init__(condition.values for condition in conditions)
        self._lengths = sorted(set(map(len, self._listed_by)), reverse=True)
        self._nest((end, self.longest(end[1:])) for end in sorted(self._listed_by, key=len))

    def longest(self, text: str) -> str | None:
        return next((text[-n:] for n in self._lengths if text[-n:] in self._listed_by), None)


class Patterns:
    def __init__(self, conditions: Sequence[Condition]) -> None:
        self._subnet_lists = [c for c in conditions if isinstance(c, Subnets)]
        self._subnets = _SubnetNesting(self._subnet_lists)
        self._suffixes = _SuffixNesting([c for c in conditions if isinstance(c, Suffixes)])
        self._any = any(isinstance(c, Subnets | Suffixes) for c in conditions)

    def __bool__(self) -> bool:
        return self._any

    def place(self, text: str) -> Place:
        if not self._any:
            return 0, 0
        return self._subnets.group_of(text), self._suffixes.group[self._suffixes.longest(text)]

    def unseen(self, taken: Collection[str], suffix: str = "") -> str:
        """A text that is not taken and is no address, with this as its longest suffix."""
        texts = (f"unseen{chr(0xE0 + n - 1) if n else ''}{suffix}" for n in count())
        place = 0, self._suffixes.group[suffix or None]
        return next(text for text in texts if text not in taken and self.place(text) == place)

    def examples(self, taken: Collection[str]) -> Iterator[str]:
        """A text that is not taken in each place that has one, but for (0, 0)."""
        groups = self._suffixes.members[1:]
        yield from (self.unseen(taken, group[0]) for group in groups)
        tails = [[""], *(list(filter(may_end_address, group)) for group in groups)]
        for subnets, ends in product(range(1, len(self._subnets.members)), filter(None, tails)):
            found = (
                self._address(span, tail, taken)
                for span in self._subnets.spans(subnets)
                for tail in ends
            )
            if text := next(filter(None, found), None):
                yield text

    def _address(self, span: Span, tail: str, taken: Collection[str]) -> str | None:
        def wanted(text: str) -> bool:
            return text not in taken and (self._suffixes.longest(text) or "") == tail

        return find_spelling(span, tail, wanted, barred=self._suffixes.parent.__contains__)

    def conditions(self, feature: str, places: Collection[Place], missing: bool) -> list[Condition]:
        """They hold at these places and perhaps others, or fail at some: the caller checks."""
        written = {
            span: text
            for listed in self._subnet_lists
            for span, text in zip(listed.subnets, listed.values, strict=True)
        }
        subnets = self._subnets.outline({subnet for subnet, _ in places})
        suffixes = self._suffixes.outline({suffix for _, suffix in places})
        found: list[Condition] = []
        for negated in (False, True):
            for kind, values in (
                (Subnets, tuple(written[span] for span in subnets[negated])),
                (Suffixes, tuple(suffixes[negated])),
            ):
                if values:
                    found.append(
                        kind(feature=feature, values=values, negated=negated, missing=missing)
                    )
        return found
