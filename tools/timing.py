"""How every benchmark measures: medians of paired runs, of which each pair runs back to back."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

PAIRS = int(os.environ.get("PAIRS", 3))
HEADING = "| Work | Ours | Baseline | Ratio | Goal |\n|---|---|---|---|---|"
_COMPILED = {"PYTHONDONTWRITEBYTECODE": ""}
"""An installed package is compiled once, so the checkout must be too."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest single process."""
    all_megabytes: float
    """The peak of all the processes together, in samples taken once a second."""


Run = Callable[[], Cost]


def measure(*command: str | Path, cwd: Path, env: Mapping[str, str], status: int = 0) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=cwd, env={**env, **_COMPILED}, stdout=subprocess.DEVNULL)
    samples, has_ended = [0], threading.Event()
    threading.Thread(target=_sample_memory, args=(psutil.Process(process.pid), samples, has_ended)).start()
    try:
        _, ended, usage = os.wait4(process.pid, 0)
    finally:
        has_ended.set()
    process.returncode = os.waitstatus_to_exitcode(ended)
    if process.returncode != status:
        raise SystemExit(f"{command} exited with {process.returncode}")
    largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, largest / 1e6, max(samples) / 1e6)


def _sample_memory(process: psutil.Process, samples: list[int], has_ended: threading.Event) -> None:
    while not has_ended.wait(1):
        with suppress(psutil.NoSuchProcess):
            samples.append(sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))


def compare(work: str, goal: float | None, ours: Run, baseline: Run) -> None:
    """Prints a row of the table."""
    pairs = [(ours().seconds, baseline().seconds) for _ in range(PAIRS)]
    own, other = (median(side) for side in zip(*pairs, strict=True))
    ratio = median(a / b for a, b in pairs)
    print(f"| {work} | {own:.1f} s | {other:.1f} s | {ratio:.2f} | {_verdict(ratio, goal)} |", flush=True)


def alone(work: str, run: Run, most_megabytes: int | None = None) -> None:
    """Prints a row with no baseline."""
    seconds, largest, together = (median(kind) for kind in zip(*(run() for _ in range(PAIRS)), strict=True))
    cost = f"{seconds:.1f} s, {largest:.0f} MB, {together:.0f} MB in all"
    print(f"| {work} | {cost} | | | {_verdict(largest, most_megabytes)} |", flush=True)


def _verdict(figure: float, goal: float | None) -> str:
    return f"{goal}, {'met' if figure <= goal else 'missed'}" if goal else ""
