"""One small table of flows, and what reading it should give however it is saved."""

import random

from rulegen.table import ColumnOptions, ReadOptions, read_training
from rulegen.table.cells.parsing import as_text as texts_of
from rulegen.table.chunk import TEXT
from rulegen.table.reading import read_chunks

NAMES = ("proto", "dst_port", "duration", "service", "label")


def flow_rows(count=120, seed=0):
    """Cells as text. More rows than the slow reader is kept for, so that both readers are met."""
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        port, duration = rng.choice([22, 53, 80, 443, 4444]), rng.randrange(1, 4000) / 100
        label = "attack" if port == 4444 or duration > 35 else "normal"
        service = rng.choice(["dns", "http", "ssh", "-"])
        rows.append([rng.choice(["tcp", "udp"]), str(port), str(duration), service, label])
    return rows


def as_text(rows, names=NAMES, separator=",", end="\n"):
    lines = [names, *rows] if names else rows
    return "".join(separator.join(map(str, line)) + end for line in lines)


def as_records(rows):
    """Typed, and with a missing value's key left out."""
    kinds = (str, int, float, str, str)
    return [
        {
            name: kind(cell)
            for name, kind, cell in zip(NAMES, kinds, row, strict=True)
            if cell != "-"
        }
        for row in rows
    ]


def save(folder, content, name="flows.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(data, **options):
    reading = {name: options.pop(name) for name in vars(ReadOptions()) if name in options}
    return read_training(data, ReadOptions(**reading), ColumnOptions(**options))


def content(table):
    """Every row that a table gave, in order, with its label."""
    dataset = table.dataset
    return [
        {**dataset.rows.record(row), dataset.schema.label: dataset.labels.value(row)}
        for row in range(len(dataset))
    ]


def expected(rows):
    return [dict.fromkeys(NAMES) | record for record in as_records(rows)]


def left_out(table):
    return [column.name for column in table.columns if column.role == "left out"]


def column(table, name):
    return [record[name] for record in content(table)]


def cells(data, **reading):
    """Each row's cells as text, before any typing; only those `needed`, if that is given."""
    options = ReadOptions(**reading)

    def wanted(header):
        keys = header.keys_of(options.needed) if options.needed else [h.key for h in header]
        return dict.fromkeys(keys, TEXT)

    rows = []
    for _, chunk in read_chunks(data, options, wanted):
        found = [(name, chunk.header.find(name)) for name in options.needed]
        named = found or [(heading.name, heading) for heading in chunk.header]
        texts = {name: texts_of(chunk.cells(heading)).to_list() for name, heading in named}
        rows += [
            {name: column[row] for name, column in texts.items() if column[row] is not None}
            for row in range(chunk.size)
        ]
    return rows
