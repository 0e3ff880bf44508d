"""Runs the example that the stack's `program` setting names, or else the one named like the stack."""

from importlib import import_module

import pulumi

from pulumi_onchange import attest

PROGRAMS = ("slurm", "gke", "landing-zone", "gce", "bare-metal")

program = pulumi.Config().get("program") or pulumi.get_stack()
if program not in PROGRAMS:
    raise pulumi.RunError(f"Run `pulumi config set program NAME`, with one of: {', '.join(PROGRAMS)}.")
attest()
import_module(program.replace("-", "_"))
