"""`make bench`: how near a rollout with uneven drains comes to the best schedule."""

import heapq
import os
import random
import time
from collections.abc import Sequence

from .workbench import Workbench, examples

MEMBERS, LIMIT, GOAL = 40, 4, 1.15
SCALE = float(os.environ.get("DRAIN_SCALE", 1))
_DRAIN_SECONDS = (4, 6, 8, 12, 40)
"""Eight members have each, in a shuffled order: most jobs are short, and a few are long."""


def best_schedule(drains: Sequence[float]) -> float:
    """In this order, each member starts the moment that a slot is free, and nothing but its drain takes time."""
    slots = [0.0] * LIMIT
    for seconds in drains:
        heapq.heapreplace(slots, slots[0] + seconds)
    return max(slots)


def timed_update(bench: Workbench, **args: object) -> float:
    """From the start of `pulumi up` to its end."""
    group = {"cluster_name": "hpc", "image_id": "image", "networks": [{"name": "net", "network_id": "net"}], **args}
    program = f"from pulumi_onchange import ComputeGroup\n\nComputeGroup('general', {group!r})\n"
    (bench.folder / "stacks" / "__main__.py").write_text(program)
    start = time.perf_counter()
    bench.run("pulumi", "up", "--yes", "--skip-preview", PYTHONDONTWRITEBYTECODE="")
    return time.perf_counter() - start


def main() -> None:
    lengths = [seconds * SCALE for seconds in _DRAIN_SECONDS] * (MEMBERS // len(_DRAIN_SECONDS))
    random.Random(0).shuffle(lengths)
    drains = {f"n{index}": seconds for index, seconds in enumerate(lengths)}
    with examples() as bench:
        for node, seconds in drains.items():
            (bench.folder / node).write_text(f"{seconds:g}")
        fleet = {"nodes": list(drains), "max_unavailable": LIMIT}
        rollout = {"drain": ["sh", "-c", 'sleep "$(cat "$0/$ONCHANGE_MEMBER")"', str(bench.folder)]}
        bench.run("pulumi", "stack", "init", "rollout")
        timed_update(bench, **fleet, flavor="small", rollout=rollout)
        ours = timed_update(bench, **fleet, flavor="large", rollout=rollout)

    best = best_schedule(lengths)
    verdict = "met" if ours <= GOAL * best else "missed"
    print(f"| {MEMBERS} members, {LIMIT} at a time | Took | Best schedule | Ratio | Goal |\n|---|---|---|---|---|")
    print(f"| With `rollout` | {ours:.1f} s | {best:.1f} s | {ours / best:.2f} | {GOAL}, {verdict} |")


if __name__ == "__main__":
    main()
