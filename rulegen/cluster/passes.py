"""Parts on the executors, one to a partition, and the passes over them: each is a Spark job."""

from __future__ import annotations

import logging
import math
import pickle
import uuid
import weakref
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

from rulegen.cluster import tasks
from rulegen.cluster.partition_cache import Lineage, NotHereError, Step
from rulegen.cluster.tasks import FAILED, Answer, Pass, Record
from rulegen.model.parts import Other, Part, Parts, Question, Result

if TYPE_CHECKING:
    from pyspark import RDD

traffic = logging.getLogger("rulegen.passes")
"""At level DEBUG, a line for each pass, with the bytes that it took to and from the driver."""
traffic.propagate = False
traffic.setLevel(logging.INFO)

# A shuffle is a second stage, which costs more than adding this many answers on the driver.
_MOST_ANSWERS_TO_DRIVER = 64
# The other threads may be busy, or waiting for a lock that the asker holds.
_WAIT_SECONDS = 0.5


class Distributed(Parts[Part]):
    """`map` costs no pass: it runs with the next question, and is cached while its result lives."""

    def __init__(self, passes: Passes, lineage: tuple[Step, ...] = ()) -> None:
        self._passes, self._lineage = passes, lineage
        if lineage:
            passes.in_use.add(lineage[-1].name)
            weakref.finalize(self, passes.in_use.discard, lineage[-1].name)

    def ask(self, questions: Sequence[Question[Result]]) -> list[Result]:
        return self._passes.ask(self._lineage, questions) if questions else []

    def map(self, function: Callable[[Part], Other]) -> Distributed[Other]:
        last = Step(uuid.uuid4().hex, pickle.dumps(function))
        return Distributed(self._passes, (*self._lineage, last))

    def concurrently(self, work: Callable[[Other], Result], items: Sequence[Other]) -> list[Result]:
        return self._passes.concurrently(work, items)


def as_rdd(parts: Parts[Part], items: Callable[[Part], Iterable[Result]]) -> RDD[Result]:
    """The items that are made of each part."""
    assert isinstance(parts, Distributed)
    emit = partial(tasks.emit, parts._passes.name, parts._lineage, items)
    return parts._passes.records.mapPartitionsWithIndex(emit)


class _Request(NamedTuple):
    lineage: Lineage
    questions: Sequence[Any]
    results: Future[list[Any]]


class Passes:
    """A job costs far more than a small question, so threads that work side by side share them."""

    def __init__(self, records: RDD[Record]) -> None:
        from pyspark import StorageLevel

        self.name = f"rulegen-{uuid.uuid4().hex}"
        self.records = records.persist(StorageLevel.DISK_ONLY)
        self.in_use: set[str] = set()
        self._cached: set[str] = set()
        # Spark sends a task to where its cached token is, and so to where its part is cached.
        self.tokens = records.mapPartitionsWithIndex(partial(tasks.fill_cache, self.name)).cache()
        self._partitions = records.getNumPartitions()
        self._lock = Lock()
        self._askers = 1
        self._waiting: list[_Request] = []

    def ask(self, lineage: Lineage, questions: Sequence[Any]) -> list[Any]:
        request = _Request(lineage, questions, Future())
        with self._lock:
            self._waiting.append(request)
            self._run_once_all_wait()
        if not wait([request.results], _WAIT_SECONDS).done:
            with self._lock:
                if not request.results.done():
                    self._run_waiting()
        return request.results.result()

    def concurrently(self, work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        def asker(item: Any) -> Any:
            try:
                return work(item)
            finally:
                self._count_askers(-1)

        self._count_askers(len(items) - 1)
        try:
            with ThreadPoolExecutor(max(len(items), 1)) as threads:
                return list(threads.map(asker, items))
        finally:
            self._count_askers(1)

    def _count_askers(self, more: int) -> None:
        with self._lock:
            self._askers += more
            self._run_once_all_wait()

    def _run_once_all_wait(self) -> None:
        if self._waiting and len(self._waiting) >= self._askers:
            self._run_waiting()

    def _run_waiting(self) -> None:
        requests, self._waiting = self._waiting, []
        asked = [(r.lineage, question) for r in requests for question in r.questions]
        try:
            results = iter(self._run(asked))
        except BaseException as error:
            for request in requests:
                request.results.set_exception(error)
            return
        for request in requests:
            request.results.set_result([next(results) for _ in request.questions])

    def _run(self, asked: Sequence[tuple[Lineage, Any]]) -> list[Any]:
        in_use = frozenset(self.in_use)
        self._cached &= in_use
        brief = [(self._since_cached(lineage), question) for lineage, question in asked]
        found = self._concluded(Pass(self.name, brief, in_use), self.tokens)
        if isinstance(found.get(FAILED), NotHereError):
            found = self._concluded(Pass(self.name, asked, in_use), self.records)
        if FAILED in found:
            raise found[FAILED]
        self._cached.update(lineage[-1].name for lineage, _ in asked if lineage)
        return [found[number] for number in range(len(asked))]

    def _since_cached(self, lineage: Lineage) -> Lineage:
        """Early steps can be large, as when they hold every column's values."""
        for position in reversed(range(len(lineage))):
            if (name := lineage[position].name) in self._cached:
                return (Step(name, None), *lineage[position + 1 :])
        return lineage

    def _concluded(self, job: Pass, source: RDD[Any]) -> dict[int, Any]:
        answers = source.mapPartitionsWithIndex(partial(job.answer, source is self.records))
        questions, partitions = len(job.asked), self._partitions
        if questions * partitions <= _MOST_ANSWERS_TO_DRIVER:
            return dict(job.conclude(_collected(job, answers)))
        if questions < (groups := math.isqrt(partitions)):
            answers = _grouped(answers, groups, by=1).mapPartitions(job.add)
        totals = _grouped(answers, min(questions, partitions), by=0)
        return dict(_collected(job, totals.mapPartitions(job.conclude)))


def _grouped(answers: RDD[Answer], groups: int, by: int) -> RDD[Answer]:
    return answers.partitionBy(groups, lambda key: key[by])


def _collected(job: Pass, results: RDD[Any]) -> Iterable[Any]:
    found = results.collect()
    if traffic.isEnabledFor(logging.DEBUG):
        sizes = len(pickle.dumps(job)), len(pickle.dumps(found))
        traffic.debug("%d questions: %d bytes out, %d bytes back", len(job.asked), *sizes)
    return found
