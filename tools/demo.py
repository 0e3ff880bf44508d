"""`make demo`: four changes and one mistake, on the real Pulumi engine with stand-in clouds."""

import sys

import yaml
from rich.console import Console

from . import demo_drain
from .workbench import NO_HOOKS, PACK, Workbench, examples

_WORDS = {"create": "[green]created[/]", "delete": "[red]deleted[/]", "rebuild": "[red]rebuilt, disk wiped[/]"}
_RAW_SERVER = """\
import pulumi_openstack as openstack

openstack.compute.Instance("bastion", image_id="rocky-9.5", flavor_name="m1.small")
"""
console = Console(highlight=False)


def main() -> None:
    with examples() as bench:
        _chapter("Deploy three stacks under the policy pack", "The engine is real; the clouds are stand-ins.")
        for stack in ("slurm", "gke", "landing-zone"):
            bench.run("pulumi", "stack", "init", stack)
            console.print(f"  {stack}: {len(bench.up(stack))} created, no violations")

        _chapter("A new image for a Slurm cluster", "Compute nodes ignore it. The login node takes it in place.")
        bench.edit("slurm", "rocky-9.5", "rocky-9.6")
        _review(bench, "slurm")
        console.print("  The wipe is wanted here, so we go on.")
        _update(bench, "slurm")
        inventory = yaml.safe_load(bench.run("pulumi", "stack", "output", "inventory", "--stack", "slurm"))
        target = inventory["hpc_general"]["vars"]["image_id"]
        console.print(f"  The inventory tells Slurm to move the compute nodes to [bold]{target}[/] between jobs.")

        _chapter("A new secondary boot disk for a GKE pool", "The new pool gets a fresh name, and comes first.")
        bench.edit("gke", "models-v1", "models-v2")
        _update(bench, "gke")

        _chapter("New user data for one VPC of an IBM landing zone", "One at a time, keeping addresses and volumes.")
        bench.edit("landing-zone", "nginx", "caddy")
        _update(bench, "landing-zone")

        _chapter("A new image for nodes that run jobs", "Two at a time, drained first. A long job holds up no other.")
        _drain(bench)

        _chapter("A raw instance with no intent", "The pack stops it, and gives the line to add.")
        (bench.folder / "stacks" / "__main__.py").write_text(_RAW_SERVER)
        bench.run("pulumi", "stack", "init", "raw")
        _review(bench, "raw")


def _chapter(title: str, lead: str) -> None:
    console.print(f"\n[bold blue]{title}[/]\n[dim]{lead}[/]")


def _review(bench: Workbench, stack: str) -> None:
    """The demo reviews only what the gate or the pack blocks."""
    console.print("\n[bold]$ onchange review[/]")
    terminal = {"COLUMNS": str(console.width)} | ({"FORCE_COLOR": "1"} if console.is_terminal else {})
    command = ("onchange", "review", "--stack", stack, "--policy-pack", PACK)
    sys.stdout.write(bench.run(*command, status=1, **terminal))


def _drain(bench: Workbench) -> None:
    if bench.has_recent_cli():
        console.print("\n[bold]$ pulumi up[/]")
        entries = demo_drain.on_the_engine(bench)
    else:
        console.print(f"[yellow]{NO_HOOKS}[/]")
        console.print("So here the rollout's own scheduler runs the commands without Pulumi, and replaces no server.")
        entries = demo_drain.without_the_engine(bench)
    for entry in entries:
        console.print(f"  {entry['name']}: {_WORDS.get(entry['action'], entry['action'])}")


def _update(bench: Workbench, stack: str) -> None:
    console.print("\n[bold]$ pulumi up[/]")
    for entry in bench.up(stack):
        console.print(f"  {entry['name']}: {_WORDS.get(entry['action'], entry['action'])}")
    console.print("  [dim]Nothing else was touched.[/]")


if __name__ == "__main__":
    main()
