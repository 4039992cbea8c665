"""Reading tables as people have them, into typed rows with no leak among the features."""

from typing import TYPE_CHECKING

from rulegen.lazy import lazy_attributes
from rulegen.table.batches import AlertColumns, Batch, read_batches
from rulegen.table.in_memory import read_labelled, read_rows, retyped
from rulegen.table.io.sources import rereadable
from rulegen.table.options import ColumnOptions, Data, ReadOptions
from rulegen.table.reading import describe_inputs
from rulegen.table.where import with_where

if TYPE_CHECKING:
    from rulegen.table.survey.training import TrainingTable, rank_frame, read_training

__all__ = [
    "AlertColumns",
    "Batch",
    "ColumnOptions",
    "Data",
    "ReadOptions",
    "TrainingTable",
    "describe_inputs",
    "rank_frame",
    "read_batches",
    "read_labelled",
    "read_rows",
    "read_training",
    "rereadable",
    "retyped",
    "with_where",
]

# Giving verdicts needs none of the code that settles types, labels and leaks.
__getattr__ = lazy_attributes(
    __name__, dict.fromkeys(("TrainingTable", "rank_frame", "read_training"), "survey.training")
)
