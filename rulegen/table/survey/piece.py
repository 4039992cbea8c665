"""The rows of one piece of a table that was surveyed in parts."""

from collections import Counter
from dataclasses import replace

import numpy as np

from rulegen.model import Dataset, Numbers, Origins, Ranked, Rows
from rulegen.table.cells.features import FeatureReader
from rulegen.table.cells.ranking import rank_texts
from rulegen.table.cells.times import TimeReader
from rulegen.table.chunk import TEXT
from rulegen.table.header import Header, Heading
from rulegen.table.in_memory import joined, ranked_rows
from rulegen.table.labelling.chunks import labelled_chunks
from rulegen.table.labelling.names import find_label, named_label
from rulegen.table.options import Data, ReadOptions
from rulegen.table.survey import origins
from rulegen.table.survey.labels import LabelReader
from rulegen.table.survey.training import TableFacts, with_stand_in


def read_piece(facts: TableFacts, data: Data, reading: ReadOptions) -> tuple[Dataset, Counter[str]]:
    """Its labelled rows with their origins, and each source's count of rows, labelled or not.

    There is a column for each scored feature and the weight. What a file lacks is missing there.
    """
    schema, time, hosts = facts.schema, facts.time, (facts.source, facts.destination)
    features = {own.name: own for own in (facts.weight, *hosts, *facts.scored_features) if own}
    cells, times, class_of = FeatureReader(schema), TimeReader(), LabelReader(schema)

    def label_in(header: Header) -> Heading | None:
        others = Header(tuple(heading for heading in header if not schema.find(heading.name)))
        return find_label(header, schema) or named_label(others, beyond_doubt=True)

    def wanted(header: Header) -> dict[str, int]:
        needs = cells.needs(header, filter(None, (time, *features.values())))
        return needs | {label.key: TEXT for label in [label_in(header)] if label}

    no_labels = Ranked.of_categories(schema.classes).take(slice(0))
    parts = [Dataset(schema, Rows.of_records(features.values(), []), no_labels)]
    runs, seconds, sizes = [], [np.empty(0)], Counter[str]()
    for source, chunk in labelled_chunks(data, reading, wanted, label_in, schema.label):
        sizes[source] += chunk.size
        labels = rank_texts(chunk.cells(label_in(chunk.header)), class_of)
        if (labelled := ~labels.is_missing()).any():
            chunk = chunk.filter(labelled)
            ranked = ranked_rows(cells.rows(chunk, features.values()))
            parts.append(Dataset(schema, ranked, labels.take(labelled)))
            runs.append((source, chunk.size))
            clock = chunk.header.find(time.source, time.name) if time else None
            seconds.append(times.parse(chunk.cells(clock), schema.decimal_comma).values)
    rows = joined(parts)
    seen = Origins(
        origins.captures(reading.labelling, runs),
        Numbers(np.concatenate(seconds)) if time else None,
        *(rows.ranked(host.name) if host else None for host in hosts),
    )
    kept = dict(rows.rows.only(facts.scored_features).columns)
    if weight := facts.weight:
        kept[weight.name] = with_stand_in(rows.ranked(weight.name), weight)
    return replace(rows, rows=Rows(len(rows), kept), origins=seen), sizes
