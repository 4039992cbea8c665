"""What `rulegen inspect` prints."""

from rulegen.findings.inspection import ColumnDescription, Inspection
from rulegen.phrases import counted
from rulegen.render.terminal.layout import aligned, paragraphs
from rulegen.render.wording import percent


def render_inspection(found: Inspection) -> str:
    size = f"{counted(found.rows, 'row')}, {counted(len(found.columns), 'column')}"
    if found.gains:
        size += f"; the label has entropy {found.gains.entropy:.3f} and Gini {found.gains.gini:.3f}"
    gains = (">gain", ">gain ratio", ">Gini decrease") if found.gains else ()
    columns = aligned(
        ("column", "type", ">missing", ">distinct", *gains, "role"),
        (_cells(found, column) for column in found.columns),
    )
    return paragraphs([size], [columns], [_class_balance(found)], _label_rules(found))


def _class_balance(found: Inspection) -> str:
    if not found.classes:
        return "No label was found. Name it with --label, or give CLASS=PATH or --labels."
    labelled = sum(found.classes.values())
    lines = (
        (name, f"{rows:,}", percent(rows / labelled), "benign" if name == found.benign else "")
        for name, rows in found.classes.items()
    )
    return aligned(("class", ">rows", ">share", ""), lines)


def _label_rules(found: Inspection) -> list[str]:
    lines = [(own.rule, own.label, f"{own.rows:,}") for own in found.label_rules]
    return [aligned(("labelled by", "class", ">rows"), lines)] if lines else []


def _cells(found: Inspection, column: ColumnDescription) -> list[str]:
    note = f"a likely shortcut: {column.shortcut}" if column.shortcut else column.reason
    gains = ["", "", ""] if found.gains else []
    if own := found.gain_of(column):
        gains = [f"{figure:.3f}" for figure in (own.gain, own.gain_ratio, own.gini_decrease)]
    return [
        column.name,
        column.type or "",
        "" if column.missing is None else percent(column.missing, 1),
        "" if column.distinct is None else f"{column.distinct:,}",
        *gains,
        f"{column.role} ({note})" if note else column.role,
    ]
