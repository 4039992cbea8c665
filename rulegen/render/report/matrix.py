"""The confusion matrix: labels down, verdicts across."""

from collections import Counter
from dataclasses import dataclass

from rulegen.findings.scores import Scores
from rulegen.render.sentences import class_name

_MOST_CLASSES = 24
_MOST_WIDE_COLUMNS = 10


@dataclass(frozen=True)
class Cell:
    text: str
    kind: str
    share: float
    """Of the label's rows."""


@dataclass(frozen=True)
class Matrix:
    verdicts: list[str]
    rows: list[tuple[str, list[Cell]]]

    @classmethod
    def of(cls, scores: Scores) -> "Matrix":
        """If the classes are many, the smallest count as one."""
        names = scores.largest_first
        place = {name: min(index, _MOST_CLASSES - 1) for index, name in enumerate(names)}
        counts = [Counter[int]() for _ in names[:_MOST_CLASSES]]
        for label, verdicts in scores.tally.confusion.items():
            for verdict, count in verdicts.items():
                counts[place[label]][place[verdict]] += count
        names = [class_name(name, scores.policy.schema) for name in names]
        pooled = _MOST_CLASSES - 1 if len(names) > _MOST_CLASSES else None
        if pooled:
            names[pooled:] = [f"{len(names) - pooled:,} others"]
        columns = sorted({column for row in counts for column in row})
        text = "{:,}".format if len(columns) <= _MOST_WIDE_COLUMNS else _brief

        def cell(row: int, column: int) -> Cell:
            kind = "wrong" if row != column else "mixed" if row == pooled else "right"
            count = counts[row][column]
            return Cell(text(count) if count else "", kind, count / counts[row].total())

        return cls(
            [names[column] for column in columns],
            [(names[r], [cell(r, c) for c in columns]) for r in range(len(names)) if counts[r]],
        )


def _brief(count: int) -> str:
    for unit, size in (("M", 1e6), ("k", 1e3)):
        if count >= 0.9995 * size:
            return f"{count / size:.{int(count < 9.95 * size)}f}{unit}"
    return str(count)
