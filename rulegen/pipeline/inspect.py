"""A table as `train` would read it."""

from rulegen.findings.inspection import Inspection, RootGains
from rulegen.learn.grow.gains import root_gains
from rulegen.model import Dataset, Rows, Schema
from rulegen.pipeline.command import FilePaths, Texts, picked
from rulegen.pipeline.labelling import labelled
from rulegen.table import ColumnOptions, Data, ReadOptions
from rulegen.table.io.sources import rereadable
from rulegen.table.survey.table import Survey, survey_table


def inspect(
    data: Data,
    *,
    encoding: str = "utf-8",
    names: Texts = (),
    where: Texts = (),
    decimal_comma: bool = False,
    label: str | None = None,
    labels: FilePaths = (),
    benign: Texts = (),
    binary: bool = False,
    only: Texts = (),
    drop: Texts = (),
    keep: Texts = (),
    categorical: Texts = (),
    weight: str | None = None,
    split_by: str | None = None,
    split_time: str | None = None,
) -> Inspection:
    """Each column's type, role and gains, and the class balance. The label is optional."""
    reading, columns = picked(ReadOptions, locals()), picked(ColumnOptions, locals())
    data, reading = labelled(data, reading, columns.labels)
    with rereadable(data) as data:
        survey = survey_table(data, reading, columns, count_all=True)
        notices = tuple(survey.notices())
    sizes = survey.classes.sizes if survey.classes else {}
    return Inspection(
        rows=survey.scan.size,
        unlabelled=survey.scan.size - sum(sizes.values()),
        label=next((column.description.name for column in survey.having("label")), None),
        benign=survey.classes.benign if survey.classes else None,
        classes=dict(sorted(sizes.items(), key=lambda size: -size[1])),
        label_rules=reading.labelling.counts(survey.scan.taken),
        columns=tuple(column.description for column in survey.columns),
        notices=notices,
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
