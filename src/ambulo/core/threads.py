"""Settings of the whole process that several threads may ask for at once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager


class SharedSetting:
    """The first thread in makes the setting, and the last one out undoes it."""

    def __init__(self, make: Callable[[ExitStack], None]) -> None:
        """`make` leaves on the stack all that undoes its work."""
        self._make, self._undo = make, ExitStack()
        self._lock, self._users = threading.Lock(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        try:
            with self._lock:
                self._users += 1
                if self._users == 1:
                    self._make(self._undo)
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._undo.close()


@SharedSetting
def one_blas_thread(undo: ExitStack) -> None:
    """The matrices here are small, and a BLAS's threads spin while they wait for one another on a busy machine."""
    import scipy.linalg  # noqa: F401 - it brings a BLAS of its own, which can be limited only once it is loaded
    from threadpoolctl import threadpool_limits

    undo.enter_context(threadpool_limits(1))
