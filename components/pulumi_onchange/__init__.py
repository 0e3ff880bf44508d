"""Decide what a changed image, user data or shape does to a machine.

Names load on first use, so that the policy pack and the review import neither Pulumi's SDK nor a cloud's.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .catalog.words import Effect as Effect
    from .catalog.words import Intent as Intent
    from .core.arguments import ArgumentError as ArgumentError
    from .core.raw import attest as attest
    from .core.raw import lifecycle as lifecycle
    from .gcp.instance_set import GceInstanceSet as GceInstanceSet
    from .gcp.instance_set_args import GceInstanceSetArgs as GceInstanceSetArgs
    from .gcp.node_pool import GkeNodePool as GkeNodePool
    from .gcp.node_pool_args import GkeNodePoolArgs as GkeNodePoolArgs
    from .ibm.bare_metal import BareMetalServer as BareMetalServer
    from .ibm.bare_metal_args import BareMetalServerArgs as BareMetalServerArgs
    from .ibm.landing_zone import LandingZoneArgs as LandingZoneArgs
    from .ibm.landing_zone import landing_zone_sets as landing_zone_sets
    from .ibm.vsi_set import VsiSet as VsiSet
    from .ibm.vsi_set_args import VsiSetArgs as VsiSetArgs
    from .openstack.compute_group import ComputeGroup as ComputeGroup
    from .openstack.compute_group_args import ComputeGroupArgs as ComputeGroupArgs
    from .openstack.inventory import inventory_yaml as inventory_yaml
    from .openstack.inventory import merge_inventories as merge_inventories
else:
    _MODULES = {
        "Effect": "catalog.words",
        "Intent": "catalog.words",
        "ArgumentError": "core.arguments",
        "attest": "core.raw",
        "lifecycle": "core.raw",
        "GceInstanceSet": "gcp.instance_set",
        "GceInstanceSetArgs": "gcp.instance_set_args",
        "GkeNodePool": "gcp.node_pool",
        "GkeNodePoolArgs": "gcp.node_pool_args",
        "BareMetalServer": "ibm.bare_metal",
        "BareMetalServerArgs": "ibm.bare_metal_args",
        "LandingZoneArgs": "ibm.landing_zone",
        "landing_zone_sets": "ibm.landing_zone",
        "VsiSet": "ibm.vsi_set",
        "VsiSetArgs": "ibm.vsi_set_args",
        "ComputeGroup": "openstack.compute_group",
        "ComputeGroupArgs": "openstack.compute_group_args",
        "inventory_yaml": "openstack.inventory",
        "merge_inventories": "openstack.inventory",
    }
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)
