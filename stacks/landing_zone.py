"""A landing zone whose instances get their user data by VPC."""

import pulumi
from settings import config, with_secrets

from pulumi_onchange import VsiSet, landing_zone_sets

zone = landing_zone_sets(
    {
        "prefix": config.require("prefix"),
        "vpcs": config.require_object("vpcs"),
        "vsi": config.require_object("vsi"),
        "user_data": config.get_object("user_data") or {},
        "override": config.get("override"),
    }
)
sets = {name: VsiSet(name, with_secrets(args, "user_data", "vsi", "override")) for name, args in zone.items()}

pulumi.export("private_ips", {name: instances.private_ips for name, instances in sets.items()})
pulumi.export("pending", {name: instances.pending for name, instances in sets.items()})
