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

    def moved(self, move):
        return PickledParts([sent(move)(part) for part in self.parts], self.passes)


@dataclass
class PickledCluster:
    cores: int

    def dealt(self, items):
        return PickledParts(sent(items), [])

    def regrouped(self, sources, addressed, partitions):
        items = [item for source in sources for part in source.parts for item in addressed(part)]
        return self.dealt([[item for to, item in items if to == own] for own in range(partitions)])
