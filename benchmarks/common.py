"""Timing and printing that the benchmarks share."""

import time
from typing import NamedTuple


class Timing(NamedTuple):
    wall: float
    cpu: float


def timed(job, repeats=1):
    """The job's answer, and the least wall and CPU seconds that it took."""
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        answer = job()
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return answer, Timing(min(walls), min(cpus))


def report(job, peer, ours, theirs):
    print(
        f"{job}: {theirs.wall / ours.wall:,.1f} times {peer} ({theirs.cpu / ours.cpu:,.1f} by CPU time); "
        f"{ours.wall:.3g} s against {theirs.wall:.3g} s",
        flush=True,
    )
