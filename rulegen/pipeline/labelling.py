"""`CLASS=PATH` and `--labels`, for every command that reads labelled rows."""

import os
from collections.abc import Iterable
from dataclasses import replace

from rulegen import store
from rulegen.errors import InputError
from rulegen.model import RuleSet, Schema
from rulegen.pipeline.command import FilePath, FilePaths
from rulegen.table import Data, ReadOptions
from rulegen.table.labelling.captures import with_captures


def labelled(data: Data, reading: ReadOptions, labels: FilePaths = ()) -> tuple[Data, ReadOptions]:
    """The data without its classes, and the options with which readers give it its labels."""
    data, reading = with_captures(data, reading)
    paths: Iterable[FilePath] = [labels] if isinstance(labels, str | os.PathLike) else labels or ()
    files = {os.fspath(path): store.Overrides(path) for path in paths}
    defaults = {own.default: path for path, own in files.items() if own.default is not None}
    if len(defaults) > 1:
        (first, earlier), (_, later), *_ = defaults.items()
        raise InputError(f"{earlier} has another default, {first!r}. Keep one.", path=later)
    rules = tuple((path, _rules(file)) for path, file in files.items())
    labelling = replace(reading.labelling, files=rules, default=next(iter(defaults), None))
    return data, replace(reading, labelling=labelling)


def _rules(file: store.Overrides) -> RuleSet:
    return RuleSet(Schema("label", file.features, (), ""), tuple(file.rules()), "ordered")
