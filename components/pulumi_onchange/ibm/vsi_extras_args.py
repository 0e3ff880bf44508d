"""The shapes of a VsiSet's security groups, load balancers and offering, which are those of IBM's VSI module."""

from collections.abc import Iterator
from typing import NotRequired, TypedDict

from pulumi import Input

from ..common.problems import Problem, check_keys, check_names, check_range

PART, PART_RULE = r"[a-z0-9-]+", "lowercase letters, digits and hyphens"
NETWORK_PROFILE = "network-fixed"


class VsiCatalogOffering(TypedDict):
    """An image from a catalog."""

    offering_crn: NotRequired[Input[str]]
    """For its newest version."""
    version_crn: NotRequired[Input[str]]
    """For one version."""
    plan_crn: NotRequired[Input[str]]
    """Its billing plan."""


class VsiRule(TypedDict):
    """A rule of a security group."""

    name: str
    """Its key in the group."""
    direction: str
    """inbound or outbound."""
    source: Input[str]
    """The other side: an address, a CIDR block or a security group's id."""
    local: NotRequired[Input[str]]
    """Our side. Default: any address."""
    ip_version: NotRequired[Input[str]]
    """Default: ipv4."""
    protocol: NotRequired[Input[str]]
    """Such as tcp, udp or icmp. Default: the cloud's."""
    port_min: NotRequired[Input[int]]
    """For tcp and udp."""
    port_max: NotRequired[Input[int]]
    """For tcp and udp."""
    type: NotRequired[Input[int]]
    """For icmp."""
    code: NotRequired[Input[int]]
    """For icmp."""


class VsiSecurityGroup(TypedDict):
    """A security group that the set makes."""

    name: str
    """Its name in the cloud."""
    rules: list[VsiRule]
    """What it lets through."""


class VsiSecondaryGroup(TypedDict):
    """A security group for the secondary interfaces in one subnet."""

    security_group_id: Input[str]
    """The group's id."""
    interface_name: str
    """The name of the secondary subnet."""


class VsiDns(TypedDict):
    """A private DNS zone."""

    instance_crn: Input[str]
    """Its DNS Services instance."""
    zone_id: Input[str]
    """The zone's id."""


class VsiLoadBalancer(TypedDict):
    """A load balancer with one listener, and one pool that holds every member."""

    name: str
    """Its key. The cloud's name is `<prefix>-<name>-lb`."""
    type: Input[str]
    """public or private. A change is refused, since it would lose the addresses."""
    listener_protocol: Input[str]
    """Such as http or tcp."""
    algorithm: Input[str]
    """Such as round_robin."""
    protocol: Input[str]
    """The pool's protocol."""
    pool_member_port: Input[int]
    """The port on the instances."""
    health_type: Input[str]
    """The health check's protocol."""
    health_delay: Input[int]
    """Seconds between checks."""
    health_retries: Input[int]
    """Failed checks until a member is out."""
    health_timeout: Input[int]
    """Seconds for a check."""
    profile: NotRequired[str]
    """network-fixed for a network load balancer. Default: an application load balancer."""
    listener_port: NotRequired[Input[int]]
    """The port that it listens on."""
    listener_port_min: NotRequired[Input[int]]
    """A range of ports instead, for a network load balancer."""
    listener_port_max: NotRequired[Input[int]]
    """The end of that range."""
    connection_limit: NotRequired[Input[int]]
    """For an application load balancer."""
    idle_connection_timeout: NotRequired[Input[int]]
    """In seconds, for an application load balancer."""
    accept_proxy_protocol: NotRequired[Input[bool]]
    """Whether the listener takes the PROXY protocol."""
    subnet_id_to_provision_nlb: NotRequired[Input[str]]
    """The one subnet of a network load balancer. Default: the first by name."""
    dns: NotRequired[VsiDns]
    """The zone that names a private load balancer."""
    security_group: NotRequired[VsiSecurityGroup]
    """A group of its own, like the set's."""


def check_group(where: str, group: VsiSecurityGroup) -> Iterator[Problem]:
    yield from check_names(f"{where}.name", [group["name"]], PART, PART_RULE)
    yield from check_names(
        f"{where}.rules", (rule["name"] for rule in group["rules"]), r"[\w.-]+", "letters and digits"
    )
    for index, rule in enumerate(group["rules"]):
        at = f"{where}.rules[{index}]"
        yield from check_keys(f"{at}.direction", [rule["direction"]], ("inbound", "outbound"), "direction")
        protocol = rule.get("protocol")
        for keys, protocols in ((("port_min", "port_max"), ("tcp", "udp")), (("type", "code"), ("icmp",))):
            if isinstance(protocol, str | None) and protocol not in protocols:
                reason = f"needs the protocol {' or '.join(protocols)}. Set that, or remove this."
                yield from (Problem(f"{at}.{key}", reason) for key in keys if key in rule)
        for key in ("port_min", "port_max"):
            yield from check_range(f"{at}.{key}", rule.get(key), 1, 65535)


def check_balancer(where: str, balancer: VsiLoadBalancer) -> Iterator[Problem]:
    is_network = balancer.get("profile") == NETWORK_PROFILE
    ranged = balancer.keys() & {"listener_port_min", "listener_port_max"}
    if len(ranged) != (0 if "listener_port" in balancer else 2):
        yield Problem(where, "needs either listener_port, or listener_port_min and listener_port_max.")
    only_other = (
        {"connection_limit", "idle_connection_timeout"} if is_network else {"subnet_id_to_provision_nlb", *ranged}
    )
    for key in sorted(balancer.keys() & only_other):
        yield Problem(f"{where}.{key}", f"is not for {'a network' if is_network else 'an application'} load balancer.")
    delay, timeout = balancer["health_delay"], balancer["health_timeout"]
    if isinstance(delay, int) and isinstance(timeout, int) and delay <= timeout:
        yield Problem(f"{where}.health_delay", "must be more than health_timeout.")
    if "security_group" in balancer:
        yield from check_group(f"{where}.security_group", balancer["security_group"])
