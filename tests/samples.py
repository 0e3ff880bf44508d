"""The smallest valid arguments of each component, and lines of Pulumi programs that declare things."""

from pathlib import Path

from pulumi_onchange.common.words import Effect
from pulumi_onchange.review.gate import Gate
from pulumi_onchange.review.grade.changes import Change

ROOT = Path(__file__).parent.parent
EXAMPLES = ("slurm", "gke", "landing-zone", "gce", "bare-metal")
CLOUD_CONFIG = "#cloud-config\npackages: [git]\n"
BALANCER = {
    "name": "alb",
    "type": "public",
    "listener_port": 80,
    "listener_protocol": "tcp",
    "pool_member_port": 8080,
    "algorithm": "round_robin",
    "protocol": "tcp",
    "health_type": "tcp",
    "health_delay": 5,
    "health_retries": 2,
    "health_timeout": 2,
}


class Code(str):
    """An expression, as opposed to text, among the arguments."""

    def __repr__(self):
        return str(self)


def secret(value):
    return Code(f"pulumi.Output.secret({value!r})")


def unknown(value):
    """Known only during an update, like the id of something that the same update creates."""
    return Code(f"later({value!r})")


def arguments(kind, name="a", /, **more):
    smallest = {
        "ComputeGroup": {
            "cluster_name": name,
            "nodes": ["n0"],
            "image_id": "image-1",
            "flavor": "small",
            "networks": [{"name": "net", "network_id": "net-1"}],
        },
        "SlurmCluster": {
            "cluster_name": name,
            "image_id": "image-1",
            "networks": [{"name": "net", "network_id": "net-1"}],
            "control": {"flavor": "small"},
        },
        "GkeNodePool": {"cluster": "cluster", "location": "europe-west4"},
        "VsiSet": {
            "prefix": name,
            "vpc_id": "vpc-1",
            "subnets": [subnet("n0")],
            "image_id": "image-1",
            "profile": "small",
            "ssh_key_ids": ["key-1"],
        },
        "GceInstanceSet": {
            "name_prefix": name,
            "nodes": ["n0"],
            "zone": "europe-west4-a",
            "machine_type": "small",
            "image": "image-1",
            "network": "default",
        },
        "BareMetalServer": {
            "hostname": name,
            "domain": "example.com",
            "datacenter": "fra02",
            "os_reference_code": "UBUNTU_22_64",
        },
    }
    return smallest[kind] | more


def subnet(name, zone="eu-de-1"):
    return {"name": name, "id": f"subnet-{name}", "zone": zone}


def _declaration(constructor, name, inputs, opts):
    return f"made[{name!r}] = {constructor}({name!r}, {inputs}, opts=pulumi.ResourceOptions(**{opts or {}!r}))"


def component(kind, name="a", /, opts=None, **more):
    return _declaration(f"onchange.{kind}", name, repr(arguments(kind, name, **more)), opts)


def raw(constructor, name, /, opts=None, **inputs):
    return _declaration(constructor, name, f"**{inputs!r}", opts)


def ref(name, attribute="id"):
    return Code(f"made[{name!r}].{attribute}")


def raw_server(name, /, opts=None, **inputs):
    return raw("openstack.compute.Instance", name, opts, **{"flavor_name": "small", **inputs})


def raw_pool(name, /, opts=None, **inputs):
    return raw("gcp.container.NodePool", name, opts, **{"cluster": "cluster", "location": "europe-west4", **inputs})


def raw_gce(name, /, opts=None, **inputs):
    smallest = {
        "zone": "europe-west4-a",
        "machine_type": "small",
        "boot_disk": {"initialize_params": {"image": "image-1"}},
        "network_interfaces": [{"network": "default"}],
    }
    return raw("gcp.compute.Instance", name, opts, **smallest | inputs)


def raw_bare_metal(name, /, opts=None, **inputs):
    return raw("ibm.ComputeBareMetal", name, opts, **arguments("BareMetalServer", name, **inputs))


def members(kind, names):
    """The arguments that give a multi-machine component these members, each with a data volume."""
    return {
        "ComputeGroup": {"nodes": names, "extra_volumes": {"data": {"size": 10}}},
        "VsiSet": {"subnets": [subnet(n) for n in names], "volumes": {"data": {"capacity": 10}}, "floating_ip": True},
        "GceInstanceSet": {"nodes": names, "data_disks": {"data": {"size": 10}}, "reserve_external_ip": True},
    }[kind]


def machine(kind, name="a", member="n0"):
    """The resource name of a member's machine."""
    return {"GkeNodePool": name, "BareMetalServer": name, "VsiSet": f"{name}-{member}-001"}.get(
        kind, f"{name}-{member}"
    )


FLEETS = ("ComputeGroup", "VsiSet", "GceInstanceSet")
IMAGE = {"ComputeGroup": "image_id", "VsiSet": "image_id", "GceInstanceSet": "image"}


def gate_level(settings, token, stack):
    """The effect at which the review's gate stops a resource of this type and stack."""
    change = Change(f"urn:pulumi:{stack}::project::{token}::a", token, "a", "", Effect.UPDATE)
    return Gate(rules=settings.gate).threshold(change)
