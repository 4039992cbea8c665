"""The conditions that only people write, in every target, on and beside each edge."""

import ipaddress
import math
import random
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from rulegen.model import Bound, Feature, NumberSet, Range, Rule, Subnets, Suffixes
from tests.support import written
from tests.support.conditions import one_of
from tests.support.engines.targets import (
    EVERY_FORM,
    EVERY_TARGET,
    QUERIES,
    READ_TEXT,
    for_targets,
    typed_table,
)
from tests.support.policies import policy

# Sigma's backends read addresses and dates in their own ways; its own tests say how.
EXACT = tuple(name for name in EVERY_FORM if name != "sigma")
HOST, TIME = Feature("host", "category"), Feature("ts", "time")


def slow_verdict(rules, record):
    def hold(conditions):
        return all(written.slow_holds(each, record[each.feature]) for each in conditions)

    matches = (rule.verdict for rule in rules.rules if hold(rule.conditions))
    return next(matches, rules.default) if hold(rules.schema.where) else rules.default


def assert_agrees(target, rules, records):
    expected = [slow_verdict(rules, record) for record in records]
    assert len(set(expected)) > 1
    found = target.verdicts(rules, typed_table(rules.schema.features, records))
    assert [(r, a, b) for r, a, b in zip(records, found, expected, strict=True) if a != b] == []


@for_targets(*EXACT)
@pytest.mark.parametrize("seed", [3, 12])
def test_random_policies_on_every_kind_of_record(target, seed):
    records = random.Random(seed).sample(written.every_record(), 400)
    assert_agrees(target, written.random_policy(seed, most=8), records)


@for_targets(*QUERIES, "predicates-portable-sqlite", "predicates-sqlite", "predicates-duckdb")
@pytest.mark.parametrize(
    "host",
    [
        Subnets(feature="host", values=("10.0.0.0/8",), missing=False),
        one_of("host", "::FFFF:10.0.0.1", "10.0.0.2"),
    ],
    ids=["a subnet", "a text that an engine might retype"],
)
def test_a_where_that_takes_some_reading(target, host):
    where = (host, NumberSet(feature="port", values=(53.0,), missing=True))
    rules = policy(written.SCHEMA.features, Rule((host,), "scan"), where=where)
    hosts, ports = ("10.0.0.2", "11.0.0.2", None), (53.0, 80.0, None)
    assert_agrees(target, rules, [{"host": h, "port": p} for h in hosts for p in ports])


SUBNETS = (
    *("10.1.2.3", "10.1.2.0/25", "172.16.0.0/12", "10.0.0.0/8", "::ffff:192.168.0.0/113"),
    *(
        "128.0.0.0/1",
        "0.0.0.0/0",
        "::1",
        "2001:db8:0:80::/57",
        "2001:db8::/32",
        "fe80::/10",
        "::/0",
    ),
)
NO_ADDRESSES = (
    *("10.0.0", "10.0.0.1.2", "10.0.0.256", "010.0.0.1", "10.0.0.01", "10..0.1", "10.0.0.1/32"),
    *("10.0.0.1:80", "10.0.0.a", "10.0.0.1\n", "10.example.org", "167772161", "abcd", "x", "1"),
    *(":", ":::", ":1", "1:", "1::2:", ":1::2", "1::2::3", "1:2:3:4:5:6:7", "1:2:3:4:5:6:7:8:9"),
    *("1:2:3:4::5:6:7:8", "12345::", "g::", "::1%eth0", "[::1]", "::1.2.3", "1.2.3.4::", "1:*:2"),
    *(
        "::ffff:010.0.0.1",
        "::ffff:10.0.0.1.",
        "1:2:3:4:5:6:7:1.2.3.4",
        "aa:bb:cc:dd:ee:ff",
        "a" * 99,
    ),
)


