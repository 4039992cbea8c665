"""The rules as nested `if`s, so that a record meets a few tests where a flat list has hundreds.

Each rule stands once. It moves ahead only of rules that it cannot overlap, so the first rule
that matches is still the one that is found.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from rulegen.model import Condition, Range, Rule, conjoin
from rulegen.model.condition.overlap import Overlaps

_DEEPEST = 12
_LOOKAHEAD = 256


@dataclass(frozen=True)
class Leaf:
    rule: Rule
    conditions: tuple[Condition, ...]
    """Those that the enclosing tests leave open."""


@dataclass(frozen=True)
class Branch:
    """If no rule on its side matches, the next step follows."""

    condition: Condition
    then: "list[Step]"
    otherwise: "list[Step]"


Step = Leaf | Branch


def nested(rules: Sequence[Rule]) -> list[Step]:
    possible = [rule for rule in rules if conjoin(rule.conditions) is not None]
    return list(_Nester(possible).steps(list(range(len(possible))), ()))


class _Nester:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._tests = [[half for c in rule.conditions for half in _halves(c)] for rule in rules]
        overlaps = Overlaps([rule.conditions for rule in rules])

        def meeting(conditions: Sequence[Condition]) -> int:
            """A bit for each rule that may hold along with the conditions."""
            bits = np.packbits(overlaps.meeting(conditions), bitorder="little")
            return int.from_bytes(bits.tobytes(), "little")

        self._overlapping = cache(lambda position: meeting(rules[position].conditions))
        self._outcomes = cache(lambda test: (meeting([test]), meeting(test.complement())))

    def steps(self, waiting: list[int], given: tuple[Condition, ...]) -> Iterator[Step]:
        """Each takes the first rule: alone, or under that test of its which settles most rules."""
        while waiting:
            tests = [test for test in self._tests[waiting[0]] if not _follows(test, given)]
            sides = {test: self._sides(test, waiting[:_LOOKAHEAD]) for test in tests}
            settled = {t: {*then, *rest} for t, (then, rest) in sides.items() if waiting[0] in then}
            test = max(settled, key=lambda test: len(settled[test]), default=None)
            if test is None or len(settled[test]) == 1 or len(given) == _DEEPEST:
                yield Leaf(self._rules[waiting[0]], conjoin(tests) or ())
                waiting = waiting[1:] if tests else []
            else:
                then = list(self.steps(sides[test][0], (*given, test)))
                otherwise = list(self.steps(sides[test][1], (*given, *test.complement())))
                yield Branch(test, then, otherwise)
                waiting = [position for position in waiting if position not in settled[test]]

    def _sides(self, test: Condition, waiting: list[int]) -> tuple[list[int], list[int]]:
        """The rules that need the test to hold, and to fail, and that may go first."""
        can_hold, can_fail = self._outcomes(test)
        sides: tuple[list[int], list[int]] = ([], [])
        stays = can_hold & can_fail
        for position in waiting:
            if stays >> position & 1:
                stays |= self._overlapping(position)
            else:
                sides[can_fail >> position & 1].append(position)
        return sides


def _halves(condition: Condition) -> list[Condition]:
    """A range's bounds apart, so that every test has one opposite."""
    if isinstance(condition, Range) and condition.bounds:
        return [Range.of(condition.feature, b, missing=condition.missing) for b in condition.bounds]
    return [condition]


def _follows(test: Condition, given: tuple[Condition, ...]) -> bool:
    same = [each for each in given if each.feature == test.feature]
    return test in same or conjoin((*same, *test.complement())) is None
