"""Run a command, then write its wall seconds, CPU seconds and peak bytes to stderr.

A child's peak memory starts at its parent's, so measured commands are started from here and not
from the benchmark's own, large, process.
"""

import os
import sys
import time

started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
wall = time.perf_counter() - started
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(f"\n{wall} {usage.ru_utime + usage.ru_stime} {peak}", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
