"""`make demo`: a new image for a busy Slurm cluster, on the real Pulumi engine with stand-ins for the rest."""

import shlex
import sys

import yaml
from rich.console import Console

from .slurm_stand_in import Slurm
from .workbench import Workbench, examples

_BUSY, _IDLE = "hpc-compute-0", ["hpc-compute-1", "hpc-compute-2"]
_DAY = 24 * 3600
_ROLL = ("roll", "general/*", "--no-wait", "--yes")
console = Console(highlight=False, markup=False)


def main() -> None:
    with examples() as bench:
        _chapter(
            "A Slurm cluster of one login node and three compute nodes",
            "Pulumi's engine and onchange are real.\nOpenStack and Slurm's commands are stand-ins.",
        )
        slurm = Slurm(bench.folder / "slurm", [_BUSY, *_IDLE])
        _drain_through(slurm, bench)
        bench.run("pulumi", "stack", "init", "slurm")
        console.print(f"{len(bench.up('slurm'))} resources were created, under the policy pack.")

        _chapter("1. A wipe is blocked", "The image is changed. The login node is set to take that in place.")
        bench.edit("slurm", "rocky-9.5", "rocky-9.6")
        _onchange(bench, "review", status=1)

        _chapter("2. The image is deferred", "We want that wipe, so we update. The compute nodes ignore a new image.")
        console.print("\n$ pulumi up", style="bold")
        for entry in bench.up("slurm"):
            console.print(f"The cloud's log: {entry['action']} {entry['name']}")
        _onchange(bench, "status")

        _chapter("3. A roll passes a busy node", f"{_BUSY} runs a job, and the other two are idle.")
        slurm.set(_BUSY, job=_DAY)
        _onchange(bench, *_ROLL, status=3)

        _chapter("4. The busy node follows", "Its job has ended. The same command runs again, as it would from cron.")
        slurm.set(_BUSY, job=None)
        _onchange(bench, *_ROLL)
        _onchange(bench, "status")


def _drain_through(slurm: Slurm, bench: Workbench) -> None:
    file = bench.folder / "stacks" / "Pulumi.slurm.yaml"
    stack = yaml.safe_load(file.read_text())
    compute = stack["config"]["onchange-examples:groups"]["general"]
    compute |= {"max_unavailable": 2, "rollout": {"slurm": {"via": slurm.via}}}
    # Their attachments would double the length of each review.
    del compute["extra_volumes"]
    file.write_text(yaml.safe_dump(stack))


def _chapter(title: str, lead: str) -> None:
    console.print(f"\n{title}", style="bold blue")
    console.print(lead, style="dim")


def _onchange(bench: Workbench, *words: str, status: int = 0) -> None:
    console.print(f"\n$ onchange {shlex.join(words)}", style="bold")
    terminal = {"COLUMNS": str(console.width)} | ({"FORCE_COLOR": "1"} if console.is_terminal else {})
    sys.stdout.write(bench.run("onchange", *words, status=status, **terminal))


if __name__ == "__main__":
    main()
