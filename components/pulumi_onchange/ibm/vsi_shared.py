"""What the members of a VsiSet share: security groups, load balancers, and the leave to read the root key."""

from collections.abc import Iterator

from ..plan.layout import Child, Member, Site
from ..plan.lazy import derive, present
from .vsi_extras_args import NETWORK_PROFILE, VsiLoadBalancer, VsiSecurityGroup
from .vsi_set_args import VsiSetArgs, makes_a_key_policy

GROUP = "ibm:index/isSecurityGroup:IsSecurityGroup"
RULE = "ibm:index/isSecurityGroupRule:IsSecurityGroupRule"
BALANCER = "ibm:index/isLb:IsLb"
POOL = "ibm:index/isLbPool:IsLbPool"
LISTENER = "ibm:index/isLbListener:IsLbListener"
POOL_MEMBER = "ibm:index/isLbPoolMember:IsLbPoolMember"
AUTHORIZATION = "ibm:index/iamAuthorizationPolicy:IamAuthorizationPolicy"
_OF_A_POOL = ("algorithm", "protocol", "health_delay", "health_retries", "health_timeout", "health_type")
_OF_A_RULE = ("direction", "local", "ip_version", "protocol", "port_min", "port_max", "type", "code")
_OF_A_LISTENER = ("connection_limit", "idle_connection_timeout", "accept_proxy_protocol")


class Shared:
    def __init__(self, site: Site, args: VsiSetArgs) -> None:
        self.site, self.args, self.member = site, args, Member("")
        self.grouped: dict[str, object] = {"resource_group": args.get("resource_group_id")}
        self.tagged = {**self.grouped, "tags": args.get("tags"), "access_tags": args.get("access_tags")}
        self.group_ids: list[object] = (
            [self._group(args["security_group"]).output()] if "security_group" in args else []
        )
        self.key_policies = [self._key_policy().key] if makes_a_key_policy(args) else []
        """What is encrypted with the root key comes only once block storage may read it."""
        self._pools = {own["name"]: self._balancer(own) for own in args.get("load_balancers", ())}

    def child(self, token: str, suffix: str, inputs: dict[str, object]) -> Child:
        """One whose id, if it has one already, is in `existing_parts`."""
        return Child(token, f"{self.site.name}-{suffix}", inputs, self.args.get("existing_parts", {}).get(suffix))

    def _key_policy(self) -> Child:
        inputs: dict[str, object] = {
            "source_service_name": "server-protect",
            "roles": ["Reader"],
            "resource_attributes": derive(_attributes_of_a_key, self.args.get("boot_volume_encryption_key")),
        }
        return self.member.add(self.child(AUTHORIZATION, "kms-policy", inputs))

    @property
    def hostnames(self) -> dict[str, object]:
        return {name: balancer.output("hostname") for name, (balancer, _) in self._pools.items()}

    def pool_members(self, key: str, instance: Child, address: object) -> Iterator[Child]:
        for own in self.args.get("load_balancers", ()):
            balancer, pool = self._pools[own["name"]]
            is_network = own.get("profile") == NETWORK_PROFILE
            inputs = {
                # Named through the instance, so that the engine takes it out of the pool before it deletes that.
                "lb": derive(_first, balancer.output(), instance.output()),
                "pool": pool.output("poolId"),
                "port": own["pool_member_port"],
                **({"target_id": instance.output()} if is_network else {"target_address": address}),
            }
            yield self.child(POOL_MEMBER, f"{key}-lb-{own['name']}", inputs)

    def _group(self, own: VsiSecurityGroup) -> Child:
        suffix = f"sg-{own['name']}"
        group = self.member.add(
            self.child(GROUP, suffix, {"name": own["name"], "vpc": self.args["vpc_id"], **self.tagged})
        )
        for rule in own["rules"]:
            inputs = {"group": group.output(), "remote": rule["source"], **{key: rule.get(key) for key in _OF_A_RULE}}
            self.member.add(self.child(RULE, f"{suffix}-{rule['name']}", inputs))
        return group

    def _balancer(self, own: VsiLoadBalancer) -> tuple[Child, Child]:
        suffix, name = f"lb-{own['name']}", f"{self.args['prefix']}-{own['name']}-lb"
        subnets = [subnet["id"] for subnet in sorted(self.args["subnets"], key=lambda subnet: subnet["name"])]
        if own.get("profile") == NETWORK_PROFILE:
            subnets = [own.get("subnet_id_to_provision_nlb", subnets[0])]
        inputs = {
            "name": name,
            "subnets": derive(lambda ids: list(dict.fromkeys(ids)), subnets),
            "type": own["type"],
            "profile": own.get("profile"),
            "dns": own.get("dns"),
            "security_groups": [self._group(own["security_group"]).output()] if "security_group" in own else None,
            **self.tagged,
        }
        balancer = self.member.add(self.child(BALANCER, suffix, inputs))
        settings = {"name": f"{name}-pool", "lb": balancer.output(), **{key: own.get(key) for key in _OF_A_POOL}}
        pool = self.member.add(self.child(POOL, f"{suffix}-pool", settings))
        listener = {
            "lb": balancer.output(),
            "default_pool": pool.output("poolId"),
            **{key: own.get(f"listener_{key}") for key in ("protocol", "port", "port_min", "port_max")},
            # IBM's module takes a limit of 0 for none.
            **{key: own.get(key) or None for key in _OF_A_LISTENER},
        }
        self.member.add(self.child(LISTENER, f"{suffix}-listener", listener))
        return balancer, pool


def _first(value: object, _: object) -> object:
    return value


def _attributes_of_a_key(crn: str) -> list[dict[str, object]]:
    _, _, _, _, service, _, scope, instance, kind, key = crn.split(":")
    values = present(
        serviceName=service,
        accountId=scope.removeprefix("a/"),
        serviceInstance=instance,
        resourceType=kind,
        resource=key,
    )
    return [{"name": name, "operator": "stringEquals", "value": value} for name, value in values.items()]
