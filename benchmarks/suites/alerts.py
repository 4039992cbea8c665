"""`alerts` beside `apply`, on a generated log with many sources."""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import polars as pl

from benchmarks import CACHE
from benchmarks.markdown import Row, at_most, duration, megabytes, print_table
from benchmarks.measure import command_line, race
from benchmarks.subjects import rounds_option, scratch

_START, _DAY = 1_772_323_200, 86_400
_ROWS_AT_ONCE = 250_000
_POLICY = """\
format: rulegen/2
default: benign
features: {{state: {{type: category}}, bytes: {{type: number}}}}
alerts: {{time: ts, by: [src_ip], every: {every}}}
rules:
"""
_RULE = """\
  - if: [{{feature: state, in: [{states}]}}, {{feature: bytes, ge: {least}, lt: {beyond}}}]
    then: scan
    alert: {alert}
"""
_MOST_BYTES = 5000
_CASES = {
    "a tenth of the rows hit, 20 hits an hour": (1, "S0", 3600, "{at_least: 20}"),
    "a tenth hit, 10 different ports an hour": (
        1,
        "S0",
        3600,
        "{at_least: 10, distinct: dst_port}",
    ),
    "a tenth hit one of 100 rules, 5 hits an hour": (100, "S0", 3600, "{at_least: 5}"),
    "every row hits, 20 hits an hour": (1, "S0, SF", 3600, "{at_least: 20}"),
    "every row hits, and every source alerts": (1, "S0, SF", _DAY, "{at_least: 1}"),
}


@click.command()
@click.option("--rows", default=5_000_000, show_default=True)
@click.option("--sources", default=1_000_000, show_default=True)
@rounds_option(3)
def alerts(rows: int, sources: int, rounds: int) -> None:
    """`alerts` beside `apply`, on a day's log."""
    print_table(
        ["policy", "alerts", "`apply`", "`alerts`", "time over `apply`'s", "peak memory"],
        _rows(_log(rows, sources), rounds),
        f"Alerts on {rows:,} rows from {sources:,} sources (generated)",
    )


def _rows(log: Path, rounds: int) -> Iterator[Row]:
    with scratch() as folder:
        policy = folder / "rules.yaml"
        commands = {
            name: command_line(name, policy, log, "-o", folder / f"{name}.csv")
            for name in ("apply", "alerts")
        }
        for case, shape in _CASES.items():
            policy.write_text(_policy(*shape))
            theirs, ours = race(commands, rounds).values()
            count = pl.scan_csv(folder / "alerts.csv").select(pl.len()).collect().item()
            ratio = at_most(1.5, ours.seconds / theirs.seconds)
            memory = at_most(1e9, ours.peak_bytes, megabytes)
            yield [case, f"{count:,}", duration(theirs), duration(ours), ratio, memory]


def _policy(rules: int, states: str, every: int, alert: str) -> str:
    width = _MOST_BYTES // rules
    return _POLICY.format(every=every) + "".join(
        _RULE.format(states=states, least=least, beyond=least + width, alert=alert)
        for least in range(0, _MOST_BYTES, width)
    )


def _log(rows: int, sources: int) -> Path:
    path, random = CACHE / f"generated-log-{rows}-{sources}.csv", np.random.default_rng(0)
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        with path.open("wb") as file:
            for start in range(0, rows, _ROWS_AT_ONCE):
                numbers = np.arange(start, min(start + _ROWS_AT_ONCE, rows))
                frame = _flows(random, _START + numbers / rows * _DAY, sources)
                frame.write_csv(file, include_header=not start, float_precision=6)
    return path


def _flows(random: np.random.Generator, times: np.ndarray, sources: int) -> pl.DataFrame:
    """One row in a hundred is from one of ten scanners."""
    count = len(times)
    scans = random.random(count) < 0.01

    def addresses(hosts: np.ndarray) -> pl.Expr:
        return pl.format("10.{}.{}.{}", *(pl.lit(hosts >> shift & 255) for shift in (16, 8, 0)))

    return pl.select(
        ts=times,
        uid=pl.format("C{}", pl.lit(random.integers(10**17, size=count))),
        src_ip=addresses(random.integers(np.where(scans, 10, sources))),
        src_port=random.integers(1024, 65536, size=count),
        dst_ip=addresses(random.integers(5000, size=count)),
        dst_port=random.integers(1, 1024, size=count),
        proto=pl.Series(["tcp", "udp"]).gather(random.integers(2, size=count)),
        duration=random.exponential(size=count),
        bytes=random.integers(_MOST_BYTES, size=count),
        packets=random.integers(50, size=count),
        state=pl.Series(["SF", "S0"]).gather((scans | (random.random(count) < 0.09)).astype(int)),
    )
