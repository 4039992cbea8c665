"""scikit-learn's labels, which may be of any type, as a policy's classes, which are text."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rulegen.errors import InputError
from rulegen.model.values import cell_text
from rulegen.table.survey.labels import find_classes


def class_names(labels: Iterable[Any]) -> list[str]:
    names = [cell_text(x.item() if isinstance(x, np.generic) else x) for x in labels]
    if len(set(names)) < len(names):
        raise InputError(f"Each class needs a name of its own, and these are {names}.")
    return names


def benign_class(names: Sequence[str], asked: Any = None) -> str | None:
    """The class that was asked for; else the one that `train` would take for benign, if any."""
    wanted = [] if asked is None else class_names([asked])
    if wanted and wanted[0] in names:
        return wanted[0]
    benign = find_classes("y", dict.fromkeys(names, 1), wanted).benign
    return benign if benign in names else None
