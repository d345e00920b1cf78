"""Writing a file whole or not at all, so that a full disk or a kill spares the one that it replaces."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from casebayes.errors import InputError, trying_to


@contextmanager
def replacing(path: str | Path) -> Iterator[IO[bytes]]:
    """A draft to write to, which takes the path's name once it is whole and on disk.

    A new file is readable by its owner alone, since it may name people. A replaced one keeps its permissions.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    with trying_to(f"write {path}"):
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise InputError(f"Cannot write {path}: it is read-only, or is not a file.")
        file = open(draft, "xb", opener=partial(os.open, mode=0o600))  # noqa: SIM115
        try:
            with file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on disk."""
    if path.is_dir() and os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
