"""Timing calls and whole processes, so that one which cannot run loses no other."""

import math
import os
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import ROOT

BY_CPU_TIME = bool(os.environ.get("BENCH_CPU_TIME"))

failures: list[str] = []
"""What went wrong so far, apart from what was only absent."""


class AbsentError(Exception):
    """Something that a measurement needs is not installed. The message says how to get it."""


@dataclass(frozen=True)
class Cost:
    """Its figures are NaN where there was nothing to measure."""

    seconds: float = math.nan
    peak_bytes: float = math.nan
    result: Any = None
    """What the call returned, or what the process printed."""
    excuse: str = ""

    def __bool__(self) -> bool:
        return not self.excuse


Work = Callable[[], Cost]


def call(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Work:
    clock = time.process_time if BY_CPU_TIME else time.perf_counter

    def work() -> Cost:
        started = clock()
        result = function(*arguments, **keywords)
        return Cost(clock() - started, result=result)

    return work


def process(*command: object, status: int = 0) -> Work:
    def work() -> Cost:
        # An installed package has its bytecode; a checkout must be allowed to keep its own.
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
        timed = [sys.executable, "-IS", ROOT / "benchmarks" / "stopwatch.py", *map(str, command)]
        ended = subprocess.run(timed, cwd=ROOT, env=environment, capture_output=True, text=True)
        *messages, figures = filter(None, ended.stderr.splitlines())
        if ended.returncode != status:
            raise RuntimeError(f"exit {ended.returncode}: {' '.join(messages[-1:])}")
        wall, cpu, peak_bytes = map(float, figures.split())
        return Cost(cpu if BY_CPU_TIME else wall, peak_bytes, ended.stdout)

    return work


def python(*arguments: object) -> Work:
    return process(sys.executable, *arguments)


def command_line(*arguments: object, status: int = 0) -> Work:
    """The installed `rulegen` command."""
    return process(Path(sys.executable).with_name("rulegen"), *arguments, status=status)


def race(works: Mapping[str, Work], rounds: int) -> dict[str, Cost]:
    """The best run of each. They take turns, so that a slow spell of the machine hits all alike."""
    best: dict[str, Cost] = {}
    for _ in range(rounds):
        for name, work in works.items():
            if best.get(name, True):
                cost = attempt(name, work)
                if not cost or name not in best or cost.seconds < best[name].seconds:
                    best[name] = cost
    return best


def attempt(name: str, work: Work) -> Cost:
    try:
        return work()
    except (AbsentError, ModuleNotFoundError) as absent:
        return Cost(excuse=f"skipped: {absent}")
    except Exception as error:
        traceback.print_exc()
        failures.append(name)
        return Cost(excuse=f"failed: {' '.join(str(error).split())[:200]}")
