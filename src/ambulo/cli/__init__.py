"""The `ambulo` command: arguments, progress bars and messages. Commands import what they need when they run."""

import gc
import io
import os
import sys

_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_OBJECTS_PER_COLLECTION = 50_000  # the imports make half a million, none of them garbage
_SWITCH_INTERVAL = 0.0005  # seconds for which a thread that comes back from a kernel may have to wait for the GIL


def main() -> None:
    # A BLAS starts its threads as it loads, and they spin while idle, so this has to come before NumPy is imported.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    sys.setswitchinterval(_SWITCH_INTERVAL)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot show must not end the run
    from ambulo.cli.app import app

    try:
        app(prog_name="ambulo")
    finally:
        gc.freeze()  # or the interpreter would spend 0.2 s on taking apart what the system is about to free
