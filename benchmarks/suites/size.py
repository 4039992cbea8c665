"""Conditions and accuracy beside C5.0's rules, with no setting chosen for a table."""

from collections.abc import Iterator, Sequence
from statistics import geometric_mean, mean
from typing import Any, NamedTuple

import click

import rulegen
from benchmarks.markdown import print_table
from benchmarks.peers import c50
from benchmarks.score import Score
from benchmarks.tables import SHIFTED, TABLES, Pair, pair

MODES: dict[str, dict[str, Any]] = {
    "default": {},
    "ordered": {"form": "ordered"},
    "compact": {"compact": True},
}


class Gap(NamedTuple):
    """rulegen against C5.0: ratios of conditions and items, points of accuracy, and macro F1."""

    conditions: float
    items: float
    accuracy: float
    macro_f1: float

    @classmethod
    def between(cls, ours: Score, theirs: Score) -> "Gap":
        return cls(
            ours.conditions / theirs.conditions,
            ours.items / theirs.items,
            100 * (ours.accuracy - theirs.accuracy),
            ours.macro_f1 - theirs.macro_f1,
        )


@click.command()
@click.option("--table", "tables", type=click.Choice(TABLES), multiple=True, default=TABLES)
@click.option("--mode", "modes", type=click.Choice(tuple(MODES)), multiple=True, default=(*MODES,))
def size(tables: Sequence[str], modes: Sequence[str]) -> None:
    """Conditions, items, accuracy and macro F1, beside C5.0's rules."""
    gaps: dict[str, dict[str, Gap]] = {mode: {} for mode in modes}

    def rows() -> Iterator[list[object]]:
        for table in tables:
            theirs = c50.score(pair(table))
            yield [table, "C5.0", *_score_cells(theirs), "", "", "", ""]
            for mode in modes:
                ours = _score(pair(table), mode)
                gaps[mode][table] = gap = Gap.between(ours, theirs)
                yield [table, mode, *_score_cells(ours), *_gap_cells(gap)]

    scores = ["rules", "conditions", "items", "accuracy", "macro F1"]
    against = ["conditions ratio", "items ratio", "accuracy gap", "macro F1 gap"]
    print_table(["table", "learner", *scores, *against], rows())
    groups = {f"all {len(tables)}": tables}
    unshifted = [table for table in tables if table not in SHIFTED]
    if 0 < len(unshifted) < len(tables):
        groups[f"all but {', '.join(SHIFTED)}"] = unshifted
    print_table(
        ["tables", "learner", *against, "worst accuracy gap"],
        (
            [name, mode, *_overall_cells([gaps[mode][table] for table in group])]
            for name, group in groups.items()
            for mode in modes
        ),
    )


def _score(files: Pair, mode: str) -> Score:
    rules = rulegen.train(files.train, test=files.test, **MODES[mode]).rules
    verdicts = rules.predict(files.test).tolist()
    return Score.of(len(rules), rules.size, files.test_labels(), verdicts, rules.items)


def _score_cells(score: Score) -> list[object]:
    return [
        score.rules,
        score.conditions,
        score.items,
        f"{score.accuracy:.2%}",
        f"{score.macro_f1:.3f}",
    ]


def _gap_cells(gap: Gap) -> list[str]:
    return [
        f"{gap.conditions:.2f}x",
        f"{gap.items:.2f}x",
        f"{gap.accuracy:+.2f}",
        f"{gap.macro_f1:+.3f}",
    ]


def _overall_cells(gaps: Sequence[Gap]) -> list[str]:
    conditions, items, accuracies, macro_f1s = zip(*gaps, strict=True)
    overall = Gap(
        geometric_mean(conditions), geometric_mean(items), mean(accuracies), mean(macro_f1s)
    )
    return [*_gap_cells(overall), f"{min(accuracies):+.2f}"]
