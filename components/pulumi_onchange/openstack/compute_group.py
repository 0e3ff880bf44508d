"""ComputeGroup: a Slurm node group on OpenStack."""

from typing import Any

import pulumi

from ..common.words import Intent
from ..component.base import Component
from ..component.definition import ComponentDefinition
from .compute_group_args import CHECKS, ComputeGroupArgs, owned
from .nodes import SERVER, layout


class ComputeGroup(Component):
    """A group of OpenStack servers whose ports and volumes outlive them, with its Ansible inventory."""

    inventory: pulumi.Output[dict[str, Any]]
    """The group's Ansible inventory. Its `image_id` is the target image, whatever the intent."""
    instance_ids: pulumi.Output[dict[str, str]]
    """Server ids by node."""

    _definition = ComponentDefinition(
        SERVER,
        {
            "image": (Intent.REPLACE, Intent.IN_PLACE, Intent.IGNORE),
            "user_data": (Intent.REPLACE, Intent.IGNORE),
            "flavor": (Intent.IN_PLACE, Intent.REPLACE, Intent.IGNORE),
            "key_pair": (Intent.REPLACE, Intent.IGNORE),
        },
        ComputeGroupArgs,
        CHECKS,
        layout,
        decisive=lambda _: ["floating_ips[*]"],
        unread=(
            *("user_data", "node_user_data[*]", "additional_cloud_config"),
            *("networks[*].subnet_id", "networks[*].ip_addresses[*]"),
        ),
        owned=owned,
    )

    def __init__(self, name: str, args: ComputeGroupArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        self.servers = self._declare(name, args, opts)
        """The `openstack.compute.Instance` resources by node."""
