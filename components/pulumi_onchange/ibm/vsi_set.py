"""VsiSet: IBM Cloud virtual servers across subnets."""

import pulumi

from ..common.words import Intent
from ..component.base import Component
from ..component.definition import ComponentDefinition
from .vsi_members import layout, renamed_subnets
from .vsi_set_args import CHECKS, INSTANCE, OWNED, VsiSetArgs


class VsiSet(Component):
    """IBM Cloud VPC instances whose addresses and data volumes outlive them."""

    instance_ids: pulumi.Output[dict[str, str]]
    """Instance ids by member."""
    private_ips: pulumi.Output[dict[str, str]]
    """Reserved addresses by member."""
    floating_ips: pulumi.Output[dict[str, str]]
    """Floating addresses by member."""
    secondary_ips: pulumi.Output[dict[str, dict[str, str]]]
    """The addresses of secondary interfaces, by member and subnet."""
    secondary_floating_ips: pulumi.Output[dict[str, dict[str, str]]]
    """Their floating addresses, by member and subnet."""
    load_balancer_hostnames: pulumi.Output[dict[str, str]]
    """By the load balancer's key."""

    _definition = ComponentDefinition(
        INSTANCE,
        {
            "image": (Intent.REPLACE, Intent.IGNORE),
            "user_data": (Intent.REPLACE, Intent.IGNORE),
            "profile": (Intent.IN_PLACE, Intent.REPLACE, Intent.IGNORE),
            "ssh_keys": (Intent.IGNORE, Intent.REPLACE),
        },
        VsiSetArgs,
        CHECKS,
        layout,
        lambda args: ["subnets[*].zone", "secondary_subnets[*].zone"] if args.get("secondary_subnets") else [],
        lambda _: OWNED,
        refusals=renamed_subnets,
    )

    def __init__(self, name: str, args: VsiSetArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        self.instances = self._declare(name, args, opts)
        """The `ibm.IsInstance` resources by member."""
