"""How array kernels are compiled and run in parallel, and helpers for ragged arrays."""

import logging
import math
import re
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from inspect import getfile
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Records = NDArray[Any]
"""A NumPy structured array; each module declares the fields of its own."""

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_IMPORT = re.compile(r"^from (casebayes[\w.]*) import (\([^)]*|.*)", re.MULTILINE)

# Infinities stand for log 0, so only the fast-math flags that keep them are on.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc"},
    "no_cfunc_wrapper": True,
}


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. The machine code is kept on disk."""
    # Numba notices edits to a function's own file only, so the rest goes into the name it is cached under.
    function.__qualname__ += f"_{_digest(function.__module__)}"
    try:
        return cast(_Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # There is no folder that it may write to, as under a service's account.
        _warn_of_no_cache()
        return cast(_Function, numba.njit(**_OPTIONS)(function))


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "The engine must be compiled on every run, until NUMBA_CACHE_DIR names a folder to keep it in."
    )


@cache
def _digest(module: str) -> str:
    """Of the source of a module and of each module of ours that it imports, however indirectly."""
    found, waiting = set[str](), [module]
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += _imports(name)
    return f"{crc32(b''.join(map(_source, sorted(found)))):08x}"


@cache
def _imports(module: str) -> list[str]:
    """Not packages, so a kernel must take its constants and parts from the modules that define them."""
    return [
        name
        for origin, names in _IMPORT.findall(_source(module).decode())
        for name in (origin, *(f"{origin}.{word}" for word in re.findall(r"\w+", names)))
        if name in sys.modules and not hasattr(sys.modules[name], "__path__")
    ]


@cache
def _source(module: str) -> bytes:
    return Path(getfile(sys.modules[module])).read_bytes()


def inner(function: _Function) -> _Function:
    """Compile a part of a kernel. It cannot allocate, so it is spared all reference counting."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}
    return cast(_Function, numba.njit(**options)(function))


class _CompilationNotice(event.Listener):
    given = False

    def on_start(self, started: event.Event) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("casebayes."):
            self.given = True
            logging.getLogger(__name__).warning(
                "Compiling the engine for this machine. This happens once and takes under a minute."
            )

    def on_end(self, ended: event.Event) -> None:
        """Nothing to add: the result follows."""


event.register("numba:compile", _CompilationNotice())

_thread = threading.local()


def _mark_worker() -> None:
    _thread.is_worker = True


def parallel_map(function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """Map over the items on a thread per core, or in this thread if it is already one of those."""
    if len(items) < 2 or getattr(_thread, "is_worker", False):
        return [function(item) for item in items]
    cores = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    with ThreadPoolExecutor(cores, initializer=_mark_worker) as pool:
        return list(pool.map(function, items))


def batches(offsets: Ints, size: int) -> list[slice]:
    """Split ragged items into consecutive slices of about ``size`` elements or fewer, each item whole."""
    items = len(offsets) - 1
    if offsets[-1] <= size:
        return [slice(0, items)]
    # An even number of equal slices keeps a pair of cores busy to the end.
    count = min(items, 2 * math.ceil(offsets[-1] / size / 2))
    cuts = np.searchsorted(offsets, np.arange(1, count) * (offsets[-1] / count))
    return [slice(low, high) for low, high in pairwise(sorted({0, *cuts.tolist(), items}))]


def offsets_of(lengths: Ints) -> Ints:
    """Where each of some ragged items starts, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:])
    return offsets


def owners(offsets: Ints) -> Ints:
    """For each element of some ragged items, the number of its item."""
    return np.arange(len(offsets) - 1).repeat(offsets[1:] - offsets[:-1])


@kernel
def take_ragged(offsets: Ints, items: Ints) -> tuple[Ints, Ints]:
    """For some of the ragged items: their own offsets, and where each of their elements lies now."""
    taken = np.empty(len(items) + 1, np.int64)
    taken[0] = 0
    for at, item in enumerate(items):
        taken[at + 1] = taken[at] + offsets[item + 1] - offsets[item]
    places = np.empty(taken[-1], np.int64)
    for at, item in enumerate(items):
        for place in range(taken[at], taken[at + 1]):
            places[place] = offsets[item] + place - taken[at]
    return taken, places
