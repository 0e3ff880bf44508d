"""The benchmark's Pulumi program: one ComputeGroup, or a plain loop that declares the same resources."""

import os

import pulumi_openstack as openstack

from pulumi_onchange import ComputeGroup

nodes = [f"n{index}" for index in range(int(os.environ["BENCH_NODES"]))]

if os.environ["BENCH_PROGRAM"] == "loop":
    for node in nodes:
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
            flavor_name="small",
            networks=[{"port": port.id, "access_network": True}],
            metadata={"access_ip": port.all_fixed_ips[0]},
            user_data=f"#cloud-config\nfqdn: hpc-{node}.hpc.internal\n",
            vendor_options={"detach_ports_before_destroy": True},
        )
else:
    ComputeGroup(
        "general",
        {
            "cluster_name": "hpc",
            "nodes": nodes,
            "image_id": "image",
            "flavor": "small",
            "networks": [{"name": "net", "network_id": "net"}],
            "max_unavailable": int(os.environ.get("BENCH_WAVE", len(nodes))),
        },
    )
