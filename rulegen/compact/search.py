"""Simulated annealing on the cost of wrong verdicts plus a price for each condition."""

import math
from collections.abc import Sequence
from random import Random

from rulegen.compact.bitsets import ROW_COST
from rulegen.compact.grid import Draft, Grid, size
from rulegen.compact.moves import Mover
from rulegen.compact.shaping import Shaper
from rulegen.model import RuleSet

_EFFORT_PER_CONDITION = 150
_FEWEST_CONDITIONS = 20
_EFFORT_PER_ROOT_OF_ROWS = 90
_ANNEALING_SHARE = 0.85
_FIRST_HEAT = 3.0
"""In prices of a condition."""

_MOST_PRICE = 2.5
_PATIENCE = 10
_PRESSURE_STEP = 1.05


def condition_price(loss: float) -> float:
    """Half a row where the labels are clean, and a few as there is more noise to fit."""
    return ROW_COST * min((1 + math.log1p(loss / ROW_COST)) / 2, _MOST_PRICE)


def is_better(loss: int, conditions: int, rival_loss: int, rival_conditions: int) -> bool:
    price = condition_price(min(loss, rival_loss))
    return loss + price * conditions < rival_loss + price * rival_conditions


class Search:
    """Effort is counted in searches for a term, so every machine gets the same rules."""

    def __init__(self, grid: Grid, cap: float, seed: int) -> None:
        rng = Random(seed)
        self._grid, self._cap = grid, cap
        self._shaper = Shaper(grid, rng)
        self._mover = Mover(grid, self._shaper, rng)
        self._most_effort = _EFFORT_PER_ROOT_OF_ROWS * math.sqrt(len(grid.data))
        self._progress = 0.0

    def run(self, start: RuleSet) -> Sequence[Draft]:
        """The best list that was found within the cap."""
        drafts = self._annealed(self._tidied(list(map(self._grid.draft_of, start.rules))))
        self._shaper.heat, self._shaper.price = 0.0, condition_price(self._grid.loss(drafts))
        while self._progress < 1:
            drafts = self._swept(drafts, self._cap)
        return self._tidied(drafts)

    def _annealed(self, drafts: Sequence[Draft]) -> Sequence[Draft]:
        """The list may pass the cap here. While it does, pressure on the price pushes it back."""
        grid, shaper = self._grid, self._shaper
        best: Sequence[Draft] = []
        best_loss, pressure, idle = grid.loss(best), 1.0, 0
        while True:
            loss, conditions = grid.loss(drafts), size(drafts)
            time_left = max(1 - self._progress / _ANNEALING_SHARE, 0)
            if conditions > self._cap:
                pressure *= min(_PRESSURE_STEP * (conditions + 1) / (self._cap + 1), 2)
            else:
                pressure = max(pressure / _PRESSURE_STEP, 1)
                if is_better(loss, conditions, best_loss, size(best)):
                    best, best_loss, idle = drafts, loss, 0
                if not time_left:
                    return best
            shaper.price = pressure * condition_price(loss)
            shaper.heat = _FIRST_HEAT * time_left * condition_price(loss) * math.sqrt(pressure)
            idle += 1
            if idle % _PATIENCE == 0:
                drafts = self._mover.thinned(drafts)
            drafts = self._swept(drafts, math.inf)

    def _swept(self, drafts: Sequence[Draft], cap: float) -> list[Draft]:
        """One round of every move. A long list is given more effort than a short one."""
        # Visiting a rule is work even where no term is searched for.
        self._shaper.effort = 1 + len(drafts) // 2
        drafts = self._mover.reordered(self._mover.reworked(drafts, cap))
        needed = _EFFORT_PER_CONDITION * max(size(drafts), _FEWEST_CONDITIONS)
        self._progress += self._shaper.effort / min(needed, self._most_effort)
        return drafts

    def _tidied(self, drafts: Sequence[Draft]) -> Sequence[Draft]:
        """Until every rule and every term pays its price."""
        self._shaper.price = condition_price(self._grid.loss(drafts))
        while size(shorter := self._mover.reworked(drafts, math.inf, explore=False)) < size(drafts):
            drafts = shorter
        return shorter
