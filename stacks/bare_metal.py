"""Classic servers that a changed OS reloads."""

import pulumi
from settings import each

from pulumi_onchange import BareMetalServer

servers = {name: BareMetalServer(name, args) for name, args in each("servers").items()}

pulumi.export("running_os", {name: server.running_os for name, server in servers.items()})
pulumi.export("pending", {name: server.pending for name, server in servers.items()})
