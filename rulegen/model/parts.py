"""Rows that are held in parts, here or on a cluster, and reached only through small answers."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

Part = TypeVar("Part")
Other = TypeVar("Other")
Result = TypeVar("Result")


class Question(ABC, Generic[Result]):
    """Each part answers it. The sum must not depend on how the rows are cut, or on their order."""

    @abstractmethod
    def answer(self, part: Any, /) -> Any: ...

    def add(self, one: Any, other: Any) -> Any:
        return one + other

    def conclude(self, total: Any) -> Result:
        """What the asker gets. It runs wherever the total was formed."""
        result: Result = total
        return result


class Parts(ABC, Generic[Part]):
    """Questions and functions that are handed to `ask`, `map` and `total` must be picklable."""

    @abstractmethod
    def ask(self, questions: Sequence[Question[Result]]) -> list[Result]:
        """All the questions in one pass over the parts."""

    @abstractmethod
    def map(self, function: Callable[[Part], Other]) -> Parts[Other]:
        """New parts, one from each of these, which stay as they are."""

    @abstractmethod
    def concurrently(self, work: Callable[[Other], Result], items: Sequence[Other]) -> list[Result]:
        """`work` on each item, where that asks these parts or mapped ones, in shared passes."""

    def total(
        self,
        measure: Callable[[Part], Result],
        add: Callable[[Result, Result], Result] = operator.add,
    ) -> Result:
        """The parts' measures, added up in any order."""
        return self.ask([_Total[Result](measure, add)])[0]


class _Total(Question[Result]):
    def __init__(self, measure: Callable[[Any], Any], add: Callable[[Any, Any], Any]) -> None:
        self._measure, self._add = measure, add

    def answer(self, part: Any) -> Any:
        return self._measure(part)

    def add(self, one: Any, other: Any) -> Any:
        return self._add(one, other)
