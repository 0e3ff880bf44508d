"""Records what the repository keeps from real runs: `states` for a release, or the docs' `report`."""

import json
import shutil
import sys

from rich.console import Console
from rich.text import Text

from pulumi_onchange import __version__

from .workbench import PACK, ROOT, Workbench, examples


def record_states(bench: Workbench) -> None:
    folder = ROOT / "tests" / "release" / "states" / __version__
    # A release's states are the evidence for later releases, so they are never written again.
    folder.mkdir(parents=True)
    for settings in sorted((ROOT / "stacks").glob("Pulumi.*.yaml")):
        stack = settings.name.split(".")[1]
        bench.run("pulumi", "stack", "init", stack)
        bench.up(stack)
        state = json.loads(bench.run("pulumi", "stack", "export", "--stack", stack))
        for resource in state["deployment"]["resources"]:
            # These hold paths of the recording machine.
            for key in ("sourcePosition", "stackTrace"):
                resource.pop(key, None)
        (folder / f"{stack}.json").write_text(json.dumps(state, indent=1) + "\n")
        shutil.copy(settings, folder)


def sample_report(bench: Workbench, style: str) -> str:
    """The review of a new image and a new flavor for the slurm stack."""
    if not (bench.folder / "preview.json").exists():
        bench.run("pulumi", "stack", "init", "slurm")
        bench.edit("slurm", "[compute-0, compute-1, compute-2]", str([f"compute-{n}" for n in range(12)]))
        bench.up("slurm")
        bench.edit("slurm", "rocky-9.5", "rocky-9.6")
        bench.edit("slurm", "m1.large", "m1.xlarge")
        bench.run("onchange", "review", "--policy-pack", PACK, "--save=preview.json", status=1)
    flags = ("--preview=preview.json", f"--format={style}")
    return bench.run("onchange", "review", *flags, status=1, COLUMNS="104", FORCE_COLOR="1")


def record_report(bench: Workbench) -> None:
    console = Console(record=True, width=104)
    console.print(Text.from_ansi(sample_report(bench, "text").rstrip()))
    picture = console.export_svg(title="onchange review")
    start, end = picture.index("@font-face"), picture.index(".terminal-", picture.index("@font-face"))
    (ROOT / "docs" / "review.svg").write_text(picture[:start] + picture[end:])
    print("For docs/tasks/pull-requests.md:", sample_report(bench, "markdown"), sep="\n\n")


if __name__ == "__main__":
    with examples() as workbench:
        {"states": record_states, "report": record_report}[sys.argv[1]](workbench)
