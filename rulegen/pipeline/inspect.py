"""A table as `train` would read it."""

from collections.abc import Mapping
from dataclasses import dataclass

from rulegen.model import Notice
from rulegen.table import ColumnDescription, ColumnOptions, Data, ReadOptions
from rulegen.table.options import AUTOMATIC, PLAIN
from rulegen.table.sources import rereadable
from rulegen.table.survey import survey_table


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


def inspect(
    data: Data, reading: ReadOptions = PLAIN, columns: ColumnOptions = AUTOMATIC
) -> Inspection:
    """Each column's type and role, and the class balance. The table need not have a label."""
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
    )
