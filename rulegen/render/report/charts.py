"""The report's charts, drawn by pygal as inline SVG and styled by the page's own style sheet."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pygal
from markupsafe import Markup
from pygal.style import Style
from rich.cells import cell_len

from rulegen.model.pruning import PruningStep
from rulegen.model.scores import Scores
from rulegen.render.wording import percent, printable

_WIDTH = 480
_FONT_SIZE = 12
_LABEL_LETTERS = 26
_MOST_BARS = 12
_MOST_CLASSES = 24
_MOST_STEPS = 60


def shares(title: str, amounts: Mapping[str, float]) -> Markup | None:
    """A bar for each name's share of the whole, the largest first and the smallest as one."""
    ranked = [(_label(name), amount) for name, amount in Counter(amounts).most_common() if amount]
    if not ranked:
        return None
    if len(ranked) > _MOST_BARS:
        rest = ranked[_MOST_BARS - 1 :]
        ranked[_MOST_BARS - 1 :] = [(f"{len(rest):,} others", sum(a for _, a in rest))]
    labels, values = zip(*reversed(ranked), strict=True)
    whole = sum(values)
    chart = _chart(
        pygal.HorizontalBar,
        labels,
        height=24 * len(ranked) + 12,
        x_labels=labels,
        show_x_labels=False,
        margin_right=44,
        print_values=True,
        print_values_position="top",
        formatter=lambda value: percent(value / whole, 1),
    )
    chart.add("", values)
    return _inline(chart, "bars", title)


def confusion(scores: Scores) -> Markup | None:
    """Labels down, verdicts across. Each cell is shaded by its share of the label's rows."""
    if not scores.labelled:
        return None
    labels, cells = _confusion_cells(scores)
    verdicts = sorted({verdict for _, verdict in cells})
    cell_width, cell_height = (96, 72) if len(labels) <= 4 else (40, 30)
    longest = _FONT_SIZE * 0.6 * max(map(cell_len, labels))
    rotated = longest > cell_width
    chart = _chart(
        pygal.Dot,
        labels,
        width=int(longest + cell_width * len(verdicts) + 40),
        height=int(cell_height * len(labels) + (0.7 * longest if rotated else 0) + 40),
        explicit_size=True,
        x_labels=[labels[verdict] for verdict in verdicts],
        x_label_rotation=45 if rotated else 0,
        margin_right=int(0.7 * longest) if rotated else 4,
        margin_bottom=8 + _wide_excess(labels) if rotated else 4,
        print_values=True,
    )
    for row, label in enumerate(labels):
        counts = [cells[row, verdict] for verdict in verdicts]
        if rows := sum(counts):
            dots = [_dot(n, rows, v == row) for v, n in zip(verdicts, counts, strict=True)]
            chart.add(label, dots)
    return _inline(chart, "matrix", "Rows by label and by verdict")


def _confusion_cells(scores: Scores) -> tuple[list[str], Counter[tuple[int, int]]]:
    """The classes to draw, the smallest as one if they are many, and the rows at each pair of places."""
    names = scores.largest_first
    place = {name: min(index, _MOST_CLASSES - 1) for index, name in enumerate(names)}
    cells: Counter[tuple[int, int]] = Counter()
    for label, verdicts in scores.tally.confusion.items():
        for verdict, count in verdicts.items():
            cells[place[label], place[verdict]] += count
    labels = list(map(_label, names))
    if len(labels) > _MOST_CLASSES:
        labels[_MOST_CLASSES - 1 :] = [f"{len(labels) - _MOST_CLASSES + 1} others"]
    return labels, cells


def _dot(count: int, rows: int, right: bool) -> dict[str, Any] | None:
    if not count:
        return None
    opacity = 0.14 + count / rows / 3
    shade = {"class": "right" if right else "wrong", "fill-opacity": f"{opacity:.2f}"}
    text = f"{count:,}" if count < 100_000 else f"{count / 1000:,.0f}k"
    return {"value": 1, "node": shade, "formatter": lambda _: text}


def accuracy_by_size(steps: Sequence[PruningStep]) -> Markup | None:
    """Validation accuracy along the pruning path, with the chosen tree marked."""
    measured = [step for step in steps if step.accuracy is not None]
    if len(measured) < 2:
        return None
    stride = 1 + len(measured) // _MOST_STEPS
    drawn = [s for i, s in enumerate(measured) if s.chosen or i % stride == 0 or s is measured[-1]]
    points = sorted((step.leaves, step.accuracy) for step in drawn)
    most_leaves = points[-1][0]
    chart = _chart(
        pygal.XY,
        (),
        height=280,
        margin_right=16,
        margin_top=12,
        x_title="leaves",
        x_value_formatter=lambda leaves: f"{leaves:,.0f}",
        value_formatter=lambda share: f"{100 * share:.4g}%",
        xrange=(0, most_leaves),
        max_scale=6,
    )
    chart.add("path", points, dots_size=2)
    chart.add("chosen", [(s.leaves, s.accuracy) for s in drawn if s.chosen], dots_size=6)
    return _inline(chart, "curve", "Validation accuracy against the number of leaves")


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
    for parent in list(svg.iter()):
        parent[:] = [child for child in parent if _is_drawn(child)]
    del svg.attrib["id"]
    svg.attrib.update({"class": f"chart {kind}", "role": "img", "aria-label": title})
    return Markup(pygal.etree.etree.tostring(svg, encoding="unicode"))


def _is_drawn(element: Any) -> bool:
    unseen = element.get("class", "").endswith(("background", "tooltip-overlay"))
    return element.tag in ("g", "path", "rect", "circle", "text") and not unseen


def _label(name: str) -> str:
    text = printable(name)
    if cell_len(text) <= _LABEL_LETTERS:
        return text
    # Long names often differ only at their ends.
    keep = _LABEL_LETTERS * len(text) // cell_len(text) // 2
    return f"{text[: keep - 1]}\N{HORIZONTAL ELLIPSIS}{text[-keep:]}"


def _wide_excess(labels: Sequence[str]) -> int:
    """The room that pygal fails to leave, since it takes Chinese characters to be narrow."""
    excess = max(map(cell_len, labels), default=0) - max(map(len, labels), default=0)
    return int(0.6 * _FONT_SIZE * excess)
