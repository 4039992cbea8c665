"""What runs in the executors' Python workers."""

import gc
import pickle
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rulegen.cluster.partition_cache import ROOT, Lineage, NotHereError, PartitionCache
from rulegen.errors import RulegenError

Record = tuple[int, bytes]
"""A pickled item of a root, after the number of its partition."""

Answer = tuple[tuple[int, int], bytes]
"""A pickled answer, after the numbers of its question and its partition."""

FAILED = -1
"""In place of a question's number. A user's mistake travels as an answer: raised in a task, it
would be tried again, logged with a stack trace, and reach the driver as Java's text."""

_frozen_modules = 0


def cache(name: str, partition: int, records: Iterable[Record] | None) -> PartitionCache:
    def root() -> list[Any]:
        if records is None:
            raise NotHereError
        return [pickle.loads(item) for _, item in records]

    return PartitionCache(_folder(name) / str(partition), root)


def _folder(name: str) -> Path:
    """In the executor's folder for this application, which Spark removes at the end."""
    from pyspark import SparkFiles

    return Path(SparkFiles.getRootDirectory(), name)


def fill_cache(name: str, partition: int, records: Iterable[Record]) -> Iterator[None]:
    cache(name, partition, list(records)).part(())
    yield None


def clear(names: Sequence[str], tokens: Iterable[None]) -> None:
    list(tokens)
    for name in names:
        shutil.rmtree(_folder(name), ignore_errors=True)


def emit(
    name: str,
    lineage: Lineage,
    items: Callable[[Any], Iterable[Any]],
    partition: int,
    records: Iterable[Record],
) -> Iterable[Any]:
    return items(cache(name, partition, list(records)).part(lineage))


@dataclass(frozen=True)
class Pass:
    name: str
    asked: Sequence[tuple[Lineage, Any]]
    """Each question, after the parts that it is for."""
    in_use: frozenset[str]

    def answer(
        self, has_records: bool, partition: int, records: Iterable[Record]
    ) -> Iterator[Answer]:
        records = list(records)  # Spark retires a worker that leaves its input unread
        own = cache(self.name, partition, records if has_records else None)
        try:
            for number, (lineage, question) in enumerate(self.asked):
                yield (number, partition), pickle.dumps(question.answer(own.part(lineage)))
        except (RulegenError, OSError, NotHereError) as error:
            yield (FAILED, partition), pickle.dumps(error)
        own.keep_only({ROOT, *self.in_use})
        _freeze_modules()

    def add(self, answers: Iterable[Answer]) -> Iterator[Answer]:
        return ((key, pickle.dumps(total)) for key, total in self._totals(answers))

    def conclude(self, answers: Iterable[Answer]) -> Iterator[tuple[int, Any]]:
        for (number, _), total in self._totals(answers):
            yield number, total if number == FAILED else self.asked[number][1].conclude(total)

    def _totals(self, answers: Iterable[Answer]) -> Iterable[tuple[tuple[int, int], Any]]:
        """For each question, the sum of its answers; of failures, the earliest partition's."""
        totals: dict[int, tuple[tuple[int, int], Any]] = {}
        for key, pickled in answers:
            number, answer = key[0], pickle.loads(pickled)
            if number not in totals or (number == FAILED and key < totals[number][0]):
                totals[number] = key, answer
            elif number != FAILED:
                totals[number] = key, self.asked[number][1].add(totals[number][1], answer)
        return totals.values()


def _freeze_modules() -> None:
    """A worker collects garbage after each task, and walking numba's objects outlasts the task."""
    global _frozen_modules
    if len(sys.modules) > _frozen_modules:
        _frozen_modules = len(sys.modules)
        gc.collect()
        gc.freeze()
