"""The report's charts, drawn by pygal as inline SVG and styled by the page's own style sheet."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style
from rich.cells import cell_len, set_cell_size

from rulegen.findings.pruning import PruningStep
from rulegen.render.wording import percent, printable

Point = tuple[int, float]
"""A tree's leaves, and its accuracy."""

_WIDTH = 480
_FONT_SIZE = 12
_LABEL_LETTERS = 28
_MOST_BARS = 12
_MOST_STEPS = 60
_FEWEST_STEPS = 8
_ZOOM = 10


def shares(title: str, amounts: Mapping[str, float]) -> Markup | None:
    """A bar for each name's share of the total, the largest first and the smallest as one."""
    ranked = [(_label(name), amount) for name, amount in Counter(amounts).most_common() if amount]
    if not ranked:
        return None
    if len(ranked) > _MOST_BARS:
        rest = ranked[_MOST_BARS - 1 :]
        ranked[_MOST_BARS - 1 :] = [(f"{len(rest):,} others", sum(a for _, a in rest))]
    labels, values = zip(*reversed(ranked), strict=True)
    total = sum(values)
    chart = _chart(
        pygal.HorizontalBar,
        labels,
        height=24 * len(ranked) + 12,
        x_labels=labels,
        show_x_labels=False,
        margin_right=44,
        print_values=True,
        print_values_position="top",
        formatter=lambda value: percent(value / total, 1),
    )
    chart.add("", values)
    return _inline(chart, "bars", title)


def accuracy_by_size(steps: Sequence[PruningStep]) -> Markup | None:
    """Validation accuracy along the pruning path, with the chosen tree marked."""
    points = sorted((step.leaves, step.accuracy) for step in steps if step.accuracy is not None)
    chosen = [(s.leaves, s.accuracy) for s in steps if s.chosen and s.accuracy is not None]
    if len(points) < 2:
        return None
    points = _around(points, chosen[0]) if chosen else points
    points = sorted({*points[:: 1 + len(points) // _MOST_STEPS], *chosen, points[-1]})
    chart = _chart(
        pygal.XY,
        (),
        height=280,
        margin_right=16,
        margin_top=12,
        x_title="leaves",
        x_value_formatter=lambda leaves: f"{leaves:,.0f}",
        value_formatter=lambda share: f"{100 * share:.4g}%",
        xrange=(0, max(points[-1][0], 4)),
        min_scale=3,
        max_scale=6,
    )
    chart.add("path", points, dots_size=2)
    chart.add("chosen", chosen, dots_size=6)
    return _inline(chart, "curve", "Validation accuracy against the number of leaves")


def _around(points: list[Point], chosen: Point) -> list[Point]:
    """Trees that are far larger, or far worse, would flatten the part that matters."""
    most_leaves, most_error = _ZOOM * chosen[0], _ZOOM * (1 - chosen[1])
    near = [point for point in points if point[0] <= most_leaves and 1 - point[1] <= most_error]
    return near if len(near) >= _FEWEST_STEPS else points


def _chart(kind: Any, labels: Sequence[str], **settings: Any) -> Any:
    sizes = ("label_font_size", "major_label_font_size", "value_font_size", "title_font_size")
    usual = {
        "width": _WIDTH,
        "style": Style(**dict.fromkeys(sizes, _FONT_SIZE)),
        "js": (),
        "css": (),
        "show_legend": False,
        "truncate_label": -1,
        "margin": 4,
        "margin_left": 4 + _wide_excess(labels),
    }
    return kind(**usual | settings)


def _inline(chart: Any, kind: str, title: str) -> Markup:
    """Without pygal's script, styles, tooltips, date and random id: a run must repeat exactly."""
    svg = chart.render_tree()
    for parent in [element for element in svg.iter() if len(element)]:
        parent[:] = [child for child in parent if _is_drawn(child)]
    del svg.attrib["id"]
    svg.attrib.update({"class": f"chart {kind}", "role": "img", "aria-label": title})
    return Markup(etree.tostring(svg, encoding="unicode"))


def _is_drawn(element: Any) -> bool:
    is_shape = element.tag in ("g", "path", "rect", "circle", "text")
    return is_shape and not element.get("class", "").endswith(("background", "tooltip-overlay"))


def _label(name: str) -> str:
    text = printable(name)
    if cell_len(text) <= _LABEL_LETTERS:
        return text
    # Long names often differ only at their ends, and a rule's id is at the start.
    head, tail = set_cell_size(text, _LABEL_LETTERS - 11), set_cell_size(text[::-1], 10)[::-1]
    return f"{head.rstrip()}…{tail.lstrip()}"


def _wide_excess(labels: Sequence[str]) -> int:
    """The room that pygal fails to leave, since it takes Chinese characters to be narrow."""
    excess = max(map(cell_len, labels), default=0) - max(map(len, labels), default=0)
    return int(0.6 * _FONT_SIZE * excess)
