"""The conditions that only people write: lists of numbers, of subnets and of suffixes."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from rulegen.model.condition import addresses
from rulegen.model.condition.learned import Mask
from rulegen.model.values import Value

Item = TypeVar("Item", str, float)


@dataclass(frozen=True, kw_only=True)
class _List(Generic[Item]):
    """A list that a person wrote, in their order and spelling. It is never empty."""

    feature: str
    values: tuple[Item, ...]
    negated: bool = False
    missing: bool

    key: ClassVar[str]
    no_values: ClassVar[bool] = False
    all_values: ClassVar[bool] = False

    def __hash__(self) -> int:
        # A list can be very long, and a tuple does not keep its hash.
        return hash((self.feature, self.values[:2], self.values[-2:], self.negated))

    @property
    def tests(self) -> dict[str, Any]:
        return {"not_" * self.negated + self.key: list(self.values)}

    @cached_property
    def meaning(self) -> dict[str, Any]:
        return {key: sorted(values) for key, values in self.tests.items()}

    @property
    def items(self) -> int:
        return len(self.values)

    def holds(self, value: Value) -> bool:
        return self.missing if value is None or value != value else self._has(value) != self.negated

    def _has(self, value: Any) -> bool:
        return value in self.values

    def complement(self) -> tuple[Self, ...]:
        return (replace(self, negated=not self.negated, missing=not self.missing),)


class NumberSet(_List[float]):
    """The listed numbers or, if `negated`, all the others."""

    key = "in"

    def holds_each(self, values: NDArray[Any]) -> Mask:
        """NaN is missing."""
        return np.where(
            np.isnan(values), self.missing, np.isin(values, self.values) != self.negated
        )


class Subnets(_List[str]):
    """The addresses in these subnets or, if `negated`, any other text, address or not."""

    key = "cidr"

    sort_keys = staticmethod(addresses.address_keys)

    @cached_property
    def subnets(self) -> list[addresses.Span]:
        """One for each of `values`."""
        return list(map(addresses.subnet, self.values))

    @cached_property
    def spans(self) -> list[addresses.Span]:
        return addresses.spans(self.subnets)

    @cached_property
    def edges(self) -> NDArray[Any]:
        """Among texts in the order of `sort_keys`, where runs of listed ones start and stop."""
        return addresses.edge_keys(self.spans)

    def _has(self, value: str) -> bool:
        if (point := addresses.address(value)) is None:
            return False
        at = bisect_right(self.spans, (point, addresses.LAST_ADDRESS))
        return at > 0 and point <= self.spans[at - 1][1]


class Suffixes(_List[str]):
    """Text that ends in one of these, letter case included, or, if `negated`, in none."""

    key = "endswith"

    @staticmethod
    def sort_keys(texts: Iterable[str]) -> NDArray[Any]:
        return np.array([text.encode(errors="surrogatepass")[::-1] for text in texts], dtype=object)

    @cached_property
    def edges(self) -> NDArray[Any]:
        """Among texts in the order of `sort_keys`, where runs of listed ones start and stop."""
        edges: list[bytes] = []
        for key in sorted(self.sort_keys(self.values)):
            if not edges or key > edges[-1]:
                edges += key, key + b"\xff"  # a byte that UTF-8 never has
        return np.array(edges, dtype=object)

    def _has(self, value: str) -> bool:
        return value.endswith(self.values)
