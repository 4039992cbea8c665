"""The rows of one piece of a table that was surveyed in parts."""

from collections import Counter
from dataclasses import replace

import numpy as np

from rulegen.model import Dataset, Feature, Numbers, Origins, Ranked, Rows
from rulegen.table.cells.features import FeatureReader
from rulegen.table.cells.ranking import rank_numbers, rank_texts
from rulegen.table.cells.times import TimeReader
from rulegen.table.chunk import TEXT
from rulegen.table.header import Header, Heading
from rulegen.table.in_memory import joined
from rulegen.table.labelling.chunks import labelled_chunks
from rulegen.table.options import Data, ReadOptions
from rulegen.table.survey import origins
from rulegen.table.survey.labels import LabelReader, find_label, named_label
from rulegen.table.survey.training import TableFacts, filled


def read_piece(facts: TableFacts, data: Data, reading: ReadOptions) -> tuple[Dataset, Counter[str]]:
    """Its labelled rows with their origins, and each source's count of rows, labelled or not.

    There is a column for each scored feature and the weight. What a file lacks is missing there.
    """
    schema, hosts = facts.schema, (facts.source, facts.destination)
    features = {own.name: own for own in (facts.weight, *hosts, *facts.scored_features) if own}
    cells, times, class_of = FeatureReader(schema), TimeReader(), LabelReader(schema)

    def find(header: Header, feature: Feature | None) -> Heading | None:
        return header.find(feature.source, feature.name) if feature else None

    def label_in(header: Header) -> Heading | None:
        others = Header(tuple(heading for heading in header if not schema.find(heading.name)))
        return find_label(header, schema) or named_label(others, beyond_doubt=True)

    def wanted(header: Header) -> dict[str, int]:
        read = filter(None, (facts.time, *features.values()))
        needs = {heading.key: cells.need(own) for own in read if (heading := find(header, own))}
        return needs | {label.key: TEXT for label in [label_in(header)] if label}

    no_labels = Ranked.of_categories(schema.classes).take(slice(0))
    parts = [Dataset(schema, Rows.of_records(features.values(), []), no_labels)]
    runs, seconds, sizes = [], [np.empty(0)], Counter[str]()
    for source, chunk in labelled_chunks(data, reading, wanted, label_in, schema.label):
        sizes[source] += chunk.size
        labels = rank_texts(chunk.cells(label_in(chunk.header)), class_of)
        if (labelled := ~labels.is_missing()).any():
            chunk = chunk.filter(labelled)
            columns = {
                n: cells.column(chunk, f, find(chunk.header, f)) for n, f in features.items()
            }
            ranked = {
                n: rank_numbers(c.values) if isinstance(c, Numbers) else c
                for n, c in columns.items()
            }
            parts.append(Dataset(schema, Rows(chunk.size, ranked), labels.take(labelled)))
            runs.append((source, chunk.size))
            seconds.append(times.parse(chunk.cells(find(chunk.header, facts.time))).values)
    rows = joined(parts)
    seen = Origins(
        origins.captures(reading.labelling, runs),
        Numbers(np.concatenate(seconds)) if facts.time else None,
        *(rows.ranked(host.name) if host else None for host in hosts),
    )
    kept = dict(rows.rows.only(facts.scored_features).columns)
    if weight := facts.weight:
        kept[weight.name] = filled(rows.ranked(weight.name), weight)
    return replace(rows, rows=Rows(len(rows), kept), origins=seen), sizes
