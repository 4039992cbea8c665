"""Logs of `key=value` pairs, with or without a syslog header: FortiGate, Sophos, iptables, CEF."""

import csv
import re
from collections.abc import Iterator

from rulegen.table.chunk import Chunk, Wanted
from rulegen.table.formats.dicts import DictTable, numbered_lines
from rulegen.table.io.lines import Lines
from rulegen.table.options import ReadOptions

_KEY = r"[A-Za-z_][\w.-]*+"
_FIRST_KEY = re.compile(rf"(?<![^\s>|\[\]]){_KEY}=")
# A value without quotes runs up to the next key, spaces and all.
_PAIR = re.compile(
    rf"""({_KEY})=(?:"((?:[^"\\]++|\\.)*+)"(?![^\s,;\]])"""
    rf"|([^\s,;]*+(?:[\s,;]++(?!{_KEY}=)[^\s,;]++)*+))"
)
_PIPED = re.compile(rf"({_KEY}=[^|=]*+\|){{2}}{_KEY}=")  # as Check Point parts them
_SYSLOG_HEADER = re.compile(
    r"(<\d+>(\d )?)?"
    r"(((?P<time>\d{4}-\d\d-\d\d[T ][\d:.]+\S*)|\w{3} [ \d]?\d (\d{4} )?[\d:.]{8,})"
    r"( (?P<host>[\w.:-]*\w) )?)?"
)
_UPTIME_OR_PID = re.compile(r"\[ *\d+\.\d+\] ?|\[\d+\](?=:)")
_LEAST_PAIRS = 3
_LINES_TO_SAMPLE = 5
_SAMPLE_BYTES = 1 << 16


def is_key_value(head: bytes) -> bool:
    """Most of the first lines are pairs, and what comes before those is no row of cells."""
    lines = head[:_SAMPLE_BYTES].decode(errors="replace").splitlines()
    texts = [text for text in lines if text.strip() and text[0] != "#"][:_LINES_TO_SAMPLE]
    records = [_record(text) for text in texts]
    fit = [
        len(record.keys() - {"prefix", "timestamp", "syslog_host"}) >= _LEAST_PAIRS
        and not re.search(r"[\t;]|,\S", record.get("prefix", ""))
        for record in records
    ]
    return any(fit[:1]) and sum(fit) > len(fit) / 2


def read(lines: Lines, options: ReadOptions, wanted: Wanted) -> Iterator[Chunk]:
    table = DictTable(wanted, lines.path)
    while lines.peek():
        for numbered in numbered_lines(lines.number, lines.take_text()):
            places, records = [line for line, _ in numbered], [_record(t) for _, t in numbered]
            if not all(records):
                raise lines.error("The line has no key=value pair.", places[records.index({})])
            yield table.chunk(records, places)


def _record(text: str) -> dict[str, str]:
    text = text.lstrip("\ufeff").rstrip()
    if text.startswith('"') and "\r" not in text:  # FortiAnalyzer's CSV has a pair in each cell
        cells = list(filter(None, next(csv.reader([text]))))
        text = " ".join(cells) if all(map(_FIRST_KEY.match, cells)) else ""
    if not (first := _FIRST_KEY.search(text)):
        return {}
    if _PIPED.match(text, first.start()):
        text = text[: first.start()] + re.sub(rf"\|(?={_KEY}=|$)", "\t", text[first.start() :])
    record = _syslog(text[: first.start()]) if first.start() else {}
    for key, quoted, bare in _PAIR.findall(text, first.start()):
        if " " in bare and key.isupper() and re.fullmatch(r"\S*( +[A-Z]+)* *\[?", bare):
            bare, *flags = bare.rstrip("[").split(" ")  # iptables: `RES=0x00 ACK SYN URGP=0`
            record |= dict.fromkeys(filter(None, flags), "true")
        value = re.sub(r'\\(["\\])', r"\1", quoted) if "\\" in quoted else quoted or bare
        record.setdefault(key, value)  # a later one is of a packet inside this one
    if "date" in record and "time" in record:
        zone = record.get("tz", "")
        zone = zone if zone.startswith(("+", "-")) else ""
        return {"timestamp": f"{record['date']} {record['time']}{zone}"} | record
    return record


def _syslog(text: str) -> dict[str, str]:
    """What comes before the pairs. A time with no year is dropped, since nothing can use it."""
    header = _SYSLOG_HEADER.match(text)
    assert header is not None
    prefix = _UPTIME_OR_PID.sub("", text[header.end() :])
    found = {"timestamp": header["time"], "syslog_host": header["host"], "prefix": prefix}
    return {name: value.strip() for name, value in found.items() if value and value.strip()}