def hosts():
    """Each subnet's ends and their neighbours in each spelling, and texts one slip from those."""
    texts = ["1:2:3:4:5:6:7::", "::2:3:4:5:6:7:8", "1:2:3:4:5:6:1.2.3.4", "::10.0.0.1"]
    for network in map(ipaddress.ip_network, SUBNETS):
        first, last = int(network[0]), int(network[-1])
        for point in (first - 1, first, last, last + 1):
            address = type(network[0])(point % 2**network.max_prefixlen)
            full = ipaddress.IPv6Address(f"::ffff:{address}") if network.version == 4 else address
            texts += [str(address), str(full).upper(), full.exploded]
            texts += [f"::ffff:{address}", f"0:0:0:0:0:FFFF:{address}"] * (network.version == 4)
    rng, slips = random.Random(0), []
    for text in texts:
        at = rng.randrange(len(text))
        slips.append(
            text[:at] + rng.choice(["", ":", ".", "0", "f"]) + text[at + rng.randrange(2) :]
        )
    return [None, *texts, *slips, *NO_ADDRESSES]


@for_targets("apply", "python", *QUERIES)
def test_a_subnets_ends_however_they_are_spelt(target):
    rules = [Rule((Subnets(feature="host", values=(s,), missing=False),), s) for s in SUBNETS]
    others = Subnets(feature="host", values=("0.0.0.0/0", "::/0"), negated=True, missing=False)
    records = [{"host": host} for host in hosts()]
    assert_agrees(target, policy([HOST], *rules, Rule((others,), "no address")), records)


@for_targets("apply", "python", *QUERIES)
def test_thousands_of_subnets(target):
    subnets = tuple(f"10.{n // 256}.{n % 256}.0/{25 + n % 8}" for n in range(3000))
    rule = Rule((Subnets(feature="host", values=subnets, missing=False),), "attack")
    table = pa.table({"host": ["10.11.183.0", "10.11.183.1", "10.0.0.127", "10.0.0.128"]})
    assert target.verdicts(policy([HOST], rule), table) == ["attack", "normal"] * 2


@for_targets(*EVERY_TARGET)
def test_a_suffix_is_plain_text_in_which_case_counts(target):
    suffixes = (".example.org", "_x", "%y", "a*", "[z]", "\\", "é", "😀.org", "'")
    rules = [Rule((Suffixes(feature="host", values=(s,), missing=False),), s) for s in suffixes]
    near = (
        "example.org",
        "a.EXAMPLE.org",
        "a.example.org.",
        "aXexample.org",
        "ax",
        "aay",
        "ab",
        "z",
    )
    texts = [None, *suffixes, *(f"é{suffix}" for suffix in suffixes), *near, "e", "É", "x"]
    assert_agrees(target, policy([HOST], *rules), [{"host": text} for text in texts])


@for_targets(*EXACT)
def test_listed_numbers_and_closed_bounds(target):
    numbers = (0.0, 0.1, 53.0, 380.363664, 2.0**53 + 2, *map(float, range(100, 120)))
    rules = policy(
        [Feature("x", "number")],
        Rule((NumberSet(feature="x", values=numbers, missing=False),), "listed"),
        Rule((Range.of("x", Bound("ge", 5), Bound("lt", 60), missing=False),), "between"),
        Rule((NumberSet(feature="x", values=(60.0, 61.0), negated=True, missing=True),), "other"),
    )
    beside = [math.nextafter(n, to) for n in (*numbers, 5, 60) for to in (-math.inf, n, math.inf)]
    assert_agrees(target, rules, [{"x": x} for x in (*beside, -0.0, math.inf, None)])


MARCH = datetime(2026, 3, 1, tzinfo=UTC)
EDGES = (datetime(2000, 2, 29, tzinfo=UTC), MARCH, MARCH + timedelta(seconds=3661.25))
TICK = timedelta(microseconds=1)
MOMENTS = [edge + step for edge in EDGES for step in (-TICK, 0 * TICK, TICK)]


