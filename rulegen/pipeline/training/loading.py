"""The rows that training works on, and how they are read on one machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from rulegen.findings.inputs import InputFile
from rulegen.learn import Learned, hold_out, learn
from rulegen.model import Feature, RuleSet, Tally
from rulegen.model.parts import Parts, Whole
from rulegen.pipeline.training.measures import Split
from rulegen.pipeline.training.settings import Settings
from rulegen.rules import estimate_size
from rulegen.scoring import tally, total
from rulegen.table import (
    Data,
    ReadOptions,
    describe_inputs,
    read_batches,
    read_labelled,
    read_training,
)
from rulegen.table.survey.training import TableFacts


@dataclass(frozen=True)
class Loaded:
    """All that the rest of training needs of the rows, wherever they are."""

    table: TableFacts
    inputs: tuple[InputFile, ...]
    parts: Parts[Split]
    learn: Callable[[], Learned]
    tally_on: Callable[[RuleSet, Data], tuple[Tally, tuple[InputFile, ...]]]
    """What rules do on other rows, which need no labels."""


def load(data: Data, settings: Settings, extra: Sequence[Feature]) -> Loaded:
    table = read_training(data, settings.reading, settings.columns, extra)
    run, schema, inputs = settings.run, table.schema, table.inputs
    split = Split(table.dataset, table.hosts)
    if run.test is not None:
        rows, files = read_labelled(run.test, schema, table.scored_features, settings.reading)
        split, inputs = replace(split, held_out=rows), inputs + files
    elif run.test_size:
        seed = settings.learning.seed
        held = hold_out(split.training, run.test_size, seed, table.groups, table.times)
        split = split.holding_out(held) if held.any() else split
        table = replace(table, dataset=split.training)  # which frees the unsplit rows
    if run.validation is not None:
        rows, files = read_labelled(run.validation, schema, schema.features, settings.reading)
        split, inputs = replace(split, validation=rows), inputs + files

    def tally_on(rules: RuleSet, other: Data) -> tuple[Tally, tuple[InputFile, ...]]:
        return streamed_tally(rules, settings.reading, other), describe_inputs(other, {})

    learn_here = partial(learn, split.training, settings.learning, split.validation, estimate_size)
    return Loaded(table, inputs, Whole(split), learn_here, tally_on)


def streamed_tally(rules: RuleSet, reading: ReadOptions, data: Data) -> Tally:
    batches = read_batches(data, rules.schema, rules.used_features, reading)
    return total(rules, (tally(rules, batch.rows) for batch in batches))
