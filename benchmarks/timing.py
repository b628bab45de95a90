"""What the benchmarks share."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil

TRAIN = Path(__file__).parents[1] / "train"
COMMAND = str(Path(sys.executable).with_name("sketchflow"))


def seconds(work: Callable[[], object], repeats: int = 7, warm: bool = True) -> float:
    """The median."""
    times = []
    for _ in range(repeats + warm):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times[warm:])


def process(command: Sequence[str | Path], folder: str | None = None) -> tuple[float, float]:
    """Seconds, and the highest resident memory in MB, sampled every 10 ms."""
    began, peak = time.perf_counter(), 0
    child = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while child.poll() is None:
        peak = max(peak, child.memory_info().rss)
        time.sleep(0.01)
    return time.perf_counter() - began, peak / 2**20


def show(work: str, result: str) -> None:
    print(f"| {work} | {result} |", flush=True)
