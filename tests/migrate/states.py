"""Terraform states, written from resources under Pulumi's names, and small ones of the three modules' shapes."""

import json
import re

from pulumi_onchange import catalog
from pulumi_onchange.catalog.fields import sha1
from pulumi_onchange.common import paths
from tests.samples import raw, raw_gce, raw_pool, raw_server, ref

SINGULAR = {
    *("networks", "blockDevices", "fixedIps", "attachedDisks", "accessConfigs", "taints", "allowedAddressPairs"),
    "guestAccelerators",
}
_ADDRESS = re.compile(r"(?:(.*)\.)?(\w+)(?:\[([^\]]*)\])?")


def attributes(token, value, at=()):
    facts = catalog.builtin()[token]
    if at and facts.field_at(at):
        return value
    if isinstance(value, list):
        return [attributes(token, entry, (*at, 0)) for entry in value]
    if not isinstance(value, dict):
        return value
    singular = SINGULAR | ({"networkInterfaces"} if token.startswith("gcp") else set())
    block = {
        paths.snake(key).removesuffix("s" * (key in singular)): attributes(token, member, (*at, key))
        for key, member in value.items()
    }
    return [block] if at and at[-1] != 0 else block


def entry(kind, place, values, **instance):
    """`place` is an address without the type, such as `module.a.name["key"]`."""
    module, name, key = _ADDRESS.fullmatch(place).groups()
    index = {} if key is None else {"index_key": json.loads(key)}
    return {
        **({"module": module} if module else {}),
        "mode": "managed",
        "type": kind,
        "name": name,
        "provider": 'provider["example.com/some/provider"]',
        "instances": [{"attributes": values, **index, **instance}],
    }


def state(*entries):
    return {"version": 4, "terraform_version": "1.10.0", "serial": 1, "lineage": "l", "resources": list(entries)}


def of_deployed(project):
    """Each raw resource's name is its place. Any text after a `|` only keeps the names apart."""
    return [
        entry(catalog.builtin()[own["type"]].terraform, name.partition("|")[0], attributes(own["type"], own["outputs"]))
        for name, own in sorted(project.resources().items())
        if own["type"] in catalog.builtin()
    ]


def server(place, id, **more):
    nic = [{"uuid": "net-1", "name": "private", "port": "", "fixed_ip_v4": ""}]
    own = {"id": id, "name": id, "image_id": "image-1", "flavor_name": "small", "network": nic}
    marks = {key: more.pop(key) for key in ("sensitive_attributes", "status") if key in more}
    return entry("openstack_compute_instance_v2", place, own | more, **marks)


def gce(place, name, **more):
    marks = {"sensitive_attributes": more.pop("marks", [])}
    own = {"id": f"projects/p/zones/z-a/instances/{name}", "name": name, "zone": "z-a", "machine_type": "small"}
    own |= {"boot_disk": [{"initialize_params": [{"image": "image-1"}]}], "network_interface": [{"network": "default"}]}
    return entry("google_compute_instance", place, own | more, **marks)


def marked(*steps):
    first, *keys = steps
    return [[{"type": "get_attr", "value": first}, *({"type": "index", "value": {"value": key}} for key in keys)]]


def appliance():
    """The lines of a program that makes a control node, a login node and two compute nodes that ignore images."""

    def port(place, node):
        fixed = [{"subnet_id": "subnet-1"}]
        inputs = {"network_id": "net", "fixed_ips": fixed, "security_group_ids": ["ssh"], "description": "theirs"}
        return named(raw("openstack.networking.Port", f"{place}|port", **inputs), f"hpc-{node}-net")

    def machine(place, node, port_place, image="image-1", **more):
        metadata = {"environment_root": "/site", "gateway_ip": "", **more.pop("metadata", {})}
        text = f"#cloud-config\nfqdn: hpc-{node}.hpc.internal\n"
        networks = [{"port": ref(f"{port_place}|port"), "access_network": True}]
        inputs = {"image_id": image, "networks": networks, "metadata": metadata, "user_data": text, "key_pair": "key"}
        return named(raw_server(place, **inputs, **more), f"hpc-{node}")

    lines = [port('control["net"]', "control")]
    lines += [
        named(raw("openstack.blockstorage.Volume", f"{key}[0]", size=5), f"hpc-{key}") for key in ("state", "home")
    ]
    root = {"uuid": "image-1", "source_type": "image", "destination_type": "local", "boot_index": 0}
    volume = {"source_type": "volume", "destination_type": "volume", "boot_index": -1}
    devices = [root, *(volume | {"uuid": ref(f"{key}[0]")} for key in ("state", "home"))]
    lines.append(machine("control", "control", 'control["net"]', block_devices=devices))
    for module, name, node, image in (
        ('module.login["front"]', "compute", "login-0", "image-1"),
        ('module.compute["general"]', "compute_fixed_image", "c0", "image-1"),
        ('module.compute["general"]', "compute_fixed_image", "c1", "image-0"),
    ):
        lines.append(port(place := f'{module}.compute["{node}-net"]', node))
        lines.append(machine(f'{module}.{name}["{node}"]', node, place, image, metadata={"compute": "true"}))
    return lines


def named(line, name):
    """A resource whose cloud name differs from its name in the program."""
    return line.replace("**{", f"**{{'name': {name!r}, ", 1)


