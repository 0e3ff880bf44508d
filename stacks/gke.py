"""Node pools that any change can replace without a name collision."""

import pulumi
from settings import each

from pulumi_onchange import GkeNodePool

pools = {name: GkeNodePool(name, args) for name, args in each("pools").items()}

pulumi.export("pool_names", {name: pool.pool_name for name, pool in pools.items()})
pulumi.export("pending", {name: pool.pending for name, pool in pools.items()})
