"""The only way that learning reaches rows, be they in memory or spread over a cluster."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, reduce
from threading import Semaphore
from typing import Any, Generic, Protocol, TypeVar

import numba

from rulegen.learn.shard import Shard

Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_idle_threads = Semaphore(THREADS - 1)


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


class Rows(Protocol):
    def ask(self, questions: Sequence[Question[Result]]) -> list[Result]:
        """In one pass: for each question, the conclusion from all the shards' answers, added."""
        ...

    def moved(self, move: Callable[[Shard], Shard]) -> Rows:
        """New rows, with a picklable function applied to each shard. These stay as they are."""
        ...

    def side_by_side(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """`work` on each item, where that asks these rows, or moved ones. They may share passes."""
        ...


@dataclass(frozen=True)
class RowsInMemory:
    shards: tuple[Shard, ...]

    def ask(self, questions: Sequence[Question[Result]]) -> list[Result]:
        return in_threads(self._settle, questions)

    def moved(self, move: Callable[[Shard], Shard]) -> RowsInMemory:
        return RowsInMemory(tuple(map(move, self.shards)))

    def side_by_side(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return in_threads(work, items)

    def _settle(self, question: Question[Result]) -> Result:
        return question.conclude(reduce(question.add, map(question.answer, self.shards)))


def in_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, by the caller and whichever threads are idle. Calls may nest."""
    waiting = enumerate(items)
    results: dict[int, Result] = {}

    def work_through() -> None:
        try:
            for position, item in waiting:
                results[position] = work(item)
        finally:
            deque(waiting, maxlen=0)  # after an error or an interrupt, nobody starts more

    others: list[Future[None]] = []
    while len(others) < len(items) - 1 and _idle_threads.acquire(blocking=False):
        others.append(_pool(os.getpid()).submit(work_through))
        others[-1].add_done_callback(lambda _: _idle_threads.release())
    work_through()
    for other in others:
        if not other.cancel():
            other.result()
    return [results[position] for position in range(len(items))]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process, since threads do not survive a fork."""
    return ThreadPoolExecutor(THREADS - 1, thread_name_prefix=f"rulegen-{process}")
