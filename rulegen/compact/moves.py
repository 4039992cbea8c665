"""Moves on the whole list: rework each rule, add rules for rows that are wrong, reorder."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

import numpy as np

from rulegen.compact.bitsets import WORD, Bits, has_row, rows_in, step_behind
from rulegen.compact.grid import Draft, Grid, size
from rulegen.compact.shaping import Shape, Shaper

_VARIATIONS = 2
_FEWEST_NEW_RULES = 2
_NEW_RULES_PER_RULE = 0.25
_MOST_RULES_MOVED = 24
_MOST_RULES_LOST = 3


class Mover:
    def __init__(self, grid: Grid, shaper: Shaper, rng: Random) -> None:
        self._grid, self._shaper, self._rng = grid, shaper, rng

    def reworked(self, drafts: Sequence[Draft], cap: float, explore: bool = True) -> list[Draft]:
        """One pass from the top. Without `explore`, it only drops what does not pay."""
        grid = self._grid
        right = grid.right_from(drafts)
        missed = self._missed_classes(drafts, right[0]) if explore else {}
        undecided, room = grid.every_row, cap - size(drafts)
        kept: list[Draft] = []

        def keep(shape: Shape, verdict: int, least_worth: float) -> None:
            nonlocal undecided, room
            if shape.worth > least_worth:
                kept.append(grid.draft(shape.terms, verdict))
                undecided, room = undecided & ~kept[-1].rows, room - len(shape.terms)

        for position, draft in enumerate([*drafts, grid.draft([], grid.default)]):
            for verdict in missed.get(position, ()):
                shape = self._exception_to(draft, verdict, undecided, right[position], room)
                keep(shape, verdict, -self._shaper.slack())
            if position < len(drafts):
                room += len(draft.terms)
                stakes = grid.stakes(draft.verdict, undecided, right[position + 1])
                shape = self._shaper.pruned(draft.terms, stakes, room)
                for _ in range(_VARIATIONS if explore else 0):
                    shape = self._shaper.varied(shape, stakes, room)
                keep(shape, draft.verdict, 0)
        return kept

    def _missed_classes(self, drafts: Sequence[Draft], right: Bits) -> dict[int, list[int]]:
        """The labels of some wrong rows, drawn by cost, under the position that decides each."""
        grid = self._grid
        wrong = rows_in(grid.every_row & ~right)
        missed = defaultdict(list)
        count = _FEWEST_NEW_RULES + int(_NEW_RULES_PER_RULE * len(drafts)) if len(wrong) else 0
        running_cost = grid.costs[wrong // WORD].cumsum()
        for _ in range(count):
            row = wrong.item(running_cost.searchsorted(self._rng.random() * running_cost[-1]))
            deciding = (at for at, draft in enumerate(drafts) if has_row(draft.rows, row))
            missed[next(deciding, len(drafts))].append(grid.data.labels.ranks.item(row))
        return missed

    def _exception_to(
        self, draft: Draft, verdict: int, undecided: Bits, right: Bits, room: float
    ) -> Shape:
        """A rule to go before `draft`, which gets some rows of this verdict wrong."""
        shaper, rng = self._shaper, self._rng
        stakes = aim = self._grid.stakes(verdict, undecided, right)
        if rng.getrandbits(1):
            aim = stakes._replace(helped=stakes.helped & draft.rows)
        borrowed = rng.sample(draft.terms, rng.getrandbits(1) * rng.randint(0, len(draft.terms)))
        shape = shaper.pruned(shaper.grown(borrowed, aim, shaper.price), stakes, room)
        promising = shape.worth > -2 * shaper.price
        return shaper.varied(shape, stakes, room) if promising else shape

    def thinned(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Lose a few rules, whatever they are worth, so that others can grow in their place."""
        count = min(self._rng.randint(1, _MOST_RULES_LOST), len(drafts))
        lost = self._rng.sample(range(len(drafts)), count)
        return [draft for position, draft in enumerate(drafts) if position not in lost]

    def reordered(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Move some rules each to its best position, or to any of several equally good."""
        grid, drafts = self._grid, list(drafts)
        for _ in range(min(len(drafts) // 2, _MOST_RULES_MOVED)):
            moved = drafts.pop(self._rng.randrange(len(drafts)))
            own, correct = moved.rows.copy(), grid.classes[moved.verdict]
            steps = [
                step_behind(own, correct, other.rows, grid.classes[other.verdict], grid.costs)
                for other in drafts
            ]
            gains = np.cumsum([0, *steps])
            drafts.insert(self._rng.choice(np.flatnonzero(gains == gains.max()).tolist()), moved)
        return drafts
