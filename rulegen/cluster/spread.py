"""Parts that are spread over the executors, one to a partition."""

from __future__ import annotations

import pickle
import uuid
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from rulegen.cluster import tasks
from rulegen.cluster.partition_cache import Move
from rulegen.cluster.passes import Passes
from rulegen.model.parts import Other, Part, Parts, Result

if TYPE_CHECKING:
    from pyspark import RDD


class Spread(Parts[Part]):
    """A move costs no pass: it is made with the next question, and kept while this object is."""

    def __init__(self, passes: Passes, lineage: tuple[Move, ...] = ()) -> None:
        self._passes, self._lineage = passes, lineage
        if lineage:
            passes.in_use.add(lineage[-1].name)
            weakref.finalize(self, passes.in_use.discard, lineage[-1].name)

    def ask(self, questions: Sequence[Any]) -> list[Any]:
        return self._passes.ask(self._lineage, questions) if questions else []

    def moved(self, move: Callable[[Part], Other]) -> Spread[Other]:
        return Spread(self._passes, (*self._lineage, Move(uuid.uuid4().hex, pickle.dumps(move))))

    def side_by_side(self, work: Callable[[Other], Result], items: Sequence[Other]) -> list[Result]:
        return self._passes.side_by_side(work, items)

    def emitted(self, items: Callable[[Part], Iterable[Result]]) -> RDD[Result]:
        emit = partial(tasks.emit, self._passes.name, self._lineage, items)
        return self._passes.records.mapPartitionsWithIndex(emit)
