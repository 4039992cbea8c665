"""Tables and paragraphs for a terminal."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from rulegen.render.wording import printable


def aligned(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A line for each row, never wrapped or cut. A heading that starts with > aligns right."""
    lines = [[h.lstrip(">") for h in headings], *([printable(c) for c in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, width: int, heading: str) -> str:
        padding = " " * (width - cell_len(cell))
        return padding + cell if heading.startswith(">") else cell + padding

    return "\n".join("  ".join(map(padded, line, widths, headings)).rstrip() for line in lines)


def paragraphs(*groups: Iterable[str]) -> str:
    """Each group of lines, with a blank line between groups. An empty group is left out."""
    return "\n\n".join(filter(None, map("\n".join, groups))) + "\n"
