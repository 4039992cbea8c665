"""A table as `train` would read it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from rulegen.learn.gains import Gain, RootGains, root_gains
from rulegen.model import Dataset, Notice, Rows, Schema
from rulegen.table import ColumnDescription, ColumnOptions, Data, ReadOptions
from rulegen.table.options import AUTOMATIC, PLAIN
from rulegen.table.sources import rereadable
from rulegen.table.survey import Survey, survey_table


@dataclass(frozen=True)
class Inspection:
    rows: int
    unlabelled: int
    label: str | None
    benign: str | None
    classes: Mapping[str, int]
    """The rows of each class, the commonest first."""
    columns: tuple[ColumnDescription, ...]
    notices: tuple[Notice, ...]
    gains: RootGains | None
    """None for a table with no label, or no feature."""

    def gain_of(self, column: ColumnDescription) -> Gain | None:
        return self.gains.features.get(column.name) if self.gains else None

    def summary(self) -> dict[str, Any]:
        """What `rulegen inspect --json` prints. A feature's gains stand with its column."""
        summary = asdict(self)
        gains = summary.pop("gains") or {"features": {}}
        no_gain = dict.fromkeys(field.name for field in fields(Gain))
        for column in summary["columns"]:
            column |= gains["features"].get(column["name"], no_gain)
        return summary | {"entropy": gains.get("entropy"), "gini": gains.get("gini")}


def inspect(
    data: Data, reading: ReadOptions = PLAIN, columns: ColumnOptions = AUTOMATIC
) -> Inspection:
    """Each column's type, role and gains, and the class balance. The table need not have a label."""
    with rereadable(data) as data:
        survey = survey_table(data, reading, columns, count_all=True)
    sizes = survey.classes.sizes if survey.classes else {}
    return Inspection(
        rows=survey.scan.size,
        unlabelled=survey.scan.size - sum(sizes.values()),
        label=next((column.description.name for column in survey.having("label")), None),
        benign=survey.classes.benign if survey.classes else None,
        classes=dict(sorted(sizes.items(), key=lambda size: -size[1])),
        columns=tuple(column.description for column in survey.columns),
        notices=tuple(survey.notices()),
        gains=_gains(survey),
    )


def _gains(survey: Survey) -> RootGains | None:
    classes, features = survey.classes, survey.having("feature")
    if not (classes and classes.sizes and features):
        return None
    (label,) = survey.having("label")
    own = tuple(column.feature for column in features)
    schema = Schema(label.description.name, own, tuple(classes.sizes), classes.default)
    values = {column.description.name: column.profile.column for column in features}
    rows = Rows(len(label.profile.column.ranks), values)
    return root_gains(Dataset(schema, rows, label.profile.column))
