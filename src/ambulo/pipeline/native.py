"""The setting in which compiled code runs: `Work.jobs` alone decides on the cores, and compiling is announced."""

import logging
from contextlib import ExitStack

from ambulo.core.threads import SharedSetting, one_blas_thread

_COMPILING = "Compiling ambulo's kernels for this machine. This happens once, and can take a minute."


@SharedSetting
def native_code(undo: ExitStack) -> None:
    """Keep BLAS and OpenCV to one thread each, and log when a kernel has to be compiled."""
    import cv2

    undo.enter_context(one_blas_thread())
    undo.callback(cv2.setNumThreads, cv2.getNumThreads())
    cv2.setNumThreads(1)
    _listen_for_compiling(undo)


def _listen_for_compiling(undo: ExitStack) -> None:
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, compiling: event.Event) -> None:  # not called for a kernel that is loaded from the cache
            if compiling.data["dispatcher"].py_func.__module__.startswith("ambulo."):
                logging.getLogger("ambulo").info(_COMPILING)

        def on_end(self, compiling: event.Event) -> None:
            """Nothing to say."""

    undo.enter_context(event.install_listener("numba:compile", Announcer()))
