"""The tree as a picture: Graphviz source, or SVG laid out here."""

from dataclasses import dataclass
from textwrap import wrap

from rich.cells import cell_len, set_cell_size

from rulegen.model import Tree
from rulegen.render.environment import fill
from rulegen.render.options import ExportOptions
from rulegen.render.outline import Row, outline
from rulegen.render.wording import Wording

# In pixels, for a 12px monospaced font. A Chinese character takes two cells.
_CELL_WIDTH = 7.3
_BOX_HEIGHT = 36
_PADDING = 8
_COLUMN_GAP = 24
_ROW_GAP = 8
_LONGEST_LINE = 52
_MOST_LEAVES = 200
_MOST_LEAVES_ON_A_PAGE = 14


@dataclass
class _Box:
    row: Row
    lines: tuple[str, str]
    fill: str
    x: int
    y: float
    """Of its middle."""
    width: int


def render_dot(tree: Tree, options: ExportOptions) -> str:
    rows = outline(tree, Wording(tree.schema, options.field_map, stand_ins=False))
    return fill(
        "tree.dot.j2",
        rows=rows,
        colour=lambda row: _fill(tree, row),
        label=lambda row: _dot_label(_lines(row)),
    )


def render_svg(tree: Tree, options: ExportOptions) -> str:
    """Left to right, with a line for each leaf, so that a larger tree is a longer page."""
    wording = Wording(tree.schema, options.field_map, stand_ins=False)
    return _svg(tree, _laid_out(tree, outline(tree, wording, _MOST_LEAVES)))


def svg_within(tree: Tree, width: int) -> str:
    """As much of the top of the tree as fits the width."""
    wording = Wording(tree.schema, stand_ins=False)
    closed = {0}  # the root is opened all the same
    while True:
        boxes = _laid_out(tree, outline(tree, wording, _MOST_LEAVES_ON_A_PAGE, closed))
        ends = (box for box in boxes.values() if box.x + box.width + _PADDING > width)
        if not (too_wide := {box.row.parent or 0 for box in ends} - closed):
            return _svg(tree, boxes)
        closed |= too_wide


def _svg(tree: Tree, boxes: dict[int, _Box]) -> str:
    return fill(
        "tree.svg.j2",
        tree=tree,
        boxes=boxes,
        folded=sum(box.row.folded for box in boxes.values()),
        width=max(box.x + box.width for box in boxes.values()) + _PADDING,
        height=max(box.y for box in boxes.values()) + _BOX_HEIGHT / 2 + _PADDING,
        box_height=_BOX_HEIGHT,
        padding=_PADDING,
        elbow=_COLUMN_GAP // 2,
    )


def _laid_out(tree: Tree, rows: list[Row]) -> dict[int, _Box]:
    """A parent is level with its first child, and each subtree has a band of the page to itself."""
    boxes: dict[int, _Box] = {}
    y = _PADDING + _BOX_HEIGHT / 2
    for row in rows:
        test, outcome = map(_shortened, _lines(row))
        width = round(max(cell_len(test), cell_len(outcome)) * _CELL_WIDTH) + 2 * _PADDING
        parent = None if row.parent is None else boxes[row.parent]
        x = parent.x + parent.width + _COLUMN_GAP if parent else _PADDING
        boxes[row.index] = _Box(row, (test, outcome), _fill(tree, row), x, y, width)
        if row.folded or not row.node.branches:
            y += _BOX_HEIGHT + _ROW_GAP
    return boxes


def _lines(row: Row) -> tuple[str, str]:
    return row.test or "all", row.outcome


def _shortened(line: str) -> str:
    return line if cell_len(line) <= _LONGEST_LINE else set_cell_size(line, _LONGEST_LINE - 1) + "…"


def _fill(tree: Tree, row: Row) -> str:
    if row.verdict is None:
        return "#ffffff"
    return "#dcebf7" if row.verdict == tree.schema.default else "#fde3cf"


def _dot_label(lines: tuple[str, str]) -> str:
    """Graphviz reads backslash escapes and HTML entities even inside quotes."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    wrapped = (part for line in lines for part in wrap(line, _LONGEST_LINE))
    return '"' + "\\n".join(part.translate(escapes) for part in wrapped) + '"'
