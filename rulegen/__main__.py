"""The `rulegen` process."""

import atexit
import gc
import io
import os
import signal
import sys


def run() -> None:
    # Imports make many objects and almost no garbage; collecting took a fifth of a short command.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # Nothing here multiplies matrices, and the idle threads would spin as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a column's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    # Stopped by `kill` or a time limit, a command then still puts back the earlier files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from rulegen.cli import main

    main(prog_name="rulegen")


if __name__ == "__main__":
    run()
