"""Interleaved timing: engines take short turns, so that a change in load affects all alike."""

import gc
from collections.abc import Callable
from time import perf_counter

import numpy as np

from engine import Array

TURN_SECONDS = 0.01


def turn(run: Callable[[], None]) -> list[float]:
    run()  # The engine before has emptied the caches.
    times = []
    deadline = perf_counter() + TURN_SECONDS
    end = 0.0
    while end < deadline:
        start = perf_counter()
        run()
        end = perf_counter()
        times.append(end - start)
    return times


def interleave(runs: list[Callable[[], None]], rounds: int) -> list[Array]:
    """The milliseconds that each call took, for each of `runs`."""
    times: list[list[float]] = [[] for _ in runs]
    random = np.random.default_rng(0)
    gc.disable()
    for _ in range(rounds):
        for index in random.permutation(len(runs)):
            times[index] += turn(runs[index])
    gc.enable()
    return [1000 * np.array(seconds) for seconds in times]
