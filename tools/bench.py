"""`make bench`: medians of paired runs on the real engine. Each pair runs back to back."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .workbench import PACK, Workbench, examples

PAIRS = int(os.environ.get("PAIRS", 3))
_COMPILED = {"PYTHONDONTWRITEBYTECODE": ""}
"""An installed package is compiled once, so the checkout must be too."""
_IDLE_PACK = """\
from pulumi_policy import PolicyPack, ResourceValidationPolicy

PolicyPack("idle", [ResourceValidationPolicy("nothing", "Does nothing.", lambda args, report: None)])
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest single process."""


def measure(bench: Workbench, *command: str | Path, **env: str) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=bench.folder, env=bench.sandbox.env | _COMPILED | env, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def compare(
    work: str, goal: float, ours: Callable[[], Cost], baseline: Callable[[], Cost], memory: bool = False
) -> None:
    pairs = [(ours(), baseline()) for _ in range(PAIRS)]
    for index, unit in enumerate(("s", "MB")[: 1 + memory]):
        own, other = (median(pair[side][index] for pair in pairs) for side in (0, 1))
        ratio = median(a[index] / b[index] for a, b in pairs)
        verdict = "met" if ratio <= goal else "missed"
        print(f"| {work} | {own:.1f} {unit} | {other:.1f} {unit} | {ratio:.2f} | {goal}, {verdict} |", flush=True)


def main() -> None:
    with examples() as bench:
        shutil.copy(Path(__file__).with_name("bench_program.py"), bench.folder / "stacks" / "__main__.py")
        bench.run("pulumi", "stack", "init", "bench")
        idle = bench.folder / "idle"
        idle.mkdir()
        (idle / "PulumiPolicy.yaml").write_text("runtime: python\n")
        (idle / "__main__.py").write_text(_IDLE_PACK)

        def preview(program: str, nodes: int, *flags: str | Path, **env: str) -> Callable[[], Cost]:
            return partial(
                measure, bench, "pulumi", "preview", *flags, BENCH_PROGRAM=program, BENCH_NODES=str(nodes), **env
            )

        print("| Work | Ours | Baseline | Ratio | Goal |\n|---|---|---|---|---|")
        group, loop = preview("group", 500), preview("loop", 500)
        compare("Preview of 500 nodes", 0.6, group, loop)
        compare("With `max_unavailable=10`", 0.7, preview("group", 500, BENCH_WAVE="10"), loop)
        under_ours, under_idle = (
            preview("group", 500, "--policy-pack", PACK),
            preview("loop", 500, "--policy-pack", idle),
        )
        compare("Under the pack", 0.6, under_ours, under_idle)
        compare("5,000 nodes, against 500", 12, preview("group", 5000), group, memory=True)
        saved = _saved_preview(bench)
        parse = f"import json; json.load(open({str(saved)!r}, 'rb'))"
        review = partial(measure, bench, "onchange", "review", "--preview", saved, "--format", "markdown")
        compare("Review of 10,000 resources", 4, review, partial(measure, bench, "python", "-c", parse))


def _saved_preview(bench: Workbench) -> Path:
    """A real preview of a new image for 50 deployed nodes, its steps copied under 100 names."""
    saved, program = bench.folder / "preview.json", bench.folder / "stacks" / "__main__.py"
    env = {"BENCH_PROGRAM": "group", "BENCH_NODES": "50"}
    bench.run("pulumi", "up", "--yes", "--skip-preview", status=0, **env)
    program.write_text(program.read_text().replace('"image"', '"image-2"'))
    bench.run("onchange", "review", "--save", saved, status=0, **env)
    preview = json.loads(saved.read_text())
    steps = json.dumps([step for step in preview["steps"] if "$openstack:" in step["urn"]])
    preview["steps"] = [step for copy in range(100) for step in json.loads(steps.replace("::general", f"::g{copy}"))]
    saved.write_text(json.dumps(preview))
    return saved


if __name__ == "__main__":
    main()
