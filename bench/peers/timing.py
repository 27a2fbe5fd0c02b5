"""The peers' stopwatch. It follows src/timing.cpp, so that both sides are timed alike."""

import math
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

SHORTEST_SAMPLE_SECONDS = 0.01
FEWEST_SAMPLES = 5
WARM_UP_SHARE = 0.25


def median_seconds(run: Callable[[int], None], seconds: float, slow: float = math.inf) -> float:
    """Times one call. `run(n)` makes n calls and returns when their results are ready.

    If the second call takes more than `slow` seconds, it is the only sample.
    """

    def time_calls(calls: int) -> float:
        start = time.perf_counter()
        run(calls)
        return time.perf_counter() - start

    run(1)  # compiles, and fills the allocator
    if (second := time_calls(1)) > slow:
        return second
    calls, spent = 1, 0.0
    while spent < WARM_UP_SHARE * seconds:
        took = time_calls(calls)
        spent += took
        if took < SHORTEST_SAMPLE_SECONDS:
            calls *= 2

    samples: list[float] = []
    while len(samples) < FEWEST_SAMPLES or sum(samples) < seconds:
        samples.append(time_calls(calls))
    return statistics.median(samples) / calls


def peak_resident_mb() -> float:
    """0 where the system does not tell."""
    status = Path("/proc/self/status")
    found = re.search(r"^VmHWM:\s*(\d+)", status.read_text() if status.exists() else "", re.MULTILINE)
    return int(found[1]) * 1024 / 1e6 if found else 0
