"""A comparison as a picture: accuracy against one option, a curve for each mix of the others."""

from collections import defaultdict
from typing import Any

import pygal
from pygal.style import Style

from rulegen.model.comparison import Comparison, Entry
from rulegen.render.comparison import option_name, option_value

_COLOURS = (
    *("#1f77b4", "#d95f02", "#1b9e77", "#7570b3", "#e7298a"),
    *("#66a61e", "#a6761d", "#17becf", "#555555"),
)
_MOST_WITH_TRAINING = 4
_MOST_LABELS = 20


def render_curves(found: Comparison) -> str:
    """SVG that needs no network and no script."""
    across = max(found.grid, key=lambda name: _suits_axis(found.grid[name]), default="algorithm")
    curves = _curves(found, across)
    series: list[tuple[str, list[float], str, dict[str, str]]] = []
    for (name, entries), colour in zip(curves.items(), _COLOURS, strict=False):
        if len(curves) > _MOST_WITH_TRAINING:
            series.append((name, [e.cv_accuracy for e in entries], colour, {}))
            continue
        dashed = {"dasharray": "5, 5"}
        series.append((f"{name} cross-validated", [e.cv_accuracy for e in entries], colour, {}))
        series.append((f"{name} training", [e.training_accuracy for e in entries], colour, dashed))

    chart = pygal.Line(
        title=f"Accuracy over {found.folds} folds",
        x_title=option_name(across),
        x_labels=[option_value(entry.options[across]) for entry in next(iter(curves.values()))],
        x_labels_major_count=_MOST_LABELS,
        show_minor_x_labels=False,
        value_formatter=lambda share: f"{100 * share:.5g}%",
        style=Style(colors=[colour for _, _, colour, _ in series], **_LOOK),
        **_LAYOUT,
    )
    for name, accuracies, _, stroke in series:
        chart.add(
            name.strip(), accuracies, stroke_style={"width": 2, **stroke}, show_dots=not stroke
        )
    return str(chart.render(is_unicode=True))


_LOOK = {
    "background": "white",
    "font_family": "sans-serif",
    "label_font_size": 12,
    "major_label_font_size": 12,
}
_LAYOUT = {
    "js": (),
    "height": 500,
    "legend_at_bottom": True,
    "legend_at_bottom_columns": 2,
    "truncate_legend": -1,
    "truncate_label": -1,
}


def _suits_axis(values: list[Any]) -> tuple[bool, int]:
    return len(values) > 1 and any(isinstance(v, int | float) for v in values), len(values)


def _curves(found: Comparison, across: str) -> dict[str, list[Entry]]:
    """By name, the best first. There are colours for only so many."""
    others = [name for name, values in found.grid.items() if name != across and len(values) > 1]
    curves = defaultdict(list)
    for entry in found.entries:
        words = (f"{option_name(name)}={option_value(entry.options[name])}" for name in others)
        curves[" ".join(words)].append(entry)
    return dict(sorted(curves.items(), key=lambda curve: -max(e.cv_accuracy for e in curve[1])))
