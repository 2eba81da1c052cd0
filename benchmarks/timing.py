"""Timing that holds on a machine whose speed drifts."""

import time
from collections.abc import Callable

import numpy as np


def medians_s(*jobs: Callable[[], object], runs: int) -> list[float]:
    """The jobs take turns, so that a drift in the machine's speed affects all alike."""
    times = np.zeros((runs, len(jobs)))
    for run, job in np.ndindex(times.shape):
        start = time.perf_counter()
        jobs[job]()
        times[run, job] = time.perf_counter() - start
    return np.median(times, axis=0).tolist()