def periods():
    """Each edge is a period of its own, and so is each stretch between two."""
    bounds = [Bound(key, e.timestamp(), e.isoformat()) for e in EDGES for key in ("lt", "le")]
    rules = [Rule((Range.of("ts", b, missing=False),), f"{b.sign} {b.date}") for b in bounds]
    return policy([TIME], *rules, Rule((Range.only_missing("ts"),), "missing"))


def assert_reads(target, cells, moments):
    rules = periods()
    expected = [rules.verdict({"ts": moment and moment.timestamp()}) for moment in moments]
    assert target.verdicts(rules, pa.table({"ts": cells})) == expected


def spellings(moment):
    naive = moment.replace(tzinfo=None)
    east, west = naive + timedelta(hours=5, minutes=30), naive - timedelta(hours=8)
    texts = [f"{naive.isoformat()}Z", f" {naive}\t", f"{moment.timestamp()}"]
    texts += [f"{east.isoformat()}+05:30", f"{east}+0530", f"{west}-08"]
    texts += [f"{naive - timedelta(minutes=45)}-00:45", f"{round(moment.timestamp() * 1e6)}"]
    if naive.time() == datetime.min.time():
        texts += [f"{naive.date()}", f"{naive:%Y-%m-%dT%H:%M}", f"{east:%Y-%m-%d %H:%M}+05:30"]
    return texts


@for_targets(*READ_TEXT, "typed-duckdb", "typed-portable-sqlite")
def test_times_held_as_text(target):
    moments = [*MOMENTS, datetime(1969, 12, 31, tzinfo=UTC), datetime(2100, 3, 1, tzinfo=UTC)]
    pairs = [(text, moment) for moment in moments for text in spellings(moment)]
    assert_reads(target, *zip(*pairs, ("-", None), (None, None), strict=True))


TYPED_TIMES = {
    "seconds": pa.array([*(moment.timestamp() for moment in MOMENTS), None]),
    "timestamp": pa.array([*MOMENTS, None], pa.timestamp("us")),
    "with a zone": pa.array([*MOMENTS, None], pa.timestamp("us", "UTC")),
}


@for_targets("apply", "python", *QUERIES)
@pytest.mark.parametrize("cells", TYPED_TIMES.values(), ids=TYPED_TIMES)
def test_times_in_a_typed_column(target, cells):
    assert_reads(target, cells, [*MOMENTS, None])


@for_targets("apply", "python", *QUERIES)
def test_dates_and_whole_milliseconds(target):
    days = [MARCH + timedelta(days=days) for days in (-1, 0, 1)]
    assert_reads(target, [day.date() for day in days], days)
    assert_reads(target, [int(day.timestamp()) * 1000 for day in days], days)


@for_targets(*(name for name in QUERIES if "sqlite" in name))
def test_every_day_of_the_calendar_that_sqlite_works_out(target):
    days = [
        datetime(year, 1, 1, tzinfo=UTC) + timedelta(n)
        for year in (1900, 2024)
        for n in range(0, 731, 5)
    ]
    rules = [
        Rule((Range.of("ts", Bound("ge", t), Bound("le", t), missing=False),), "found")
        for t in (day.timestamp() for day in days)
    ]
    table = pa.table({"ts": [f"{day:%Y-%m-%d}" for day in days]})
    assert set(target.verdicts(policy([TIME], *rules), table)) == {"found"}


NO_TIMES = (
    *("01/03/2026", "Mar 1 2026", "2026-3-1", "2026-03-01T00", "2026-03-01 10:00 PM", "12:00"),
    *("2026-02-29", "2026-04-31", "2026-13-01", "2026-03-01T24:00", "2026-03-01T00:00:61"),
    *("2026-03-01T00:00:00 CET", "2026-03-01T00:00:00+1", "2026-03-01T00:00:0.5", "2026-03-0a"),
)


@for_targets(*QUERIES)
def test_any_other_spelling_of_a_time_stops_a_query(target):
    for text in NO_TIMES:
        with pytest.raises(target.engine.Error):
            pytest.fail(f"{text} gave {target.verdicts(periods(), pa.table({'ts': [text]}))}")
