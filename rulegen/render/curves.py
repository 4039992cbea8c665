"""A comparison as a picture: accuracy against one option, a curve for each mix of the others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pygal
from pygal.style import Style
from resvg_py import svg_to_bytes

from rulegen.findings.comparison import Comparison, Entry
from rulegen.phrases import option_name
from rulegen.render.terminal.compare import option_value

_COLOURS = (
    *("#1f77b4", "#d95f02", "#1b9e77", "#7570b3", "#e7298a"),
    *("#66a61e", "#a6761d", "#17becf", "#555555"),
)
_MOST_CURVES_WITH_TRAINING = 4
_MOST_LABELS = 20


class _Line(NamedTuple):
    name: str
    accuracies: list[float]
    colour: str
    is_training: bool = False


def render_curves(found: Comparison, as_png: bool) -> bytes:
    svg = _svg(found)
    return svg_to_bytes(svg, zoom=2) if as_png else svg.encode()


def _svg(found: Comparison) -> str:
    """It needs no network and no script."""
    across = max(found.grid, key=lambda name: _suits_axis(found.grid[name]), default="algorithm")
    curves = _curves(found, across)
    lines = list(_lines(curves))
    labels = [option_value(entry.options[across]) for entry in next(iter(curves.values()))]
    some = f" (the best {len(_COLOURS)} of {len(curves)})" if len(curves) > len(_COLOURS) else ""
    chart = pygal.Line(
        title=f"Accuracy over {found.folds} folds{some}",
        x_title=option_name(across),
        x_labels=labels,
        x_labels_major=labels[:: 1 + len(labels) // (_MOST_LABELS + 1)],
        show_minor_x_labels=False,
        value_formatter=lambda share: f"{100 * share:.5g}%",
        style=_style([line.colour for line in lines]),
        js=(),
        height=540,
        margin_bottom=40,
        explicit_size=True,
        legend_at_bottom=True,
        legend_at_bottom_columns=2,
        truncate_legend=-1,
        truncate_label=-1,
    )
    for line in lines:
        stroke = {"width": 2, "dasharray": "5, 5" if line.is_training else None}
        show_dots = not line.is_training or len(labels) == 1
        chart.add(line.name.strip(), line.accuracies, stroke_style=stroke, show_dots=show_dots)
    chart.add_xml_filter(_without_scripts)
    return str(chart.render(is_unicode=True))


def _suits_axis(values: Sequence[Any]) -> tuple[bool, int]:
    return len(values) > 1 and any(isinstance(v, int | float) for v in values), len(values)


def _curves(found: Comparison, across: str) -> dict[str, list[Entry]]:
    """By name, the best first."""
    others = [name for name, values in found.grid.items() if name != across and len(values) > 1]
    curves = defaultdict(list)
    for entry in found.entries:
        words = (f"{option_name(name)}={option_value(entry.options[name])}" for name in others)
        curves[" ".join(words)].append(entry)
    return dict(sorted(curves.items(), key=lambda curve: -max(e.cv_accuracy for e in curve[1])))


def _lines(curves: dict[str, list[Entry]]) -> Iterator[_Line]:
    for (name, entries), colour in zip(curves.items(), _COLOURS, strict=False):
        validated = [entry.cv_accuracy for entry in entries]
        if len(curves) > _MOST_CURVES_WITH_TRAINING:
            yield _Line(name, validated, colour)
        else:
            yield _Line(f"{name} cross-validated", validated, colour)
            training = [entry.training_accuracy for entry in entries]
            yield _Line(f"{name} training (dashed)", training, colour, is_training=True)


def _style(colours: list[str]) -> Any:
    return Style(
        colors=colours,
        background="white",
        font_family="sans-serif",
        label_font_size=12,
        major_label_font_size=12,
        guide_stroke_color="#ddd",
        major_guide_stroke_color="#ddd",
    )


def _without_scripts(svg: Any) -> Any:
    definitions = svg.find("defs")
    definitions[:] = [child for child in definitions if child.tag != "script"]
    return svg
