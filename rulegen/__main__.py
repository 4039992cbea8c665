"""The `rulegen` process."""

import atexit
import gc
import io
import os
import sys


def run() -> None:
    # Imports make many objects and almost no garbage; collecting took a fifth of a short command.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # Nothing here multiplies matrices, and the idle threads would spin as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a column's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    from rulegen.cli import main

    main(prog_name="rulegen")


if __name__ == "__main__":
    run()
