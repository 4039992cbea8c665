"""Which of a table's columns its alerts go by, and each learned rule's threshold on them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from rulegen.alerting.thresholds import HOUR, Thresholds
from rulegen.model import Alerts, Column, Dataset, RuleSet
from rulegen.model.values import name_key
from rulegen.pipeline.training.loading import Loaded
from rulegen.progress import step


def with_thresholds(policy: RuleSet, loaded: Loaded, given: Alerts | None) -> RuleSet:
    """Unchanged if the rows lack a time or a key. `given` are a team's own `alerts`."""
    table = loaded.table
    by = tuple(key.name for key in table.by or (table.source,) if key)
    if table.time is None or not (by or given):
        return policy
    alerts = given or Alerts(table.time.name, by, HOUR)
    hosts = {"source": table.source, "destination": table.destination}
    places = {name_key(own.name): own.name for own in table.scored_features}
    roles = {name_key(host.name): role for role, host in hosts.items() if host}
    keys = [name_key(name) for name in alerts.by]
    is_known = name_key(alerts.time) == name_key(table.time.name) and all(
        key in roles or key in places for key in keys
    )
    rows = loaded.for_learning.training
    if not is_known or not rows.total(_has_time, max):
        return policy
    if not policy.alerting:
        return replace(policy, alerts=alerts)
    step("Choosing thresholds")
    columns = partial(_columns, [(roles.get(key), places.get(key, "")) for key in keys])
    destination = None if given or table.by or not table.destination else table.destination.name
    return Thresholds(rows, alerts, columns, loaded.training_share, destination).learned(policy)


def _has_time(dataset: Dataset) -> bool:
    return bool(dataset.origins and dataset.origins.time)


def _columns(places: Sequence[tuple[str | None, str]], dataset: Dataset) -> list[Column]:
    """Each place is one of the origins, or else a column of the rows."""
    return [
        getattr(dataset.origins, role) if role else dataset.rows.columns[name]
        for role, name in places
    ]
