"""One seed is one component's history: random edits and refactors, told twice.

The plain twin has plain arguments. In the wrapped twin each argument is in turn plain, an Output and a secret.
"""

import random
from dataclasses import dataclass, field

from tests.samples import Code, arguments, machine, secret, subnet, unknown

KINDS = ("ComputeGroup", "VsiSet", "GceInstanceSet", "SlurmCluster", "GkeNodePool", "BareMetalServer")
PLAIN, WRAPPED = "p", "w"
LETTERS = "abc"
ANY, NOT_IN_PLACE = ("in_place", "replace", "ignore"), ("replace", "ignore")
INTENTS = {
    "ComputeGroup": {"image": ANY, "user_data": NOT_IN_PLACE, "flavor": ANY},
    "VsiSet": {"image": NOT_IN_PLACE, "user_data": NOT_IN_PLACE, "profile": ANY},
    "GceInstanceSet": {"image": NOT_IN_PLACE, "startup_script": ANY, "machine_type": ANY},
    "SlurmCluster": {"image": ANY, "flavor": ANY},
    "GkeNodePool": {"machine": ANY, "version": ("in_place", "ignore")},
    "BareMetalServer": {"os": ("in_place", "ignore")},
}
SYSTEMS = ("UBUNTU_22_64", "ROCKY_9_64", "DEBIAN_12_64", "REDHAT_9_64")
# Each of these would cost a disk, an address or hardware that it does not name.
HAZARDS = {
    "ComputeGroup": ("image turns out null",),
    "VsiSet": ("zone", "image turns out null"),
    "GceInstanceSet": ("disk shrinks", "zone"),
    "SlurmCluster": ("disk shrinks",),
    "GkeNodePool": ("cluster turns out null",),
    "BareMetalServer": ("hostname",),
}
NULL = Code("pulumi.Output.from_input(None)")


