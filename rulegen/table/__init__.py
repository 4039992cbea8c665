"""Reading tables as people have them, into typed rows with no leak among the features."""

from rulegen.table.batches import Batch, read_batches
from rulegen.table.options import ColumnOptions, Data, ReadOptions
from rulegen.table.reading import describe_inputs
from rulegen.table.retyping import retyped
from rulegen.table.sources import rereadable
from rulegen.table.training import TrainingTable, rank_frame, read_training
from rulegen.table.whole import read_labelled, read_rows

__all__ = [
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
]