def inventory_file():
    return entry("local_file", "hosts", {"id": sha1(""), "content": "hpc_general: {vars: {image_id: image-1}}"})


def vsi_module():
    """Two instances in one subnet, with a secondary interface, a volume, a security group and a load balancer."""
    module, lines = "module.app", []

    def add(constructor, place, cloud_name=None, **inputs):
        line = raw(f"ibm.{constructor}", f"{module}.{place}", **inputs)
        lines.append(named(line, cloud_name) if cloud_name else line)
        return f"{module}.{place}"

    group = add("IsSecurityGroup", 'security_group["app"]', "app", vpc="vpc-1")
    add("IsSecurityGroupRule", 'rules["app-ssh"]', group=ref(group), direction="inbound", remote="10.0.0.0/8")
    balancer = add("IsLb", 'lb["web"]', "slz-web-lb", subnets=["subnet-abcd"], type="public", logging=True)
    health = {"health_delay": 5, "health_retries": 2, "health_timeout": 2, "health_type": "http"}
    pool = add(
        "IsLbPool",
        'pool["web"]',
        "slz-web-lb-pool",
        lb=ref(balancer),
        algorithm="round_robin",
        protocol="http",
        **health,
    )
    add(
        "IsLbListener", 'listener["web"]', lb=ref(balancer), default_pool=ref(pool, "pool_id"), port=80, protocol="http"
    )
    for index in range(2):
        key, name, attachments = f'["zone-1-{index}"]', f"slz-abcd-00{index + 1}", []
        for kind, own_key, subnet in (
            ("primary", key, "subnet-abcd"),
            ("secondary", f'["back-{index}"]', "subnet-back"),
        ):
            address = add("IsSubnetReservedIp", f"{kind}_ip{own_key}", f"{name}-{kind}-ip", subnet=subnet)
            own = {"primary_ip": {"reserved_ip": ref(address, "reserved_ip")}, "security_groups": [ref(group)]}
            interface = add("IsVirtualNetworkInterface", f"{kind}_vni{own_key}", f"{name}-{kind}", subnet=subnet, **own)
            attachments.append({"name": f"{name}-{kind}", "virtual_network_interface": {"id": ref(interface)}})
        volume = add(
            "IsVolume",
            f'volume["zone-1-{index}-data"]',
            f"{name}-data",
            zone="eu-de-1",
            profile="5iops-tier",
            capacity=10,
        )
        place = {"vpc": "vpc-1", "zone": "eu-de-1", "image": "image-1", "profile": "small", "keys": ["key-1"]}
        nics = {"primary_network_attachment": attachments[0], "network_attachments": attachments[1:]}
        add("IsInstance", f"vsi{key}", name, **place, **nics, volumes=[ref(volume)], user_data="#!/bin/sh\r\ndate")
        target = ref(f"{module}.primary_ip{key}", "address")
        add(
            "IsLbPoolMember",
            f"members[{index}]",
            lb=ref(balancer),
            pool=ref(pool, "pool_id"),
            port=8080,
            target_address=target,
        )
    return lines


def plain_machines():
    """One or two of each type, as people write them."""
    legacy = {"subnet": "subnet-1", "primary_ip": {"reserved_ip": ref("address", "reserved_ip")}}
    place = {"vpc": "vpc-1", "zone": "eu-de-1", "image": "image-1", "profile": "small", "keys": ["key-1"]}
    disks = [{"source": ref("disk", "self_link"), "device_name": "data"}]
    nics = [{"network": "default", "access_configs": [{}]}]
    pairs = [{"ip_address": "10.0.0.99"}]
    return [
        named(raw("openstack.networking.Port", "port", network_id="net-1", allowed_address_pairs=pairs), "Their port"),
        named(raw("openstack.blockstorage.Volume", "data", size=10, description="theirs"), "db_data"),
        named(
            raw_server("db", image_id="image-1", networks=[{"port": ref("port")}], tags=["a"], metadata={"k": "v"}),
            "DB_1",
        ),
        raw("openstack.compute.VolumeAttach", "link", instance_id=ref("db"), volume_id=ref("data")),
        *(
            named(raw_server(f"web[{n}]", image_id="image-1", networks=[{"uuid": "net-1"}]), f"web-{n}")
            for n in range(2)
        ),
        named(raw("gcp.compute.Disk", "disk", zone="europe-west4-a", type="pd-ssd", size=10), "their-disk"),
        named(
            raw_gce(
                "app",
                metadata_startup_script="date\r\n",
                attached_disks=disks,
                network_interfaces=nics,
                can_ip_forward=True,
            ),
            "app-1",
        ),
        named(raw_pool("pool", node_count=3, node_config={"machine_type": "small", "spot": True}), "workers"),
        named(raw("ibm.IsSubnetReservedIp", "address", subnet="subnet-1"), "some-address"),
        named(raw("ibm.IsInstance", "old", **place, primary_network_interface=legacy), "old-style"),
        raw(
            "ibm.ComputeBareMetal",
            "metal",
            hostname="metal",
            domain="example.com",
            datacenter="fra02",
            os_reference_code="UBUNTU_22_64",
        ),
        raw("openstack.networking.Network", "network"),
    ]
