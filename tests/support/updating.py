"""Inputs for `train --update`, and checks that every update must pass."""

import polars as pl
import yaml

import rulegen
from rulegen.model import Categories
from tests.support.data import FLOWS, ROOT

NEW_FLOWS = ROOT / "examples" / "new_flows.csv"


def read(path=FLOWS):
    return pl.read_csv(path, infer_schema=False)


def false_alarms(folder, label="c2", rows=10, **cells):
    """Rows like attacks of that class, on a port that no attack uses, as a `DATA` argument."""
    cells = cells or {"dst_port": "5353"}
    like = read().filter(label=label).head(rows).drop("label")
    like = like.with_columns(**{name: pl.lit(cell) for name, cell in cells.items()})
    like.write_csv(path := folder / "false_alarms.csv")
    return f"benign={path}", path


def edit(folder, change):
    policy = yaml.safe_load((folder / "rules.yaml").read_text())
    change(policy)
    (folder / "rules.yaml").write_text(yaml.safe_dump(policy, sort_keys=False))


def rules_for(policy, verdict):
    return [rule for rule in policy["rules"] if rule["then"] == verdict]


def update(data, old, standing="proved", **options):
    """It must be written whole, and verify. No alert rule may gain a `not_in`."""
    folder = options.pop("output", None) or old.parent / "new"
    before = {condition for rule in _rules(old) for condition in rule.conditions}
    result = rulegen.train(data, update=old, output=folder, force=True, **options)
    policy = rulegen.load(folder)
    assert (policy.rules, policy.standing) == (result.rules.rules, standing)
    assert standing != "proved" or rulegen.verify_policy(folder).passed
    conditions = {c for rule in policy.learned().alerting for c in rule.conditions} - before
    assert policy.form != "standalone" or not any(
        isinstance(own, Categories) and own.negated for own in conditions
    )
    return result


def _rules(model):
    return getattr(rulegen.load(model), "rules", ())


def warnings(result):
    return {notice["kind"]: notice["message"] for notice in result.summary["warnings"]}
