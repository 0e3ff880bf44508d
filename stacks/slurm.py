"""Slurm node groups that leave a new image for Slurm to roll out between jobs."""

import pulumi
from settings import each

from pulumi_onchange import ComputeGroup, inventory_yaml

groups = {name: ComputeGroup(name, args) for name, args in each("groups").items()}

pulumi.export("inventory", inventory_yaml(*(group.inventory for group in groups.values())))
pulumi.export("pending", {name: group.pending for name, group in groups.items()})
