"""Locks that all the processes of one server share. The system frees those of a process that dies."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from filelock import FileLock

_POLL_SECONDS = 0.001


class ProcessLock:
    """Use :func:`process_lock` to get one. With no ``path``, it is shared by one process's threads alone."""

    def __init__(self, path: Path | None) -> None:
        self._threads = threading.Lock()
        names = (f"{path}.queue", f"{path}.lock") if path else ()
        self._files = [FileLock(name, mode=0o600, thread_local=False) for name in names]

    @contextmanager
    def held(self, patience: float | None = None) -> Iterator[None]:
        """Raises ``TimeoutError`` after about ``patience`` seconds. It may not be nested."""
        timeout = -1 if patience is None else patience
        if not self._threads.acquire(timeout=timeout):
            raise TimeoutError
        with ExitStack() as release:
            release.callback(self._threads.release)
            if self._files:
                queue, lock = self._files
                # Whoever is next holds the queue, so a busy job cannot take the lock straight back.
                with queue.acquire(timeout, _POLL_SECONDS):
                    release.enter_context(lock.acquire(timeout, _POLL_SECONDS))
            yield

    def is_held(self) -> bool:
        try:
            with self.held(0):
                return False
        except TimeoutError:
            return True


_making = threading.Lock()
_made = cache(ProcessLock)


def process_lock(path: Path | None) -> ProcessLock:
    """The lock whose files are named after this path."""
    with _making:
        return _made(path)
