"""Random policies with the conditions that only people write, and an oracle for those."""

import ipaddress
import math
import random
from dataclasses import replace
from itertools import product

from rulegen.model import (
    Bound,
    Categories,
    Feature,
    NumberSet,
    Range,
    Rule,
    RuleSet,
    Schema,
    Subnets,
    Suffixes,
    with_ids,
)

SUBNETS = (
    *("10.0.0.0/8", "10.0.0.0/30", "10.0.0.0/31", "10.0.0.2/31", "10.0.0.1", "0.0.0.0/0"),
    *("::ffff:10.0.0.2/127", "::/0", "2001:db8::/32", "2001:db8::/127"),
)
SUFFIXES = (".org", "a.org", ".a.org", "_%", "1", ".1", "0.2", "::1", "A")
NAMES = ("10.0.0.1", "10.0.0.2", "::ffff:10.0.0.1", "a.org", "b.a.org", "other")
NUMBERS = (-1.5, 0.0, 53.0, math.nextafter(53.0, 99))
SCHEMA = Schema(
    label="label",
    features=(Feature("host", "category"), Feature("port", "number")),
    classes=("dos", "normal", "scan"),
    default="normal",
    benign="normal",
)


def _spellings(address):
    full = ipaddress.IPv6Address(address if ":" in address else f"::ffff:{address}")
    *groups, high, low = (f"{int(full) >> shift & 0xFFFF:x}" for shift in range(112, -1, -16))
    dotted = ipaddress.IPv4Address(int(full) & 0xFFFFFFFF)
    start = ":".join(groups)
    return {address, f"{start}:{high}:{low}", f"{start}:{high}:{low}".upper(), f"{start}:{dotted}"}


def every_record():
    """A host and a port of each kind that the lists above can tell apart."""
    last_octets = (0, 1, 2, 3, 4, 10, 11, 17)
    addresses = [f"{net}.{last}" for net in ("10.0.0", "10.1.0", "11.0.0") for last in last_octets]
    ends = ("", "1", "2", "a", "11", "1:1", "1:0", "b", "1:2")
    addresses += [f"{net}::{end}" for net in ("2001:db8", "2001:db8:1", "fe80") for end in ends]
    hosts = {spelt for address in addresses for spelt in _spellings(address)}
    hosts |= {*NAMES, *(f"x{suffix}" for suffix in SUFFIXES), "x", "10.0.0.256", "010.0.0.1"}
    ports = {math.nextafter(n, to) for n in NUMBERS for to in (-math.inf, n, math.inf)}
    pairs = product([None, *sorted(hosts)], [None, *sorted(ports)])
    return [{"host": host, "port": port} for host, port in pairs]


def random_condition(rng, feature):
    flags = {"feature": feature, "negated": rng.random() < 0.3, "missing": rng.random() < 0.3}

    def some(values):
        return tuple(rng.sample(values, rng.randint(1, 3)))

    if feature == "host":
        kind, values = rng.choice([(Subnets, SUBNETS)] * 2 + [(Suffixes, SUFFIXES), (None, NAMES)])
        if kind is None:
            return Categories(values=frozenset(some(values)), **flags)
        return kind(values=some(values), **flags)
    if rng.random() < 0.5:
        return NumberSet(values=some(NUMBERS), **flags)
    low, high = sorted(rng.sample(NUMBERS, 2))
    bounds = [Bound(rng.choice(["gt", "ge"]), low), Bound(rng.choice(["lt", "le"]), high)]
    return Range.of(feature, *rng.sample(bounds, rng.randint(1, 2)), missing=flags["missing"])


def random_policy(seed, most=5):
    rng = random.Random(seed)
    rules = []
    for _ in range(rng.randint(1, most)):
        features = rng.choice([["host"], ["host"], ["port"], ["host", "port"]])
        conditions = tuple(random_condition(rng, feature) for feature in features)
        rules.append(Rule(conditions, rng.choice(SCHEMA.classes)))
    where = [random_condition(rng, name) for name in SCHEMA.by_name if rng.random() < 0.15]
    return RuleSet(replace(SCHEMA, where=tuple(where)), with_ids(rules), "ordered")


def in_subnet(text, subnet):
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return False
    network = ipaddress.ip_network(subnet)
    if network.version == 6 and (start := network.network_address.ipv4_mapped):
        network = ipaddress.ip_network((start, network.prefixlen - 96))
    return "%" not in text and (getattr(address, "ipv4_mapped", None) or address) in network


def slow_holds(condition, value):
    """From the condition as `rules.yaml` spells it."""
    if value is None:
        return condition.missing
    if not condition.tests:
        return condition.all_values
    checks = {
        "gt": lambda bound: value > bound,
        "ge": lambda bound: value >= bound,
        "lt": lambda bound: value < bound,
        "le": lambda bound: value <= bound,
        "in": lambda listed: value in listed,
        "cidr": lambda listed: any(in_subnet(value, subnet) for subnet in listed),
        "endswith": lambda listed: any(value.endswith(suffix) for suffix in listed),
    }
    return all(
        checks[key.removeprefix("not_")](test) != key.startswith("not_")
        for key, test in condition.tests.items()
    )
