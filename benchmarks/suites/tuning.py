"""`train --update`: what it clears, what it keeps, and what that costs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import click
import numpy as np
import polars as pl

import rulegen
from benchmarks.markdown import Row, at_least, at_most, duration, print_table
from benchmarks.measure import command_line, race
from benchmarks.subjects import scratch
from benchmarks.tables import LABEL, TABLES, pair
from rulegen.pipeline.policy import Policy
from tests.support.data import PUBLIC_DATA

_TABLES = ("nsl", "unsw", "nsl-family", "nsl-hard", "unsw-small", "cic-ids2017", "iot-23")
_PARTS = ("false-positives", "more-rows", "time")
_percent = "{:.1%}".format


class _Cleared(NamedTuple):
    network: str
    false_positives: int
    cleared: float
    ids_kept: float
    recall_lost: float
    """On the attacks of the training networks, as a mean over those networks."""
    unseen_lost: float | None
    """On the new network's own attacks, which neither policy was given."""
    items: str


@click.command()
@click.option("--part", "parts", type=click.Choice(_PARTS), multiple=True)
@click.option("--table", "tables", type=click.Choice(TABLES), multiple=True)
@click.option("--seed", default=0, show_default=True)
def tuning(parts: Sequence[str], tables: Sequence[str], seed: int) -> None:
    """Updating a policy with a new network's false positives, and with 10% more rows."""
    networks = sorted(path for path in (PUBLIC_DATA / "captures").glob("*") if path.is_dir())
    if not networks:
        click.echo("Skipped: RULEGEN_DATA has no captures/.\n")
        return
    parts = parts or _PARTS
    if "false-positives" in parts:
        header = ["network", "false positives", "cleared", "ids kept", "recall lost"]
        header += ["on its own attacks", "items"]
        title = "Given the false positives on a network that training left out"
        print_table(header, _cleared_rows(list(_cleared(networks, seed))), title)
    if "more-rows" in parts:
        header = [
            "table",
            "rules",
            "untouched",
            "by a fresh policy",
            "accuracy",
            "behind fresh on one file",
        ]
        header += ["behind fresh on the same files"]
        for apart, how in ((False, "in the same file"), (True, "in a second file")):
            rows = (_more_rows(name, seed, apart) for name in tables or _TABLES)
            print_table(header, rows, f"Given 10% more rows, {how}")
    if "time" in parts:
        print_table(["rows", "--update", "train", "ratio"], list(_times(networks)))


def _read(network: Path) -> pl.DataFrame:
    return pl.concat(pl.read_csv(file, infer_schema=False) for file in sorted(network.iterdir()))


def _false_positives(policy: Policy, rows: pl.DataFrame) -> pl.DataFrame:
    benign = rows.filter(pl.col(LABEL) == "benign")
    return benign.filter(policy.predict(benign) != "benign").drop(LABEL) if len(benign) else benign


def _cleared(networks: Sequence[Path], seed: int) -> Iterator[_Cleared]:
    rows = {network: _read(network) for network in networks}
    attacks = {network: own.filter(pl.col(LABEL) == "attack") for network, own in rows.items()}
    for new in (network for network in networks if "benign" in rows[network][LABEL]):
        others = [network for network in networks if network != new]
        with scratch() as folder:
            old = rulegen.train(others, output=folder / "old", seed=seed).rules
            if (wrong := _false_positives(old, rows[new])).is_empty():
                continue
            wrong.write_csv(file := folder / "false_alarms.csv")
            policy = rulegen.train(
                [*others, f"benign={file}"], update=folder / "old", seed=seed
            ).rules
        lost = {
            network: np.mean(old.predict(own) == "attack")
            - np.mean(policy.predict(own) == "attack")
            for network, own in attacks.items()
            if len(own)
        }
        yield _Cleared(
            new.name,
            len(wrong),
            float(np.mean(policy.predict(wrong) == "benign")),
            len({rule.id for rule in old} & {rule.id for rule in policy}) / len(old),
            mean(own for network, own in lost.items() if network != new),
            lost.get(new),
            f"{old.items} to {policy.items}",
        )


def _cleared_rows(found: Sequence[_Cleared]) -> Iterator[Row]:
    for own in found:
        yield [
            own.network,
            f"{own.false_positives:,}",
            at_least(0.9, own.cleared, _percent),
            at_least(0.8, own.ids_kept, _percent),
            at_most(0.01, own.recall_lost, "{:.2%}".format),
            "" if own.unseen_lost is None else f"{own.unseen_lost:.2%}",
            own.items,
        ]


def _more_rows(name: str, seed: int, apart: bool) -> Row:
    """Unless they are `apart`, nothing tells the update which rows are the new ones."""
    files = pair(name)
    rows, truth = pl.read_csv(files.train, infer_schema=False), np.array(files.test_labels())
    is_old = np.random.default_rng(seed).random(len(rows)) < 1 / 1.1
    with scratch() as folder:
        rows.filter(is_old).write_csv(first := folder / "first.csv")
        rows.filter(~is_old).write_csv(second := folder / "second.csv")
        data = [first, second] if apart else [files.train]
        old = rulegen.train(first, output=folder / "old", seed=seed).rules
        policy = rulegen.train(data, update=folder / "old", seed=seed).rules
        alike = rulegen.train(data, seed=seed).rules if apart else None
    fresh = rulegen.train(files.train, seed=seed).rules
    untouched, by_fresh = (len(set(old) & set(own)) / len(old) for own in (policy, fresh))
    accuracy, best = (np.mean(own.predict(files.test) == truth) for own in (policy, fresh))
    return [
        name,
        f"{len(old)} to {len(policy)}",
        at_least(0.8, untouched, _percent),
        _percent(by_fresh),
        f"{accuracy:.2%}",
        at_most(0.002, best - accuracy, "{:.2%}".format),
        "" if alike is None else f"{np.mean(alike.predict(files.test) == truth) - accuracy:.2%}",
    ]


def _times(networks: Sequence[Path]) -> Iterator[Row]:
    with scratch() as folder:
        new = next(network for network in networks if network.name == "m57")
        others = [network for network in networks if network != new]
        old = rulegen.train(others, output=folder / "captures").rules
        _false_positives(old, _read(new)).write_csv(folder / "false_alarms.csv")
        rows = pl.read_csv(pair("unsw").train, infer_schema=False)
        rulegen.train(rows.head(int(len(rows) / 1.1)), output=folder / "unsw")
        given = {
            "captures": [*others, f"benign={folder / 'false_alarms.csv'}"],
            "unsw": [pair("unsw").train],
        }
        for name, data in given.items():
            works = {
                "update": command_line(
                    "train", *data, "--update", folder / name, "-o", folder / "a"
                ),
                "train": command_line("train", *data, "-o", folder / "b"),
            }
            update, train = race(works, rounds=3).values()
            yield [name, duration(update), duration(train), f"{update.seconds / train.seconds:.2f}"]
