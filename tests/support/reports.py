"""Reviews and evaluations of generated tables, each made once, for the report's tests."""

from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import rulegen
from rulegen.findings.review import MAX_CARDS
from rulegen.model import Feature, Rule
from tests.support.conditions import above
from tests.support.policies import policy
from tests.support.traffic import flows, relabelled, saved

EXAMPLES = Path(__file__).parents[2] / "examples"
LONG = "Mean size of the backward segments, after reassembly, over the whole of the flow"
CHINESE = "分布式拒绝服务攻击和经由开放域名解析器的反射放大"


def striped(stripes, classes):
    stripe = np.arange(20 * stripes) % stripes
    names = np.char.add("family_", (stripe % classes).astype(str))
    return pl.DataFrame({"stripe": stripe, "label": np.where(stripe % classes, names, "benign")})


def oddly_named():
    table = relabelled(flows(), ["flood", "login", "benign"], [CHINESE, "w" * 60, "正常"])
    return table.rename({"rate": LONG, "bytes": CHINESE})


def _mislabelled():
    """Later rows, in which most of family 7 and a few of family 3 are benign."""
    row, label = pl.int_range(pl.len()) // 23, pl.col("label")
    wrong = (label == "family_7") & (row < 15) | (label == "family_3") & (row < 2)
    table = striped(23, 23).with_columns(
        label=pl.when(wrong).then(pl.lit("benign")).otherwise(label)
    )
    return table.filter((label != "family_9") | (row < 4))


def _long_policy():
    count = MAX_CARDS + 20
    rules = [Rule((above("rate", count - step),), "flood") for step in range(count)]
    return rulegen.evaluate(policy([Feature("rate", "number")], *rules), flows(50))


def _review(table, **options):
    return rulegen.train(table, **options).review


_MAKERS = {
    "few rules": lambda: _review(flows()),
    "300 rules": lambda: _review(striped(600, 2), prune="none"),
    "23 classes": lambda: _review(striped(23, 23), test=_mislabelled(), prune="none"),
    "200 classes": lambda: _review(striped(200, 200), prune="none"),
    "long and Chinese names": lambda: _review(oddly_named()),
    "long names": lambda: _review(flows().rename({"rate": "dst_host_same_src_port_rate"})),
    "demo": lambda: _review(EXAMPLES / "flows.csv"),
    "demo, later": lambda: rulegen.evaluate(found("demo").rules, EXAMPLES / "new_flows.csv"),
    "520 rules": _long_policy,
}


@cache
def found(name):
    return _MAKERS[name]()


def networks(folder):
    """Three captures. In `odd`, fast HTTP is benign; nowhere else is there any HTTP."""
    tables = {name: flows(seed=seed) for seed, name in enumerate(("east", "odd", "west"))}
    for name, table in tables.items():
        http, label = pl.col("service") == "http", pl.col("label")
        odd = table.with_columns(label=pl.when(http).then(pl.lit("benign")).otherwise(label))
        saved(odd if name == "odd" else table.filter(~http), folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in tables]
