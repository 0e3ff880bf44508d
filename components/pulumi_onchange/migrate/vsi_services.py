"""The security groups, load balancers and key policy that one call of IBM's VSI module has made."""

from ..common import paths
from ..ibm.vsi_extras_args import NETWORK_PROFILE
from ..ibm.vsi_set_args import INSTANCE
from ..ibm.vsi_shared import AUTHORIZATION, BALANCER, GROUP, LISTENER, POOL, POOL_MEMBER, RULE
from ..plan.lazy import present
from . import drafts
from .drafts import Args, ComponentDraft
from .source_state import Found, SourceState

_OF_A_POOL = ("algorithm", "protocol", "healthDelay", "healthRetries", "healthTimeout", "healthType")
_ANYWHERE = "0.0.0.0/0"
_USUAL_PROTOCOLS = ("all", "icmp_tcp_udp")
"""What the provider reads back for a rule that names none."""


def add(source_state: SourceState, draft: ComponentDraft) -> None:
    _Services(source_state, draft).add()


class _Services:
    def __init__(self, source_state: SourceState, draft: ComponentDraft) -> None:
        self._source_state, self._piece, self._args, self._first = source_state, draft, draft.args, draft.taken[0]

    def add(self) -> None:
        args = self._args
        ids = args.pop("security_group_ids", [])
        if own := next((group for group in self._beside(GROUP) if group.id in ids), None):
            args["security_group"] = self._group(own)
        args |= present(security_group_ids=[id for id in ids if not own or id != own.id] or None)
        balancers = [found for found in map(self._balancer, self._beside(BALANCER)) if found]
        args |= present(load_balancers=balancers or None)
        for policy in self._beside(AUTHORIZATION)[:1] if "boot_volume_encryption_key" in args else ():
            args["kms_encryption_enabled"] = True
            self._keep("kms-policy", policy)
        # It only delayed the first instance.
        self._piece.taken += self._beside("time_sleep")

    def _beside(self, token: str) -> list[Found]:
        return [found for found in self._source_state.beside(self._first, token) if found.is_managed]

    def _keep(self, suffix: str, found: Found) -> None:
        self._args.setdefault("existing_parts", {})[suffix] = found.id
        self._piece.taken.append(found)

    def _group(self, group: Found) -> Args:
        name, rules = group.text("name"), []
        self._keep(f"sg-{name}", group)
        for rule in self._source_state.having(RULE, "group", group.id):
            key = drafts.label(rule.key.removeprefix(f"{name}-"))
            self._keep(f"sg-{name}-{key}", rule)
            rules.append({"name": key, "direction": rule.get("direction"), **_what_it_allows(rule)})
        return {"name": name, "rules": rules}

    def _balancer(self, balancer: Found) -> Args | None:
        pools, listeners = (self._source_state.having(token, "lb", balancer.id) for token in (POOL, LISTENER))
        members = self._source_state.having(POOL_MEMBER, "lb", balancer.id)
        if len(pools) != 1 or len(listeners) != 1 or not members:
            return None
        [pool], [listener], name = pools, listeners, drafts.label(balancer.key)
        for suffix, found in (("", balancer), ("-pool", pool), ("-listener", listener)):
            self._keep(f"lb-{name}{suffix}", found)
        ours = f"{self._args['prefix']}-{name}-lb"
        for path, theirs in drafts.names([(ours, balancer), (f"{ours}-pool", pool)]).items():
            self._args.setdefault("names", {})[path[1]] = theirs
        keys = self._members_by_target()
        for member in members:
            if key := keys.get(member.get("targetId") or member.get("targetAddress")):
                self._keep(f"{key}-lb-{name}", member)
        is_network = balancer.get("profile") == NETWORK_PROFILE
        is_a_range = is_network and listener.get("portMin") != listener.get("portMax")
        ports = ("portMin", "portMax") if is_a_range else ("port",)
        limits = () if is_network else ("connectionLimit", "idleConnectionTimeout")
        group = next(
            (one for one in self._beside(GROUP) if one.id in balancer.entries("securityGroups").values()), None
        )
        return present(
            name=name,
            type=balancer.get("type"),
            dns=present(instance_crn=balancer.get("dns.instanceCrn"), zone_id=balancer.get("dns.zoneId")) or None,
            profile=NETWORK_PROFILE if is_network else None,
            subnet_id_to_provision_nlb=balancer.get("subnets[0]") if is_network else None,
            **{f"listener_{paths.snake(key)}": listener.get(key) for key in ("protocol", *ports)},
            **{paths.snake(key): listener.get(key) or None for key in (*limits, "acceptProxyProtocol")},
            **{paths.snake(key): pool.get(key) for key in _OF_A_POOL},
            pool_member_port=members[0].get("port"),
            security_group=self._group(group) if group and group not in self._piece.taken else None,
        )

    def _members_by_target(self) -> dict[str, str]:
        keys = {ids["instance"]: key for key, ids in self._args["existing"].items()}
        places = (
            "primaryNetworkAttachment.virtualNetworkInterface",
            "primaryNetworkAttachment",
            "primaryNetworkInterface",
        )
        instances = [found for found in self._piece.taken if found.type == INSTANCE]
        addresses = {one.get(f"{place}.primaryIp.address"): keys[one.id] for one in instances for place in places}
        addresses.pop(None, None)
        return keys | addresses


def _what_it_allows(rule: Found) -> Args:
    """An older provider has the ports in a block that is named after the protocol."""
    protocol = rule.get("protocol")
    details = {"tcp": ("portMin", "portMax"), "udp": ("portMin", "portMax"), "icmp": ("type", "code")}.get(protocol, ())
    return present(
        source=rule.get("remote") or _ANYWHERE,
        local=None if rule.get("local") == _ANYWHERE else rule.get("local"),
        protocol=None if protocol in _USUAL_PROTOCOLS else protocol,
        **{paths.snake(key): rule.get(key) or rule.get(f"{protocol}[0].{key}") or None for key in details},
    )
