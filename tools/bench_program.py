"""The benchmark's Pulumi program: one ComputeGroup, or another way to declare the same resources.

Each way imports what it needs by itself, so that none pays for another's imports.
"""

import asyncio
import os
from typing import Any

NODES = [f"n{index}" for index in range(int(os.environ["BENCH_NODES"]))]
FIRST_FLAVOR = os.environ.get("BENCH_FLAVOR", "small")
METADATA = {"owner": os.environ.get("BENCH_OWNER", "physics")}


def group() -> None:
    from pulumi_onchange import ComputeGroup, ComputeGroupArgs

    args: ComputeGroupArgs = {
        "cluster_name": "hpc",
        "nodes": NODES,
        "image_id": os.environ.get("BENCH_IMAGE", "image"),
        "flavor": "small",
        "flavors": {NODES[0]: FIRST_FLAVOR},
        "networks": [{"name": "net", "network_id": "net"}],
        "metadata": {**METADATA},
    }
    ComputeGroup("general", args)


def loop() -> None:
    import pulumi_openstack as openstack

    for node in NODES:
        port = openstack.networking.Port(
            f"{node}-net",
            name=f"hpc-{node}-net",
            network_id="net",
            admin_state_up=True,
            binding={"vnic_type": "normal"},
        )
        openstack.compute.Instance(
            node,
            name=f"hpc-{node}",
            image_id="image",
            flavor_name=FIRST_FLAVOR if node == NODES[0] else "small",
            networks=[{"port": port.id, "access_network": True}],
            metadata={"access_ip": port.all_fixed_ips[0], **METADATA},
            user_data=f"#cloud-config\nfqdn: hpc-{node}.hpc.internal\n",
            vendor_options={"detach_ports_before_destroy": True},
        )


def tuned() -> None:
    """The loop, with the settings that a component gives to the whole program."""
    from pulumi_onchange.runtime.sdk_patches import debug_lines, sdk_internals

    sdk_internals.collect_garbage_less_often()
    debug_lines.send_in_batches()
    loop()
    # A component has run the event loop by now. If nothing has, the SDK waits for the outputs in quadratic time.
    sdk_internals.wait(asyncio.sleep(0))


def floor() -> None:
    """What the engine and the provider alone cost a first preview: the same requests, with no SDK between."""
    from pulumi.runtime import rpc, settings
    from pulumi.runtime.proto.resource_pb2 import RegisterResourceRequest

    monitor: Any = settings.get_monitor()

    def send(token: str, name: str, inputs: dict[str, Any]) -> Any:
        request = RegisterResourceRequest(type=f"openstack:{token}", name=name, custom=True)
        request.object.update(inputs)
        return monitor.RegisterResource.future(request)

    port = {"networkId": "net", "adminStateUp": True, "binding": {"vnicType": "normal"}}
    ports = [send("networking/port:Port", f"{node}-net", port | {"name": f"hpc-{node}-net"}) for node in NODES]
    servers = []
    for node, answer in zip(NODES, ports, strict=True):
        answer.result()
        server = {
            "name": f"hpc-{node}",
            "imageId": "image",
            "flavorName": "small",
            "networks": [{"port": rpc.UNKNOWN, "accessNetwork": True}],
            "metadata": {"access_ip": rpc.UNKNOWN, **METADATA},
            "userData": f"#cloud-config\nfqdn: hpc-{node}.hpc.internal\n",
            "vendorOptions": {"detachPortsBeforeDestroy": True},
        }
        servers.append(send("compute/instance:Instance", node, server))
    for answer in servers:
        answer.result()


{"group": group, "loop": loop, "tuned": tuned, "floor": floor}[os.environ["BENCH_PROGRAM"]]()
