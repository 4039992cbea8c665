"""Where a model's rows came from."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class InputFile:
    name: str
    sha256: str | None
    """None for a table in memory, and for a pipe that was streamed."""
    rows: int


@dataclass(frozen=True, slots=True)
class LabelCount:
    """What one rule of a `--labels` file took."""

    rule: str
    label: str
    rows: int
