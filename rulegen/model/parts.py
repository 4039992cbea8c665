"""Rows that are held in parts, here or on a cluster, and reached only through small answers."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Part = TypeVar("Part")
Other = TypeVar("Other")
Result = TypeVar("Result")


class Parts(ABC, Generic[Part]):
    """Whatever is handed to these methods must be picklable."""

    @abstractmethod
    def ask(self, questions: Sequence[Any]) -> list[Any]:
        """In one pass: each part `answer`s each question, which `add`s those and `conclude`s."""

    @abstractmethod
    def moved(self, move: Callable[[Part], Other]) -> Parts[Other]:
        """New parts, one from each of these, which stay as they are."""

    def side_by_side(self, work: Callable[[Other], Result], items: Sequence[Other]) -> list[Result]:
        """`work` on each item, where that asks these parts or moved ones. They may share passes."""
        return list(map(work, items))

    def total(
        self,
        measure: Callable[[Part], Result],
        add: Callable[[Result, Result], Result] = operator.add,
    ) -> Result:
        """The parts' measures, added up in any order."""
        result: Result = self.ask([_Total(measure, add)])[0]
        return result


@dataclass(frozen=True)
class Whole(Parts[Part]):
    """All the rows as one part, in this process."""

    part: Part

    def ask(self, questions: Sequence[Any]) -> list[Any]:
        return [question.conclude(question.answer(self.part)) for question in questions]

    def moved(self, move: Callable[[Part], Other]) -> Whole[Other]:
        return Whole(move(self.part))


@dataclass(frozen=True)
class _Total:
    answer: Callable[[Any], Any]
    add: Callable[[Any, Any], Any]

    def conclude(self, total: Any) -> Any:
        return total
