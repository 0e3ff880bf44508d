"""Decide what a changed image, user data or shape does to a machine.

Names load on first use, so that the policy pack and the review import neither Pulumi's SDK nor a cloud's.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

__version__ = "0.3.0"

if TYPE_CHECKING:
    from .common.words import Effect as Effect
    from .common.words import Intent as Intent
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
    from .openstack.slurm_cluster import SlurmCluster as SlurmCluster
    from .openstack.slurm_cluster_args import SlurmClusterArgs as SlurmClusterArgs
    from .runtime.errors import ArgumentError as ArgumentError
    from .runtime.raw import attest as attest
    from .runtime.raw import lifecycle as lifecycle
else:

    def _modules() -> dict[str, str]:
        """A cloud's package is named like its folder in the catalog, and lists its own names in EXPORTS."""
        exports = {
            "common.words": ["Effect", "Intent"],
            "runtime.errors": ["ArgumentError"],
            "runtime.raw": ["attest", "lifecycle"],
        }
        for cloud in sorted(folder.name for folder in Path(__file__).with_name("catalog").glob("data/*")):
            if cloud.isidentifier() and find_spec(f"{__name__}.{cloud}"):
                own = getattr(import_module(f".{cloud}", __name__), "EXPORTS", {})
                exports |= {f"{cloud}.{module}": names for module, names in own.items()}
        return {name: module for module, names in exports.items() for name in names}

    _MODULES = _modules()
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)

    # A program that imports the package may have lost its last component, whose volumes still need looking after.
    if (_sdk := sys.modules.get("pulumi.runtime")) and _sdk.get_root_resource():
        import_module(".runtime.end_of_program", __name__).watch()
