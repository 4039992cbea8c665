"""The rules as nested `if`s, so that a record meets a few tests where a flat list has hundreds.

Each rule stands once. It moves ahead only of rules that it cannot overlap, so the first rule
that matches is still the one that is found.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from rulegen.model import Condition, Rule, conjoin
from rulegen.model.overlap import Overlaps

_DEEPEST = 8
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
        overlaps = Overlaps([rule.conditions for rule in rules])

        @cache
        def meeting(*conditions: Condition) -> int:
            """A bit for each rule that can hold along with the conditions."""
            return int.from_bytes(
                np.packbits(overlaps.meeting(conditions), None, "little"), "little"
            )

        self._meeting = meeting

    def steps(
        self, waiting: list[int], given: tuple[Condition, ...], depth: int = 0
    ) -> Iterator[Step]:
        while waiting:
            rule = self._rules[waiting[0]]
            open_ = tuple(c for c in rule.conditions if not _follows(c, given))
            splits = [(c, *self._sides(c, waiting[:_LOOKAHEAD])) for c in open_ if depth < _DEEPEST]
            split = max(splits, key=lambda each: len(each[1]) + len(each[2]), default=None)
            # A single rule gains nothing from a level of its own.
            if split is None or len(split[1]) + len(split[2]) < 2:
                yield Leaf(rule, open_)
                if not open_:
                    return
                waiting = waiting[1:]
                continue
            condition, then, otherwise = split
            opposite = condition.complement()
            known = opposite if len(opposite) == 1 else ()
            yield Branch(
                condition,
                list(self.steps(then, (*given, condition), depth + 1)),
                list(self.steps(otherwise, (*given, *known), depth + 1)),
            )
            placed = {*then, *otherwise}
            waiting = [position for position in waiting if position not in placed]

    def _sides(self, condition: Condition, waiting: list[int]) -> tuple[list[int], list[int]]:
        """The rules that need the condition to hold, and to fail, and that may go first."""
        can_hold, can_fail = self._meeting(condition), 0
        for way in condition.complement():
            can_fail |= self._meeting(way)
        sides: tuple[list[int], list[int]] = ([], [])
        stays = can_hold & can_fail
        for position in waiting:
            if stays >> position & 1:
                stays |= self._meeting(*self._rules[position].conditions) >> position << position
            else:
                sides[can_fail >> position & 1].append(position)
        return sides


def _follows(condition: Condition, given: tuple[Condition, ...]) -> bool:
    same = [each for each in given if each.feature == condition.feature]
    return all(conjoin((*same, way)) is None for way in condition.complement())
