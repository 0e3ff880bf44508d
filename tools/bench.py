"""Previews, updates and the review on the real engine. Arguments pick among the parts, which `main` lists."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

from . import cloud_stand_in
from .timing import HEADING, Cost, Run, alone, compare, measure
from .workbench import PACK, Workbench, examples

_UP = ("pulumi", "up", "--yes", "--skip-preview")
_NO_CHECKPOINTS = {"PULUMI_SKIP_CHECKPOINTS": "true"}
_MEGABYTES_AT_5000 = 1500
_IDLE_PACK = """\
import sys

from pulumi_policy import PolicyPack, ResourceValidationPolicy

# The engine waits for the line that has the pack's port.
sys.stdout.reconfigure(line_buffering=True)
PolicyPack("idle", [ResourceValidationPolicy("nothing", "Does nothing.", lambda args, report: None)])
"""


def _run(bench: Workbench, *command: str | Path, **env: str) -> Run:
    return partial(measure, *command, cwd=bench.folder, env=bench.sandbox.env | env)


def _program(name: str, nodes: int) -> dict[str, str]:
    return {"BENCH_PROGRAM": name, "BENCH_NODES": str(nodes)}


def _preview(bench: Workbench, program: str, *flags: str | Path, **env: str) -> Run:
    return _run(bench, "pulumi", "preview", *flags, **_program(program, 500), **env)


def _first_update(program: str, nodes: int, **env: str) -> Run:
    """Each run has a cloud and a state of its own, so that none pays for what another has left."""

    def run() -> Cost:
        with _workbench() as bench:
            return _run(bench, *_UP, **_program(program, nodes), **env)()

    return run


def _edit(bench: Workbench, program: str, nodes: int, variable: str) -> Run:
    """Deploys a stack, and gives a run that sets the variable to a new value each time."""
    stack, numbers = f"{program}-{nodes}-{variable}", count()
    bench.run("pulumi", "stack", "init", stack)
    bench.run(*_UP, status=0, **_NO_CHECKPOINTS, **_program(program, nodes))
    return lambda: _run(bench, *_UP, "-s", stack, **_program(program, nodes), **{variable: f"v{next(numbers)}"})()


def previews(bench: Workbench) -> None:
    idle = bench.folder / "idle"
    idle.mkdir()
    (idle / "PulumiPolicy.yaml").write_text("runtime: python\n")
    (idle / "__main__.py").write_text(_IDLE_PACK)
    group, tuned, loop = (_preview(bench, program, **_NO_CHECKPOINTS) for program in ("group", "tuned", "loop"))
    compare("Preview of 500, no checkpoints, against the loop with our settings", 1.1, group, tuned)
    compare("The same, against the loop", None, group, loop)
    compare("Preview of 500, against the loop", 0.65, _preview(bench, "group"), _preview(bench, "loop"))
    packed = _preview(bench, "group", "--policy-pack", PACK), _preview(bench, "loop", "--policy-pack", idle)
    compare("Under the pack, against the loop under a pack that does nothing", 0.7, *packed)
    alone("Preview of 500 by bare gRPC, which is the floor", _preview(bench, "floor"))


def updates(bench: Workbench) -> None:
    compare("First update of 500, against the loop", 1, _first_update("group", 500), _first_update("loop", 500))
    group, loop = (partial(_edit, bench, program, 500) for program in ("group", "loop"))
    compare("Metadata edit of all 500, against the loop", 1, group("BENCH_OWNER"), loop("BENCH_OWNER"))
    compare("Resize of one in 500, against the loop", None, group("BENCH_FLAVOR"), loop("BENCH_FLAVOR"))


def checkpoints(bench: Workbench) -> None:
    """How much of a first update they are, and what a backend that takes a journal saves."""
    for nodes in (50, 500):
        alone(f"First update of {nodes}, no checkpoints", _first_update("group", nodes, **_NO_CHECKPOINTS))
    alone("First update of 50", _first_update("group", 50))
    with cloud_stand_in.journaling_backend() as backend:
        for suffix, env in (("", {}), (", no checkpoints", _NO_CHECKPOINTS)):
            update = _run(bench, *_UP, "-s", cloud_stand_in.STACK, **_program("group", 500), **backend, **env)
            alone(f"First update of 500 with a journal{suffix}", update)
    for program in ("group", "loop"):
        stack, kept = f"kept-{program}", {"PULUMI_DIY_BACKEND_RETAIN_CHECKPOINTS": "true"}
        bench.run("pulumi", "stack", "init", stack)
        bench.run(*_UP, status=0, **_program(program, 50), **kept)
        files = Path(bench.sandbox.env["PULUMI_BACKEND_URL"].removeprefix("file://")).rglob(f"{stack}.json.*[0-9]")
        print(f"| Checkpoints in a first update of 50, by the {program} | {len(list(files))} | | | |", flush=True)


def large(bench: Workbench) -> None:
    """With checkpoints, a first update of 5,000 nodes would take hours."""
    program = _program("group", 5000) | _NO_CHECKPOINTS
    alone("Preview of 5,000, no checkpoints", _run(bench, "pulumi", "preview", **program), _MEGABYTES_AT_5000)
    alone("First update of 5,000, no checkpoints", _first_update("group", 5000, **_NO_CHECKPOINTS), _MEGABYTES_AT_5000)
    alone("Resize of one in 5,000", _edit(bench, "group", 5000, "BENCH_FLAVOR"), _MEGABYTES_AT_5000)


def review(bench: Workbench) -> None:
    """Of a real preview of a new image for 50 deployed nodes, its steps copied under 100 names."""
    saved, env = bench.folder / "preview.json", _program("group", 50)
    bench.run(*_UP, status=0, **env)
    bench.run("onchange", "review", "--no-gate", "--save", saved, status=0, BENCH_IMAGE="image-2", **env)
    preview = json.loads(saved.read_text())
    steps = json.dumps([step for step in preview["steps"] if "$openstack:" in step["urn"]])
    preview["steps"] = [step for copy in range(100) for step in json.loads(steps.replace("::general", f"::g{copy}"))]
    saved.write_text(json.dumps(preview))
    ours = _run(bench, "onchange", "review", "--no-gate", "--preview", saved, "--format", "markdown")
    parse = _run(bench, "python", "-c", f"import json; json.load(open({str(saved)!r}, 'rb'))")
    compare("Review of 10,000 resources", 4, ours, parse)


@contextmanager
def _workbench() -> Iterator[Workbench]:
    with examples() as bench:
        shutil.copy(Path(__file__).with_name("bench_program.py"), bench.folder / "stacks" / "__main__.py")
        bench.run("pulumi", "stack", "init", "bench")
        yield bench


def main() -> None:
    parts = {part.__name__: part for part in (previews, updates, checkpoints, large, review)}
    print(HEADING)
    for name in sys.argv[1:] or parts:
        with _workbench() as bench:
            parts[name](bench)


if __name__ == "__main__":
    main()
