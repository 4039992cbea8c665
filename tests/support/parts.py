"""A stand-in for a cluster, whose parts get nothing but pickles. It needs no JVM."""

import pickle
from dataclasses import dataclass
from functools import reduce

from rulegen.model.parts import Parts


def sent(thing):
    return pickle.loads(pickle.dumps(thing))


@dataclass
class PickledParts(Parts):
    parts: list
    passes: list
    """The number of questions in each pass so far."""

    def ask(self, questions):
        self.passes.append(len(questions))
        return [
            question.conclude(reduce(question.add, [sent(question.answer(p)) for p in self.parts]))
            for question in sent(questions)
        ]

    def map(self, function):
        return PickledParts([sent(function)(part) for part in self.parts], self.passes)

    def concurrently(self, work, items):
        return list(map(work, items))


@dataclass
class PickledCluster:
    cores: int

    def parallelized(self, items):
        return PickledParts(sent(items), [])

    def shuffled(self, sources, partitions):
        items = [item for source, items in sources for part in source.parts for item in items(part)]
        own = [[item for to, item in items if to == partition] for partition in range(partitions)]
        return self.parallelized(own)
