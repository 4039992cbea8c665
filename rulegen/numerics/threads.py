"""Running work side by side. Kernels release the GIL, so threads are enough for them."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from threading import Semaphore

from rulegen.model.parts import Other, Part, Parts, Question, Result

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
THREADS = max(int(os.environ.get("NUMBA_NUM_THREADS") or _CORES or 1), 1)
_MOST_PROCESSES = 8
_idle_threads = Semaphore(THREADS - 1)


def in_threads(work: Callable[[Other], Result], items: Sequence[Other]) -> list[Result]:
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


def in_processes(tasks: Sequence[Callable[[], Result]]) -> Iterator[Result]:
    """For work that holds the GIL. Each process gets its own copy of what a task refers to."""
    from joblib import Parallel, delayed, parallel_config

    count = min(THREADS, len(tasks), _MOST_PROCESSES)
    # Arrays that joblib mapped would be read-only, and every kernel compiled again for them.
    with parallel_config("loky", inner_max_num_threads=THREADS // count, max_nbytes=None):
        parallel = Parallel(count, return_as="generator", batch_size=1)
        results: Iterator[Result] = parallel(delayed(task)() for task in tasks)
    return results


@dataclass(frozen=True)
class OnePart(Parts[Part]):
    """All the rows as one part, in this process."""

    part: Part

    @staticmethod
    def content(parts: Parts[Other]) -> Other:
        """For work that is only ever done on one machine."""
        assert isinstance(parts, OnePart)
        part: Other = parts.part
        return part

    def ask(self, questions: Sequence[Question[Result]]) -> list[Result]:
        return in_threads(lambda question: question.conclude(question.answer(self.part)), questions)

    def map(self, function: Callable[[Part], Other]) -> OnePart[Other]:
        return OnePart(function(self.part))

    def concurrently(self, work: Callable[[Other], Result], items: Sequence[Other]) -> list[Result]:
        return in_threads(work, items)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool a process, since threads do not survive a fork."""
    return ThreadPoolExecutor(THREADS - 1, thread_name_prefix=f"rulegen-{process}")
