"""The whole process, from the start to checked rules and a score on the test file."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import geometric_mean

import click

from benchmarks.markdown import Row, at_least, at_most, duration, megabytes, print_table, times
from benchmarks.measure import AbsentError, Cost, command_line, process, python, race
from benchmarks.peers import c50, weka
from benchmarks.score import Score
from benchmarks.subjects import MAIN_TABLES, rounds_option, scratch, table_option, table_rows
from benchmarks.tables import Pair

Learner = Callable[[Pair, Path], Cost]
"""It may write to the folder. Its result is its accuracy and its number of conditions."""

_MOST_BYTES = 1e9


def run_rulegen(files: Pair, folder: Path, options: Sequence[str] = ()) -> Cost:
    cost = command_line("train", files.train, "--test", files.test, "-o", folder, *options)()
    summary = json.loads((folder / "summary.json").read_text())
    return replace(cost, result=(summary["held_out"]["accuracy"], summary["sizes"]["conditions"]))


def _c50(files: Pair, folder: Path) -> Cost:
    try:
        return _scored(process(*c50.command(files))(), files)
    except click.ClickException as absent:
        raise AbsentError(absent.message) from None


def _python_peer(module: str, package: str, files: Pair, folder: Path) -> Cost:
    if not find_spec(package):
        raise AbsentError(f"{package} is not installed.")
    work = python("-m", f"benchmarks.peers.{module}", files.train, files.test, folder / "code")
    return _scored(work(), files)


def _weka(learner: str, files: Pair, folder: Path) -> Cost:
    cost = process(*weka.command(learner, files))()
    return replace(cost, result=weka.quality(cost.result))


def _scored(cost: Cost, files: Pair) -> Cost:
    rules, conditions, *verdicts = cost.result.splitlines()
    score = Score.of(int(rules), int(conditions), files.test_labels(), verdicts)
    return replace(cost, result=(score.accuracy, score.conditions))


_JUDGED: dict[str, Learner] = {
    "rulegen": run_rulegen,
    "rulegen --compact": partial(run_rulegen, options=["--compact"]),
    "C5.0": _c50,
    "the script": partial(_python_peer, "script", "m2cgen"),
    "YDF": partial(_python_peer, "ydf_cart", "ydf"),
}
_OTHERS: dict[str, Learner] = {
    "J48": partial(_weka, weka.J48),
    "JRip": partial(_weka, weka.JRIP),
}


@click.command()
@table_option(*MAIN_TABLES, "generated-30k")
@rounds_option(2)
@click.option(
    "--also",
    type=click.Choice([*_OTHERS, "none"]),
    multiple=True,
    default=("J48",),
    show_default=True,
    help="Peers that no target names; each runs once. JRip takes minutes for each table.",
)
def train(tables: Sequence[str], rounds: int, also: Sequence[str]) -> None:
    """The whole of `rulegen train`, beside C5.0, a scikit-learn script, YDF and Weka."""
    results: dict[str, dict[str, Cost]] = {}

    def rows(files: Pair) -> Iterator[Row]:
        with scratch() as folder:
            judged = {name: partial(run, files, folder) for name, run in _JUDGED.items()}
            others = {
                name: partial(_OTHERS[name], files, folder) for name in _OTHERS if name in also
            }
            results[files.name] = costs = race(judged, rounds) | race(others, 1)
        for name, cost in costs.items():
            lead = times(cost.seconds / costs["rulegen"].seconds)
            yield [name, *cost_cells(cost), lead] if cost else [name, cost.excuse]

    header = ["table", "learner", "time", "peak memory", "accuracy", "conditions"]
    print_table([*header, "time over rulegen's"], table_rows(tables, rows), "Training")
    if results:
        print_table(["target", "result"], _targets(list(results.values())))


def cost_cells(cost: Cost) -> list[str]:
    if not cost:
        return [cost.excuse, "", "", ""]
    accuracy, conditions = cost.result
    return [duration(cost), megabytes(cost.peak_bytes), f"{accuracy:.2%}", f"{conditions:,}"]


def _targets(results: Sequence[dict[str, Cost]]) -> Iterator[Row]:
    def leads(ours: str, *peers: str) -> list[float]:
        if not all(costs[name] for costs in results for name in (ours, *peers)):
            return [math.nan]
        return [min(costs[p].seconds for p in peers) / costs[ours].seconds for costs in results]

    default, compact = leads("rulegen", "C5.0", "the script"), leads("rulegen --compact", "C5.0")
    peak = max(costs["rulegen"].peak_bytes for costs in results)
    faster = "speed against the faster of C5.0 and the script"
    yield [f"{faster}, geometric mean", at_least(2, geometric_mean(default))]
    yield [f"{faster}, worst table", at_least(1, min(default))]
    ydf = leads("rulegen", "YDF")
    yield ["speed against YDF, geometric mean", at_least(1.5, geometric_mean(ydf))]
    yield ["speed against YDF, worst table", at_least(1, min(ydf))]
    yield ["`--compact` against C5.0, geometric mean", at_least(1, geometric_mean(compact))]
    yield ["`--compact` against C5.0, worst table", at_least(1, min(compact))]
    yield ["peak memory, worst table", at_most(_MOST_BYTES, peak, megabytes)]
