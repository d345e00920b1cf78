"""Work that is split by case, and done either here or on a Dask cluster by the same code."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from casebayes.errors import InputError, quote

SECONDS_TO_CONNECT = 20
_SECONDS_BETWEEN_CHECKS = 1

Cluster = Any
"""A Dask client, or ``None`` for this machine."""

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")


def _same(part: Any) -> Any:
    return part


def _then(first: Callable[[Any], Any], second: Callable[[Any], Any], seed: Any) -> Any:
    return second(first(seed))


@dataclass(frozen=True)
class Parts(Generic[_Part]):
    """Lazy partitions: ``make(seed)`` builds each when it is needed, so all need not fit in memory at once.

    Locally, parts are taken in turn and each uses every core. A cluster remakes whatever a lost worker held.
    """

    seeds: Sequence[Any]
    make: Callable[[Any], _Part] = _same
    cluster: Cluster = None

    def __len__(self) -> int:
        return len(self.seeds)

    def map(self, function: Callable[[_Part], _Result]) -> "Parts[_Result]":
        return Parts(self.seeds, partial(_then, self.make, function), self.cluster)

    def only(self, places: Sequence[int]) -> "Parts[_Part]":
        return Parts([self.seeds[place] for place in places], self.make, self.cluster)

    def held(self) -> "Parts[_Part]":
        """These parts, computed once and kept in memory (as Dask's ``persist``), for repeated passes."""
        return Parts(list(self) if self.cluster is None else self._submit(), _same, self.cluster)

    def __iter__(self) -> Iterator[_Part]:
        """Compute the parts and yield them in order, in this process."""
        if self.cluster is None:
            return map(self.make, self.seeds)
        return map(self._result, self._submit())

    def _result(self, future: Any) -> Any:
        """Wait for a part. Dask alone would wait for ever once its last worker has gone."""
        while not future.done():
            with suppress(TimeoutError):
                future.exception(timeout=_SECONDS_BETWEEN_CHECKS)
            if not future.done():
                _wait_for_a_worker(self.cluster)
        return future.result()

    def _submit(self) -> list[Any]:
        return [self.cluster.submit(self.make, seed, pure=False) for seed in self.seeds]


def _wait_for_a_worker(client: Cluster) -> None:
    try:
        client.wait_for_workers(1, timeout=SECONDS_TO_CONNECT)
    except TimeoutError:
        raise InputError(f"The Dask scheduler at {quote(client.scheduler.address)} has no workers.") from None


@contextmanager
def cluster_at(scheduler: str | None) -> Iterator[Cluster]:
    """A client for the Dask scheduler at this address, or ``None`` if there is no address."""
    if scheduler is None:
        yield None
        return
    import asyncio

    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("A scheduler needs Dask. Install casebayes with its [cluster] extra.") from None

    async def greet() -> None:
        # The client's own time limit does not cover a port that is open but silent.
        probe = Client(scheduler, asynchronous=True, set_as_default=False)
        try:
            await asyncio.wait_for(probe, SECONDS_TO_CONNECT)
        finally:
            await probe.close()

    try:
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, greet()).result()
        client = Client(scheduler, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"No Dask scheduler answers at {quote(scheduler)}. {error}".strip()) from error
    with client:
        _wait_for_a_worker(client)
        try:
            yield client
        except KilledWorker as error:
            raise InputError(
                "One part of the work killed every worker that tried it. Give them more memory."
            ) from error
