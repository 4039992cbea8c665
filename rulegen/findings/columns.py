"""The names of an input's columns where they are written beside ours."""

from collections.abc import Collection, Sequence

from rulegen.model.values import name_key

ALERT_COLUMNS = ("verdict", "rule", "start", "hits")
"""What an alert starts with, in every target."""


def output_names(names: Sequence[str], ours: Collection[str]) -> dict[str, str]:
    """An input's own `verdict` is written as `input_verdict`."""
    written = {}
    taken = {*ours, *map(name_key, names)}
    for name in dict.fromkeys(names):
        shown = name
        while name_key(name) in ours and name_key(shown) in taken:
            shown = f"input_{shown.strip()}"
        written[name] = shown
        taken.add(name_key(shown))
    return written
