"""The demo's drain: three nodes take a new image, two at a time, while one of them has a long job."""

import asyncio
import json
import sys
from collections.abc import Iterator

from pulumi_onchange.common.words import Effect
from pulumi_onchange.rollout.drivers import Commands, Host
from pulumi_onchange.rollout.members import ScheduledMember
from pulumi_onchange.rollout.scheduler import Budget

from .workbench import Workbench

NODES, LIMIT = ["busy", "idle-0", "idle-1"], 2
# The job on `busy` stands for a long one: it ends once the last of the other nodes is ready.
_COMMAND = """\
import json, os, pathlib, sys, time

step, folder, journal = sys.argv[1], *map(pathlib.Path, sys.argv[2:])
node = os.environ["ONCHANGE_MEMBER"]

def note(action):
    with journal.open("a") as file:
        print(json.dumps({"name": f"batch-{node}", "action": action}), file=file)

if step == "drain":
    if node == "busy":
        note("draining, a job is running")
        while not (folder / "idle-1.ready").exists():
            time.sleep(0.1)
    note("drained")
elif os.environ["ONCHANGE_EFFECT"] != "none":
    note("ready")
    (folder / f"{node}.ready").touch()
"""


def on_the_engine(bench: Workbench) -> list[dict[str, str]]:
    """What the commands and the cloud did, in order."""

    def update(image: str) -> list[dict[str, str]]:
        args = {
            "cluster_name": "batch",
            "nodes": NODES,
            "image_id": image,
            "flavor": "m1.large",
            "networks": [{"name": "cluster", "network_id": "cluster-network"}],
            "max_unavailable": LIMIT,
            "rollout": {"drain": drain, "ready": ready, "timeout_seconds": 300},
        }
        program = f"from pulumi_onchange import ComputeGroup\n\nComputeGroup('batch', {args!r})\n"
        (bench.folder / "stacks" / "__main__.py").write_text(program)
        return bench.up("drain")

    drain, ready = _commands(bench)
    bench.run("pulumi", "stack", "init", "drain")
    update("rocky-9.5")
    return update("rocky-9.6")


def without_the_engine(bench: Workbench) -> list[dict[str, str]]:
    """The same scheduler and commands, called directly. No server is there to be replaced."""
    drain, ready = _commands(bench)
    drivers, journal = [Commands(drain, ready)], bench.sandbox.cloud.store.journal
    before = len(journal.read_text().splitlines())

    async def see_through(budget: Budget, scheduled: ScheduledMember) -> None:
        async with budget.turn(scheduled):
            await budget.disturb(scheduled, Effect.REPLACE)
            await budget.recover(scheduled, scheduled.effect or Effect.NONE)

    async def roll() -> None:
        budget = Budget(LIMIT)
        budget.members += [
            ScheduledMember("The demo", Host(node, node, "", lambda _: None), drivers, 300) for node in NODES
        ]
        await asyncio.gather(*(see_through(budget, scheduled) for scheduled in budget.members))

    asyncio.run(roll())
    return [json.loads(line) for line in journal.read_text().splitlines()[before:]]


def _commands(bench: Workbench) -> Iterator[list[str]]:
    for step in ("drain", "ready"):
        yield [sys.executable, "-c", _COMMAND, step, str(bench.folder), str(bench.sandbox.cloud.store.journal)]
