"""Instances that a changed startup script recreates."""

import pulumi
from settings import each

from pulumi_onchange import GceInstanceSet

sets = {name: GceInstanceSet(name, args) for name, args in each("sets").items()}

pulumi.export("instance_ids", {name: instances.instance_ids for name, instances in sets.items()})
pulumi.export("pending", {name: instances.pending for name, instances in sets.items()})
