"""Leave one network out: what rules find on traffic that they were not learned from."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import click
import numpy as np
import polars as pl

import rulegen
from benchmarks.markdown import Row, at_least, at_most, duration, print_table
from benchmarks.measure import command_line, race
from benchmarks.subjects import scratch
from tests.support.data import PUBLIC_DATA

_TIME, _SOURCE, _DESTINATION, _LABEL = "ts", "id.orig_h", "id.resp_h", "label"
_NOT_FEATURES = (_TIME, _SOURCE, "id.orig_p", _DESTINATION, _LABEL, "file", "is_late")
_THRESHOLDS = (1, 5, 10, 20, 50, 100)
_HOUR = (pl.col(_TIME) // 3600 * 3600).cast(pl.Int64).alias("start")
_IS_ATTACK, _IS_BENIGN = (pl.col(_LABEL).eq_missing(name) for name in ("attack", "benign"))


class Found(NamedTuple):
    flagged: np.ndarray
    items: int | None = None
    alerts: Callable[[pl.DataFrame], pl.DataFrame] | None = None


Learner = Callable[[Sequence[pl.DataFrame], pl.DataFrame, int], Found]


def _rulegen(networks: Sequence[pl.DataFrame], new: pl.DataFrame, seed: int) -> Found:
    rules = rulegen.train([rows.drop("file", "is_late") for rows in networks], seed=seed).rules
    return Found(rules.predict(new) == "attack", rules.items, partial(rulegen.alerts, rules))


def _lightgbm(networks: Sequence[pl.DataFrame], new: pl.DataFrame, seed: int) -> Found:
    from lightgbm import LGBMClassifier

    table, labels = _joined(networks, new)
    frame = table.to_pandas()
    frame = frame.astype(dict.fromkeys(table.select(pl.col(pl.String)).columns, "category"))
    model = LGBMClassifier(random_state=seed, verbose=-1).fit(frame[: len(labels)], labels)
    return Found(model.predict(frame[len(labels) :]))


def _forest(networks: Sequence[pl.DataFrame], new: pl.DataFrame, seed: int) -> Found:
    from sklearn.ensemble import RandomForestClassifier

    table, labels = _joined(networks, new)
    array = table.with_columns(pl.col(pl.String).rank("dense")).cast(pl.Float32).to_numpy()
    model = RandomForestClassifier(random_state=seed, n_jobs=-1).fit(array[: len(labels)], labels)
    return Found(model.predict(array[len(labels) :]))


def _by_hand(networks: Sequence[pl.DataFrame], new: pl.DataFrame, seed: int) -> Found:
    unanswered = (new["proto"] == "tcp") & new["conn_state"].is_in(["S0", "REJ"])
    return Found(unanswered.to_numpy(), items=3)


def _joined(networks: Sequence[pl.DataFrame], new: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    labelled = pl.concat(networks).drop_nulls(_LABEL)
    return pl.concat([labelled, new]).drop(_NOT_FEATURES), (labelled[_LABEL] == "attack").to_numpy()


LEARNERS: dict[str, Learner] = {
    "rulegen": _rulegen,
    "LightGBM": _lightgbm,
    "random forest": _forest,
    "by hand": _by_hand,
}


@dataclass
class _Results:
    """An entry for each network and seed."""

    recalls: list[float] = field(default_factory=list)
    false_positive_rates: list[float] = field(default_factory=list)
    items: list[int] = field(default_factory=list)
    alerts: dict[str, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))
    """By threshold: the attacked files with a true alert, and the false alerts."""

    def see(self, found: Found, new: pl.DataFrame) -> None:
        for rates, chosen in ((self.recalls, _IS_ATTACK), (self.false_positive_rates, _IS_BENIGN)):
            if (rows := new.select(chosen).to_series().to_numpy()).any():
                rates.append(found.flagged[rows].mean())
        self.items += [] if found.items is None else [found.items]

    def see_alerts(self, found: Found, new: pl.DataFrame) -> None:
        new = new.with_columns(_HOUR)
        hits = new.filter(found.flagged).group_by("file", _SOURCE, "start").len()
        if found.alerts is None:
            raised = {str(n): hits.filter(pl.col("len") >= n).drop("len") for n in _THRESHOLDS}
        else:
            files = new.partition_by("file", as_dict=True).items()
            each = (found.alerts(rows).with_columns(file=pl.lit(name)) for (name,), rows in files)
            raised = {"learned": pl.concat(each)}
        for threshold, alerts in raised.items():
            self.alerts[threshold].append(_caught_and_false(alerts, new))


def _caught_and_false(alerts: pl.DataFrame, rows: pl.DataFrame) -> tuple[int, int]:
    """An alert is true if its host has an attack in that hour, and false if only benign rows."""
    caught, false = set(), 0
    for host in (name for name in (_SOURCE, _DESTINATION) if name in alerts):
        key = ["file", host, "start"]
        truth = rows.group_by(key).agg(attack=_IS_ATTACK.any(), benign=_IS_BENIGN.any())
        judged = alerts.select(key).join(truth, key)
        caught |= set(judged.filter("attack")["file"])
        false += len(judged.filter(~pl.col("attack"), "benign"))
    return len(caught), false


@click.command()
@click.option("--seeds", default=3, show_default=True)
@click.option("--learner", "names", type=click.Choice(tuple(LEARNERS)), multiple=True)
def transfer(seeds: int, names: Sequence[str]) -> None:
    """Recall, false positives and alerts on each network, learned from all the others."""
    folders = sorted(path for path in (PUBLIC_DATA / "captures").glob("*") if path.is_dir())
    if not folders:
        click.echo("Skipped: RULEGEN_DATA has no captures/.\n")
        return
    networks = list(map(_network, folders))
    new, known = ({name: _Results() for name in names or LEARNERS} for _ in range(2))
    for seed in range(seeds):
        for left_out in networks:
            others = [rows for rows in networks if rows is not left_out]
            early, late = (
                left_out.filter(~pl.col("is_late"), _IS_BENIGN),
                left_out.filter("is_late"),
            )
            for name, results in new.items():
                results.see(found := LEARNERS[name](others, left_out, seed), left_out)
                results.see_alerts(found, left_out)
                if len(early):
                    known[name].see(LEARNERS[name]([*others, early], late, seed), late)
                else:
                    known[name].see(
                        found._replace(flagged=found.flagged[left_out["is_late"]]), late
                    )
    header = ["learner", "recall", "false positives", "items, median"]
    print_table(header, _flow_rows(new), f"On each of {len(networks)} networks, never seen")
    print_table(header, _flow_rows(known), "On its second half, given the first half's benign rows")
    attacked = pl.concat(networks).filter(_IS_ATTACK)["file"].n_unique()
    header = ["learner", "threshold", f"captures caught, of {attacked}", "false alerts"]
    print_table(header, _alert_rows(new, seeds), "Alerts on networks never seen")
    print_table(["captures", "one file", "time over one file's"], [_times(folders, networks)])


def _network(folder: Path) -> pl.DataFrame:
    files = []
    for path in sorted(folder.iterdir()):
        rows = pl.read_csv(path, null_values=["-", ""], infer_schema=False)
        is_late = pl.int_range(pl.len()) >= pl.len() // 2
        files.append(rows.with_columns(file=pl.lit(path.name), is_late=is_late))
    texts = (_SOURCE, _DESTINATION, "proto", "service", "conn_state", "history", _LABEL, "file")
    return pl.concat(files).with_columns(pl.exclude(*texts, "is_late").cast(pl.Float64))


def _flow_rows(results: Mapping[str, _Results]) -> Iterator[Row]:
    percent = "{:.1%}".format
    for name, own in results.items():
        recall, rate = mean(own.recalls), mean(own.false_positive_rates)
        row = [
            name,
            percent(recall),
            percent(rate),
            f"{median(own.items):.0f}" if own.items else "",
        ]
        if name == "rulegen" and (peer := results.get("LightGBM")):
            row[1] = at_least(0.78, recall, percent)
            row[2] = at_most(mean(peer.false_positive_rates) / 2, rate, percent)
            row[3] = at_most(200, median(own.items), "{:.0f}".format)
        yield row


def _alert_rows(results: Mapping[str, _Results], seeds: int) -> Iterator[Row]:
    for name, own in results.items():
        for threshold, counts in own.alerts.items():
            yield [name, threshold, *(f"{total:.1f}" for total in np.sum(counts, axis=0) / seeds)]


def _times(folders: Sequence[Path], networks: Sequence[pl.DataFrame]) -> Row:
    with scratch() as folder:
        pl.concat(networks).drop("file", "is_late").write_csv(folder / "all.csv")
        works = {
            name: command_line("train", *data, "-o", folder / name)
            for name, data in (("captures", folders), ("one", [folder / "all.csv"]))
        }
        several, one = race(works, rounds=3).values()
    return [duration(several), duration(one), at_most(2, several.seconds / one.seconds)]
