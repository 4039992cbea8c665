"""What a model's folder remembers of the run that trained it."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any

from rulegen.model.formats import SUMMARY


@dataclass(frozen=True)
class TrainingRecord:
    data: list[str] = field(default_factory=list)
    """The `DATA` arguments."""
    options: Mapping[str, Any] = field(default_factory=dict)
    hashes: Mapping[str, str | None] = field(default_factory=dict)
    """Of every input, by its name."""

    @classmethod
    def of(cls, model: object) -> TrainingRecord:
        """Empty for a model that is in memory, or has no summary beside it."""
        if not isinstance(model, str | PathLike) or not Path(model).exists():
            return cls()
        folder = Path(model) if Path(model).is_dir() else Path(model).parent
        try:
            return cls.of_provenance(json.loads((folder / SUMMARY).read_bytes())["provenance"])
        except (OSError, ValueError, LookupError, TypeError):
            return cls()

    @classmethod
    def of_provenance(cls, provenance: Mapping[str, Any]) -> TrainingRecord:
        words = takewhile(lambda w: not w.startswith("--"), shlex.split(provenance["command"])[2:])
        hashes = {file["name"]: file["sha256"] for file in provenance["inputs"]}
        return cls(list(words), dict(provenance["options"]), hashes)

    def files(self, option: str | None = None) -> set[str]:
        """The hashes of the files given to an option or, without one, as `DATA`."""
        given = self.data if option is None else self.options.get(option, [])
        arguments = [given] if isinstance(given, str) else given
        # `CLASS=PATH` names a path too.
        paths = {*arguments, *(argument.partition("=")[2] or argument for argument in arguments)}
        return {
            digest
            for name, digest in self.hashes.items()
            if digest and any(map(Path(name).is_relative_to, paths))
        }
