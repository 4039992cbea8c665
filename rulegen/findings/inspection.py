"""How a table was read: each column's type, role and gain, and the class balance."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Literal

from rulegen.findings.inputs import LabelCount
from rulegen.findings.scores import Summary
from rulegen.model import Notice
from rulegen.model.schema import FeatureType
from rulegen.phrases import counted

Role = Literal["feature", "label", "left out", "weight", "group", "time"]


@dataclass(frozen=True)
class ColumnDescription:
    name: str
    type: FeatureType | None
    """None if it has no values, or was not read."""
    role: Role
    reason: str | None = None
    """Why it is left out, or why it was taken as the label."""
    missing: float | None = None
    """The share of rows; like `distinct`, None unless every row was read."""
    distinct: int | None = None
    shortcut: str | None = None
    """Why rules that lean on it may not hold on another network."""


@dataclass(frozen=True, slots=True)
class Gain:
    """At the root: with a branch per category, or at a number's best threshold."""

    gain: float
    gain_ratio: float
    gini_decrease: float


@dataclass(frozen=True)
class RootGains:
    entropy: float
    gini: float
    features: dict[str, Gain]


@dataclass(frozen=True, repr=False)
class Inspection:
    rows: int
    unlabelled: int
    label: str | None
    benign: str | None
    classes: Mapping[str, int]
    """The rows of each class, the commonest first."""
    label_rules: tuple[LabelCount, ...]
    columns: tuple[ColumnDescription, ...]
    notices: tuple[Notice, ...]
    gains: RootGains | None
    """None for a table with no label, or no feature."""

    def __repr__(self) -> str:
        features = sum(column.role == "feature" for column in self.columns)
        sizes = counted(self.rows, "row"), counted(features, "feature")
        return f"<Inspection: {', '.join(sizes)}, {counted(len(self.classes), 'class', 'classes')}>"

    def gain_of(self, column: ColumnDescription) -> Gain | None:
        return self.gains.features.get(column.name) if self.gains else None

    def summary(self) -> Summary:
        """What `rulegen inspect --json` prints. A feature's gains stand with its column."""
        summary = asdict(self)
        gains = summary.pop("gains") or {"features": {}}
        no_gain = dict.fromkeys(field.name for field in fields(Gain))
        for column in summary["columns"]:
            column |= gains["features"].get(column["name"], no_gain)
        return summary | {"entropy": gains.get("entropy"), "gini": gains.get("gini")}
