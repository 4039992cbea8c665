"""The `rulegen` process."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import NoReturn

from rulegen.errors import InputError


class _Closed(io.RawIOBase):
    """In place of the None that Python leaves for a closed stream: using it is a plain error."""

    def __init__(self, name: str) -> None:
        self.name = name

    def readable(self) -> bool:
        return True

    def _fail(self, buffer: object) -> NoReturn:
        raise InputError("It is closed.", path=self.name)

    writable = readable
    readinto = write = _fail


def run() -> None:
    # Imports make many objects and almost no garbage; collecting took a fifth of a short command.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # Nothing here multiplies matrices, and the idle threads would spin as NumPy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Worker processes must not import a stray `random.py` from the folder that holds the data.
    os.environ["PYTHONSAFEPATH"] = "1"
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BufferedReader(_Closed("stdin")))
    sys.stdout = sys.stdout or io.TextIOWrapper(_Closed("stdout"), write_through=True)
    sys.stderr = sys.stderr or io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a column's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    # Stopped by `kill` or a time limit, a command then still puts back the earlier files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    from rulegen.cli import main

    main(prog_name="rulegen")


if __name__ == "__main__":
    run()
