"""`make bench`: how near `onchange roll` comes to the best schedule, and what one member of a large stack costs."""

import os
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

from .slurm_stand_in import Slurm
from .timing import HEADING, Cost, compare, measure
from .workbench import Workbench, examples

MEMBERS, LIMIT, GOAL = 100, 10, 1.15
SHORT_SECONDS = 60 * float(os.environ.get("DRAIN_SCALE", 1))
LARGE_STACK, LARGE_GOAL = 500, 1.5
_UP = ("pulumi", "up", "--yes", "--non-interactive")


def write(bench: Workbench, nodes: int, image: str, **more: object) -> None:
    group = {
        "cluster_name": "hpc",
        "nodes": [f"n{index}" for index in range(nodes)],
        "image_id": image,
        "flavor": "small",
        "networks": [{"name": "net", "network_id": "net"}],
        "on_change": {"image": "ignore"},
    }
    program = f"from pulumi_onchange import ComputeGroup\n\nComputeGroup('general', {group | more!r})\n"
    (bench.folder / "stacks" / "__main__.py").write_text(program)


def deploy_with_a_deferred_image(bench: Workbench, stack: str, nodes: int, **more: object) -> None:
    bench.run("pulumi", "stack", "init", stack)
    for image in ("old", "newer"):
        write(bench, nodes, image, **more)
        bench.run(*_UP, "--skip-preview", PULUMI_SKIP_CHECKPOINTS="true")


def timed(bench: Workbench, *command: str) -> Cost:
    return measure(*command, cwd=bench.folder, env=bench.sandbox.env)


def busy_cluster(bench: Workbench) -> None:
    """Each node works on for its time from when it is drained, as one does that is never short of jobs."""
    lengths = [SHORT_SECONDS * (10 if index < MEMBERS // 10 else 1) for index in range(MEMBERS)]
    random.Random(0).shuffle(lengths)
    slurm = Slurm(bench.folder / "slurm", [f"hpc-n{index}" for index in range(MEMBERS)])
    for index, seconds in enumerate(lengths):
        slurm.set(f"hpc-n{index}", job=seconds)
    deploy_with_a_deferred_image(bench, "busy", MEMBERS, max_unavailable=LIMIT, rollout={"slurm": {"via": slurm.via}})
    locks, samples = Path(bench.sandbox.env["PULUMI_BACKEND_URL"].removeprefix("file://"), ".pulumi", "locks"), []
    with ThreadPoolExecutor() as pool:
        rolling = pool.submit(timed, bench, "onchange", "roll", "general/*", "--yes")
        while not rolling.done():
            samples.append(any(locks.rglob("*.json")))
            time.sleep(0.5)
    # No order is quicker than one that keeps every slot busy to the end, with changes that take no time.
    ours, best = rolling.result().seconds, sum(lengths) / LIMIT
    work = f"Roll of {MEMBERS} busy members, with the stack locked for {sum(samples) / len(samples):.0%} of it"
    verdict = "missed" if ours > GOAL * best else "met"
    print(f"| {work} | {ours:.1f} s | {best:.1f} s | {ours / best:.2f} | {GOAL}, {verdict} |")


def one_of_many(bench: Workbench) -> None:
    deploy_with_a_deferred_image(bench, "large", LARGE_STACK)
    nodes = count()

    def roll() -> Cost:
        return timed(bench, "onchange", "roll", f"n{next(nodes)}", "--yes")

    compare(f"Roll of one member in {LARGE_STACK}, against `pulumi up`", LARGE_GOAL, roll, lambda: timed(bench, *_UP))
    compare("The same, against `--skip-preview`", LARGE_GOAL, roll, lambda: timed(bench, *_UP, "--skip-preview"))


def main(wanted: list[str]) -> None:
    with examples() as bench:
        print(HEADING)
        for part in (one_of_many, busy_cluster):
            if not wanted or part.__name__ in wanted:
                part(bench)


if __name__ == "__main__":
    main(sys.argv[1:])
