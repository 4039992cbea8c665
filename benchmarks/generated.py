"""Generated tables of any shape. No row of them was captured.

Planted rules on the first five columns give the class, and a share of the labels is then drawn at
random. The other columns are noise.
"""

from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmarks import CACHE
from benchmarks.tables import LABEL, Pair

_TELLING_COLUMNS = 5
_RULE_CONDITIONS = 3
_LEAST_RULES = 12
_STEPS = 20  # rules have their bounds at these quantiles, which every kind of column can tell apart
_CELLS_PER_BATCH = 5_000_000
_MOST_TEST_ROWS = 50_000


@dataclass(frozen=True)
class Shape:
    rows: int = 100_000
    columns: int = 20
    classes: int = 2
    categories: int = _STEPS
    """In the fifth column."""
    noise: float = 0.001

    def pair(self) -> Pair:
        files = Pair("generated-" + "-".join(map(str, astuple(self))))
        if not files.test.exists():
            CACHE.mkdir(exist_ok=True)
            self._write(files.train, self.rows, seed=1)
            self._write(files.test, min(self.rows // 3, _MOST_TEST_ROWS), seed=2)
        return files

    def _write(self, path: Path, rows: int, seed: int) -> None:
        random, batch = np.random.default_rng(seed), _CELLS_PER_BATCH // self.columns
        with path.open("wb") as file:
            for start in range(0, rows, batch):
                frame = self._frame(random, min(batch, rows - start))
                frame.write_csv(file, include_header=not start)

    def _frame(self, random: np.random.Generator, rows: int) -> pl.DataFrame:
        quantiles = random.random((self.columns, rows))
        labels = self._planted((quantiles[:_TELLING_COLUMNS] * _STEPS).astype(np.int8))
        noisy = random.random(rows) < self.noise
        labels[noisy] = random.integers(self.classes, size=noisy.sum())
        names = pl.Series(LABEL, ["benign", *(f"attack-{i}" for i in range(1, self.classes))])
        columns = [self._column(position, column) for position, column in enumerate(quantiles)]
        return pl.DataFrame([*columns, names.gather(labels)])

    def _planted(self, steps: NDArray[np.int8]) -> NDArray[np.int64]:
        random, rules = np.random.default_rng(0), max(_LEAST_RULES, self.classes)
        width = round(_STEPS * (0.5 / rules) ** (1 / _RULE_CONDITIONS))
        labels = np.zeros(steps.shape[1], dtype=np.int64)
        for rule in range(rules):
            tested = steps[random.choice(_TELLING_COLUMNS, _RULE_CONDITIONS, replace=False)]
            low = random.integers(_STEPS - width + 1, size=(_RULE_CONDITIONS, 1), dtype=np.int8)
            matched = ((low <= tested) & (tested < low + width)).all(axis=0)
            labels[matched] = 1 + rule % (self.classes - 1)
        return labels

    def _column(self, position: int, quantiles: NDArray[np.float64]) -> pl.Series:
        match position % _TELLING_COLUMNS:
            case 0:
                return pl.Series(f"bytes_{position}", np.exp(4 + 8 * quantiles).astype(int))
            case 1:
                return pl.Series(f"duration_{position}", np.exp(5 * quantiles).round(3))
            case 2:
                return pl.Series(f"count_{position}", (500 * quantiles).astype(int))
            case 3:
                return pl.Series(f"rate_{position}", np.floor(100 * quantiles) / 100)
        count = self.categories if position < _TELLING_COLUMNS else _STEPS
        codes = pl.Series((count * quantiles).astype(int))
        return ("s" + codes.cast(pl.String)).alias(f"service_{position}")
