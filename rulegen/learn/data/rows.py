"""The only way that learning reaches rows, whether in memory or spread over a cluster."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Generic, Protocol, TypeVar

from rulegen.learn.data.shard import Shard
from rulegen.numerics.threads import in_threads

Item = TypeVar("Item")
Result = TypeVar("Result")


class Question(ABC, Generic[Result]):
    """Picklable. Each shard answers in integers, so the total is the same however rows are cut."""

    @abstractmethod
    def answer(self, shard: Shard) -> Any: ...

    def add(self, one: Any, other: Any) -> Any:
        return one + other

    def conclude(self, total: Any) -> Result:
        """What the asker gets. It runs wherever the total was formed."""
        result: Result = total
        return result


class Shards(Protocol):
    def ask(self, questions: Sequence[Question[Result]]) -> list[Result]:
        """In one pass: for each question, the conclusion from all the shards' answers, added."""
        ...

    def moved(self, move: Callable[[Shard], Shard]) -> Shards:
        """New rows, with a picklable function applied to each shard. These stay as they are."""
        ...

    def side_by_side(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`work` on each item, where that asks these rows, or moved ones. They may share passes."""
        ...


@dataclass(frozen=True)
class ShardsInMemory:
    shards: tuple[Shard, ...]

    def ask(self, questions: Sequence[Question[Result]]) -> list[Result]:
        return in_threads(self._settle, questions)

    def moved(self, move: Callable[[Shard], Shard]) -> ShardsInMemory:
        return ShardsInMemory(tuple(map(move, self.shards)))

    def side_by_side(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return in_threads(work, items)

    def _settle(self, question: Question[Result]) -> Result:
        return question.conclude(reduce(question.add, map(question.answer, self.shards)))
