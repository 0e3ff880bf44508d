"""Previews, updates and the review on the real engine. Arguments pick among `previews`, `updates` and `review`."""

import json
import shutil
import sys
from functools import partial
from itertools import cycle
from pathlib import Path

from .timing import HEADING, Run, compare, measure
from .workbench import PACK, Workbench, examples

_UP = ("pulumi", "up", "--yes", "--skip-preview")
_NO_CHECKPOINTS = {"PULUMI_SKIP_CHECKPOINTS": "true"}
_IDLE_PACK = """\
import sys

from pulumi_policy import PolicyPack, ResourceValidationPolicy

# The engine waits for the line that has the pack's port.
sys.stdout.reconfigure(line_buffering=True)
PolicyPack("idle", [ResourceValidationPolicy("nothing", "Does nothing.", lambda args, report: None)])
"""


def _run(bench: Workbench, *command: str | Path, **env: str) -> Run:
    return partial(measure, *command, cwd=bench.folder, env=bench.sandbox.env | env)


def previews(bench: Workbench) -> None:
    idle = bench.folder / "idle"
    idle.mkdir()
    (idle / "PulumiPolicy.yaml").write_text("runtime: python\n")
    (idle / "__main__.py").write_text(_IDLE_PACK)

    def preview(program: str, *flags: str | Path, **env: str) -> Run:
        return _run(bench, "pulumi", "preview", *flags, **{"BENCH_PROGRAM": program, "BENCH_NODES": "500", **env})

    for suffix, env in (("", {}), (", no checkpoints", _NO_CHECKPOINTS)):
        group, loop = preview("group", **env), preview("loop", **env)
        compare(f"Preview of 500 nodes{suffix}", 0.6, group, loop)
        compare(f"With `max_unavailable=10`{suffix}", 0.6, preview("group", BENCH_LIMIT="10", **env), loop)
        packed = preview("group", "--policy-pack", PACK, **env), preview("loop", "--policy-pack", idle, **env)
        compare(f"Under the pack{suffix}", 0.6, *packed)
        compare(f"The loop with our settings{suffix}", None, preview("tuned", **env), loop)
        compare(f"Bare gRPC, which is the floor{suffix}", None, preview("floor", **env), loop)
    # With checkpoints the engine's own time is quadratic, and one such preview would take most of an hour.
    large = preview("group", BENCH_NODES="5000", **_NO_CHECKPOINTS)
    compare("Preview of 5,000 nodes against 500, no checkpoints", 12, large, group, memory=True)


def updates(bench: Workbench) -> None:
    def update(program: str, nodes: int) -> Run:
        """Deploys a stack, and gives a run that resizes one of its nodes each time."""
        stack, flavors = f"{program}-{nodes}", cycle(("large", "small"))
        env = {"BENCH_PROGRAM": program, "BENCH_NODES": str(nodes)}
        bench.run("pulumi", "stack", "init", stack)
        # The first update is not measured, and would write the whole state again for each resource.
        bench.run(*_UP, status=0, **_NO_CHECKPOINTS, **env)
        return lambda: _run(bench, *_UP, "--stack", stack, BENCH_FLAVOR=next(flavors), **env)()

    group = update("group", 500)
    compare("Update of one node in 500", 0.7, group, update("loop", 500))
    compare("Update of one node in 5,000, against 500", 12, update("group", 5000), group, memory=True)


def review(bench: Workbench) -> None:
    """Of a real preview of a new image for 50 deployed nodes, its steps copied under 100 names."""
    saved, env = bench.folder / "preview.json", {"BENCH_PROGRAM": "group", "BENCH_NODES": "50"}
    bench.run(*_UP, status=0, **env)
    bench.run("onchange", "review", "--no-gate", "--save", saved, status=0, BENCH_IMAGE="image-2", **env)
    preview = json.loads(saved.read_text())
    steps = json.dumps([step for step in preview["steps"] if "$openstack:" in step["urn"]])
    preview["steps"] = [step for copy in range(100) for step in json.loads(steps.replace("::general", f"::g{copy}"))]
    saved.write_text(json.dumps(preview))
    ours = _run(bench, "onchange", "review", "--no-gate", "--preview", saved, "--format", "markdown")
    parse = _run(bench, "python", "-c", f"import json; json.load(open({str(saved)!r}, 'rb'))")
    compare("Review of 10,000 resources", 4, ours, parse)


def main() -> None:
    parts = {part.__name__: part for part in (previews, updates, review)}
    print(HEADING)
    for name in sys.argv[1:] or parts:
        with examples() as bench:
            shutil.copy(Path(__file__).with_name("bench_program.py"), bench.folder / "stacks" / "__main__.py")
            bench.run("pulumi", "stack", "init", "bench")
            parts[name](bench)


if __name__ == "__main__":
    main()