@dataclass
class History:
    seed: int
    versions: dict = field(default_factory=dict)
    size: int = 20
    label: int = 0
    limit: int | None = None
    renames: int = 0
    has_parent: bool = False
    is_absent: bool = False
    """Whether the component is commented out."""
    moved: str | None = None
    """The member that is in a component of its own."""
    existing: dict = field(default_factory=dict)
    """By twin, the ids that the next update adopts."""
    hazard: str | None = None
    turn: int = 0

    def __post_init__(self):
        self.dice, self.kind = random.Random(self.seed), KINDS[self.seed % len(KINDS)]
        # With the same keys, one seed's new component could be taken for another's that has left.
        self.nodes = [f"n{self.seed}a", f"n{self.seed}b"]
        self.intents = {aspect: self.dice.choice(intents) for aspect, intents in INTENTS[self.kind].items()}
        self.is_fleet = self.kind in KINDS[:4]
        variant = self.seed // len(KINDS) % 3
        self.has_rollout = variant == 1 and self.kind != "GkeNodePool"
        self.is_adopted = variant == 2 and self.kind in ("GceInstanceSet", "GkeNodePool", "BareMetalServer")
        # A preview must assume the worst of an unknown, so only the cloud can be the same for these.
        self.has_unknowns = self.seed % 4 == 3

    def edit(self, may_refactor):
        # The engine refuses a targeted update that would import a volume into a component which it leaves out.
        dice, self.is_absent = self.dice, self.is_absent and not may_refactor
        self.turn, self.existing = self.turn + 1, {}
        for _ in range(dice.randint(1, 3)):
            aspect = dice.choice(list(self.intents))
            match dice.choice(["aspect", "aspect", "intent", "member", "typo", "order", "grow", "label"]):
                case "aspect":
                    self.versions[aspect] = self.versions.get(aspect, 0) + 1
                case "intent":
                    self.intents[aspect] = dice.choice(INTENTS[self.kind][aspect])
                case "member":
                    self.nodes = sorted({*self.nodes} ^ {f"n{self.seed}{dice.choice(LETTERS)}"}) or self.nodes
                case "typo":
                    self.nodes = list(dict.fromkeys([self.nodes[0][::-1], *self.nodes[1:]]))
                case "order":
                    self.nodes, self.limit = dice.sample(self.nodes, len(self.nodes)), dice.choice([None, None, 2])
                case "grow":
                    self.size += 10
                case "label":
                    self.label += 1
        if may_refactor and dice.random() < 0.5:
            is_renamed = dice.random() < 0.7
            self.renames += is_renamed
            self.has_parent ^= not is_renamed or dice.random() < 0.3
        elif self.turn == 1 and self.is_fleet and not self.has_rollout:
            # With a rollout, its members could not be drained. And later, one that comes back could be it, renamed.
            self.is_absent = dice.random() < 0.3
        if may_refactor and self.is_fleet and not self.has_rollout:
            self.moved = dice.choice([None, self.nodes[-1]])
        if self.moved not in self.nodes[1:]:
            self.moved = None

    def name(self, twin, renames=None):
        return f"s{self.seed}{twin}" + "r" * (self.renames if renames is None else renames)

    def machines(self, twin):
        """Resource names by member."""
        name = self.name(twin)
        if self.is_absent:
            return {}
        if not self.is_fleet:
            return {name: name}
        if self.kind == "SlurmCluster":
            groups = {"control": "control"} | {
                node: "other" if node == self.moved else "general" for node in self.nodes
            }
            return {node: f"{name}-{group}-{node}" for node, group in groups.items()}
        return {machine(self.kind, "", node)[1:]: machine(self.kind, name, node) for node in self.nodes}

    def value(self, aspect):
        version = self.versions.get(aspect, 0)
        return {
            "os": SYSTEMS[version % len(SYSTEMS)],
            "version": f"1.{30 + version}.1",
            "user_data": f"#!/bin/sh\necho data-v{version}\n",
            "startup_script": f"echo script-v{version}\n",
        }.get(aspect, f"{aspect.replace('_', '')}-v{version}")

    def components(self, twin):
        """The members of each. A cluster has its moved member in another group."""
        if not self.moved or self.kind == "SlurmCluster":
            return {self.name(twin): self.nodes}
        return {self.name(twin): [node for node in self.nodes if node != self.moved], self.name(twin, 9): [self.moved]}

    def line(self, twin, provider=False):
        given = ["parent=site"] * self.has_parent + ["providers=providers"] * provider
        opts = f"pulumi.ResourceOptions({', '.join(given)})"
        return "\n".join(
            f"made[{name!r}] = onchange.{self.kind}({name!r}, {self._arguments(twin, nodes)!r}, {opts})"
            for name, nodes in self.components(twin).items()
            if not self.is_absent
        )

    def _arguments(self, twin, nodes):
        forms = [lambda plain: plain, lambda plain: Code(f"pulumi.Output.from_input({plain!r})"), secret]
        forms += [unknown] * self.has_unknowns
        turns = iter(range(self.seed + self.turn, 10**6))

        def given(plain):
            return plain if twin == PLAIN else forms[next(turns) % len(forms)](plain)

        def of(aspect):
            return NULL if self.hazard == f"{aspect} turns out null" else given(self.value(aspect))

        stem, label, moves = self.name(twin, 0), f"label-{self.label}", self.hazard == "zone"
        match self.kind:
            case "ComputeGroup":
                own = {"nodes": nodes, "image_id": of("image"), "flavor": of("flavor")}
                own |= {"user_data": of("user_data"), "security_group_ids": [given(label)], "key_pair": given("key")}
                own["networks"] = [{"name": "net", "network_id": given("net-1")}]
                own["extra_volumes"] = {"data": {"size": given(self.size)}}
            case "VsiSet":
                zone = "eu-de-2" if moves else "eu-de-1"
                own = {"subnets": [subnet(n, given(zone)) | {"id": given(f"subnet-{n}")} for n in nodes]}
                own |= {"image_id": of("image"), "profile": of("profile"), "user_data": of("user_data")}
                own |= {"volumes": {"data": {"capacity": given(self.size)}}, "tags": given([label])}
                own |= {"vpc_id": given("vpc-1"), "ssh_key_ids": given(["key-1"])}
            case "GceInstanceSet":
                own = {"nodes": nodes, "image": of("image"), "machine_type": of("machine_type")}
                own |= {"startup_script": of("startup_script"), "metadata": {"role": given(label)}}
                own["data_disks"] = {"data": {"size": given(10 if self.hazard == "disk shrinks" else self.size)}}
                own |= {
                    "zone": given(f"europe-west4-{'b' if moves else 'a'}"),
                    "reserve_external_ip": not self.is_adopted,
                }
            case "SlurmCluster":
                groups = {"general": [node for node in nodes if node != self.moved], "other": [self.moved]}
                own = {"image_id": of("image"), "control": {"flavor": of("flavor")}, "key_pair": given("key")}
                own["compute"] = {key: {"nodes": its, "flavor": of("flavor")} for key, its in groups.items() if its[0]}
                own["state_volume_size"] = given(10 if self.hazard else self.size)
            case "GkeNodePool":
                own = {"node_config": {"machine_type": of("machine"), "labels": {"team": given(label)}}}
                own |= {"version": of("version"), "node_count": given(self.size)}
                own["name"] = stem
                own["cluster"] = NULL if self.hazard else given("cluster")
            case _:
                own = {"os_reference_code": of("os"), "notes": given(label), "datacenter": given("fra02")}
                own["hostname"] = given(f"{stem}-new" if self.hazard else stem)
        pace = {"max_unavailable": self.limit} if self.is_fleet else {}
        pace |= {"rollout": {"drain": ["true"], "ready": ["true"]}} if self.has_rollout else {}
        own |= {"existing": self.existing[twin]} if self.existing else {}
        return arguments(self.kind, stem, on_change=self.intents, **own, **pace)
