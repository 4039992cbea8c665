"""Policies that people write: very many rules, and very long lists of subnets."""

import random
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.markdown import Row, at_most, duration, megabytes, print_table
from benchmarks.measure import command_line, race
from benchmarks.subjects import rounds_option, scratch

_FEATURES = "{src: {type: category}, port: {type: number}, bytes: {type: number}}"
_SUBNETS = 50_000


@click.command()
@rounds_option(3)
@click.option("--rules", default=10_000, help="In the longer policy.")
def policies(rounds: int, rules: int) -> None:
    """`apply` with generated overlapping rules, and with an allow-list of 50,000 subnets."""
    with scratch() as folder:
        header = ["rules", "time", "peak memory", "time over a tenth of the rules"]
        print_table(header, _long_policies(folder, rules, rounds), "Overlapping rules, 1,000 rows")
        header = ["rows", "one address", f"{_SUBNETS:,} subnets", "ratio"]
        print_table(header, _long_lists(folder, rounds), "An allow-list ahead of 10 rules")


def _long_policies(folder: Path, most: int, rounds: int) -> Iterator[Row]:
    flows = _flows(folder, 1000)
    works = {
        f"{count:,}": command_line("apply", _policy(folder / f"{count}.yaml", count), flows)
        for count in (most // 10, most)
    }
    (few, short), (many, long) = race(works, rounds).items()
    yield [few, duration(short), megabytes(short.peak_bytes)]
    ratio = at_most(10, long.seconds / short.seconds)
    yield [many, duration(long), megabytes(long.peak_bytes), ratio]


def _long_lists(folder: Path, rounds: int) -> Iterator[Row]:
    rng = random.Random(0)
    subnets = (_address(rng).rpartition(".")[0] + ".0/24" for _ in range(_SUBNETS))
    tests = {"one": "in: [10.0.0.1]", "many": f"cidr: [{', '.join(subnets)}]"}
    files = {
        name: _policy(folder / f"{name}.yaml", 10, f"{{feature: src, {test}}}")
        for name, test in tests.items()
    }
    for rows in (1000, 1_000_000):
        flows, output = _flows(folder, rows), folder / "verdicts.csv"
        works = {
            name: command_line("apply", file, flows, "-o", output) for name, file in files.items()
        }
        one, many = race(works, rounds).values()
        yield [f"{rows:,}", duration(one), duration(many), at_most(2, many.seconds / one.seconds)]


def _address(rng: random.Random) -> str:
    return ".".join(map(str, rng.randbytes(4)))


def _flows(folder: Path, rows: int) -> Path:
    """With a source address for every ten rows."""
    rng, path = random.Random(1), folder / f"{rows}.csv"
    hosts = [_address(rng) for _ in range(rows // 10)]
    lines = (
        f"{rng.choice(hosts)},{rng.randrange(65536)},{rng.randrange(10**6)}\n" for _ in range(rows)
    )
    path.write_text("src,port,bytes\n" + "".join(lines))
    return path


def _policy(path: Path, count: int, allowed: str | None = None) -> Path:
    """Each rule takes a random range of both numbers, so that it overlaps four in nine others."""
    rng = random.Random(2)

    def span(feature: str, top: int) -> str:
        low, high = sorted(rng.sample(range(top), 2))
        return f"{{feature: {feature}, gt: {low}, le: {high}}}"

    rules = [f"  - {{if: [{allowed}], then: benign}}\n"] if allowed else []
    for _ in range(count):
        conditions = f"{span('port', 65536)}, {span('bytes', 10**6)}"
        rules.append(f"  - {{if: [{conditions}], then: {rng.choice(['scan', 'dos', 'benign'])}}}\n")
    path.write_text(
        f"format: rulegen/2\ndefault: benign\nfeatures: {_FEATURES}\nrules:\n{''.join(rules)}"
    )
    return path
