"""The machines that the StackHPC Slurm appliance's OpenTofu has made, as a SlurmCluster."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..catalog.fields import sha1
from ..common import paths, yaml_text
from ..common.words import Intent
from ..openstack.compute_group_args import DOMAIN_SUFFIX
from ..openstack.nodes import PORT, SERVER
from ..openstack.slurm_cluster_args import CONTROL, STATE_DIR
from ..plan.lazy import present
from . import drafts, servers
from .drafts import Args, ComponentDraft, Selection
from .source_state import Found, SourceState, Unfit

_ARGUMENTS = {"login": "login", "compute": "compute", "additional": "additional_nodegroups"}
"""By the name of the appliance's module."""
_IGNORING_IMAGES = "compute_fixed_image"
_FOR_ALL = ("key_pair", "config_drive", "environment_root")
_INHERITED = ("image_id", "security_group_ids", "gateway_ip")


def take(selection: Selection) -> None:
    """A cluster that does not fit as a whole is left to be taken server by server."""
    source_state = selection.source_state
    for control in source_state.managed(SERVER) if source_state.is_terraform else ():
        port = source_state.one(PORT, "id", control.get("networks[0].port")) if control.name == CONTROL else None
        if port and port.name == CONTROL and str(port.get("name")).endswith(f"-{CONTROL}-{port.key}"):
            with suppress(Unfit):
                selection.add(
                    _Cluster(source_state, control, port.text("name").removesuffix(f"-{CONTROL}-{port.key}")).draft()
                )


@dataclass
class _Cluster:
    source_state: SourceState
    control: Found
    name: str

    def draft(self) -> ComponentDraft:
        control = drafts.joined([self._node(self.control, CONTROL)])
        own = control.args
        args: Args = {"cluster_name": self.name, "image_id": own["image_id"], "networks": own.pop("networks")}
        args |= {key: own.pop(key) for key in (*_FOR_ALL, *_INHERITED) if key in own}
        args |= self._volumes(own.pop("extra_volumes", {}))
        state_dir = paths.get(self._inventory, (CONTROL, "vars", "appliances_state_dir"))
        args |= present(
            cluster_domain_suffix=None if self._suffix == DOMAIN_SUFFIX else self._suffix,
            state_dir=None if state_dir == STATE_DIR else state_dir,
        )
        del own["nodes"]
        args["control"] = own | {"existing": own["existing"][CONTROL], **self._template([self.control], [CONTROL])}
        args["control"]["on_change"] = {"image": Intent.REPLACE.value}
        draft = ComponentDraft("SlurmCluster", self.name, args, [*control.taken, *self._inventory_files], control.notes)
        for (module, key), members in self._groups.items():
            group = self._group(key, members, args)
            args.setdefault(_ARGUMENTS[module], {})[key] = group.args
            draft.taken += group.taken
            draft.notes += [f"{key}: {note}" for note in group.notes]
        groups = (group for argument in _ARGUMENTS.values() for group in args.get(argument, {}).values())
        if any("user_data" in group["on_change"] for group in groups):
            args["control"]["on_change"]["user_data"] = Intent.IGNORE.value
            args["control"]["additional_cloud_config"] = drafts.secret(CONTROL)
            draft.notes.append("control: if it never had an additional_cloud_config, remove that argument.")
        return draft

    @cached_property
    def _groups(self) -> dict[tuple[str, str], list[Found]]:
        groups = defaultdict(list)
        for server in self.source_state.managed(SERVER):
            is_inside = (
                server.module and server.module[:-1] == self.control.module and server.module[-1][0] in _ARGUMENTS
            )
            if is_inside and server.name in ("compute", _IGNORING_IMAGES):
                groups[server.module[-1]].append(server)
        return groups

    @cached_property
    def _inventory_files(self) -> list[Found]:
        """The component's inventory takes the place of this file."""
        return [file for file in self.source_state.beside(self.control, "local_file") if file.name == "hosts"]

    @cached_property
    def _inventory(self) -> Any:
        """It has what no server's state does: the target images, and the domain."""
        with suppress(yaml_text.YamlError):
            return next((yaml_text.load(file.text("content")) for file in self._inventory_files), None)
        return None

    @cached_property
    def _suffix(self) -> str:
        return str(paths.get(self._inventory, ("all", "vars", "cluster_domain_suffix")) or DOMAIN_SUFFIX)

    @cached_property
    def _fqdns(self) -> dict[str, str]:
        hosts = paths.select(self._inventory, ("*", "hosts", "*", "node_fqdn"))
        return {str(path[2]): str(fqdn) for path, fqdn in hosts}

    def _fqdn(self, server: Found) -> str:
        return self._fqdns.get(server.text("name"), f"{server.text('name')}.{self.name}.{self._suffix}")

    def _node(self, server: Found, node: str) -> ComponentDraft:
        if server.flaw:
            raise Unfit(server.flaw)
        prefix = f"{self.name}-" if node == CONTROL else f"{self.name}-{node}-"
        draft = servers.Node(
            self.source_state, server, self.name, node, lambda one: one.text("name").removeprefix(prefix)
        ).draft()
        if draft.associations or (server.provider, server.region) != (self.control.provider, self.control.region):
            raise Unfit("a node is in another region, or has a floating IP on a port that Nova made")
        metadata = draft.args.pop("metadata", {})
        metadata.pop("control_address", None)
        draft.args |= {key: metadata.pop(key) for key in ("environment_root", "gateway_ip") if key in metadata}
        flags = [key for key, value in metadata.items() if value == "true" and node != CONTROL]
        rest = {key: value for key, value in metadata.items() if key not in flags}
        draft.args |= present(compute_init_enable=flags or None, metadata=rest or None)
        # The control node's volumes are named after the cluster, as the component names them.
        for key in draft.args.get("extra_volumes", ()) if node == CONTROL else ():
            draft.by_member.pop(("names", f"{self.name}-{CONTROL}-{key}"), None)
        for found in self.source_state.beside(self.control, "external"):
            if pin := paths.children(found.get("result")).get(node) if found.name == "baremetal_nodes" else None:
                draft.by_member["pin_to", node] = pin
                draft.notes.append(
                    "pin_to pins each node to the Ironic node of its name. Remove it if they were not pinned."
                )
        return draft

    def _volumes(self, volumes: Args) -> Args:
        if "state" not in volumes or volumes.keys() - {"state", "home"}:
            raise Unfit("its control node has no state volume, or has volumes besides state and home")
        args: Args = {} if "home" in volumes else {"home_volume_provisioning": "none"}
        for key, volume in volumes.items():
            own = {f"{key}_volume_size": volume.get("size"), f"{key}_volume_type": volume.get("volume_type")}
            args |= present(**own) or {f"{key}_volume_provisioning": "attach"}
        return args

    def _group(self, key: str, members: Sequence[Found], cluster: Args) -> ComponentDraft:
        singles = [self._node(server, server.key) for server in members]
        ignores_images = members[0].name == _IGNORING_IMAGES
        target = paths.get(self._inventory, (f"{self.name}_{key}", "vars", "image_id")) if ignores_images else None
        for argument, by_node in (("image_id", None if ignores_images else "images"), ("flavor", "flavors")):
            [(commonest, _)] = Counter(single.args[argument] for single in singles).most_common(1)
            for server, single in zip(members, singles, strict=True):
                if by_node and single.args[argument] != commonest:
                    single.by_member[by_node, server.key] = single.args[argument]
                single.args[argument] = commonest
        if len({drafts.signature(single.args) for single in singles}) > 1:
            raise Unfit(f"the nodes of {key} have different settings, and a group needs them to match")
        group = drafts.joined(singles)
        args = group.args
        args |= present(image_id=target) | self._template(members, [server.key for server in members])
        args["on_change"] = {"image": (Intent.IGNORE if ignores_images else servers.image_intent(args)).value}
        if any(server.get("userData") != sha1(f"#cloud-config\nfqdn: {self._fqdn(server)}\n") for server in members):
            args["on_change"]["user_data"] = Intent.IGNORE.value
            args["additional_cloud_config"] = drafts.secret(key)
            group.notes.append(f"Its nodes have an additional_cloud_config. {servers.UNKNOWN_USER_DATA}")
        _inherit(args, cluster)
        return group

    def _template(self, members: Sequence[Found], nodes: Sequence[str]) -> Args:
        fqdns = dict(zip(nodes, map(self._fqdn, members), strict=True))
        if all(fqdn == f"{self.name}-{node}.{self.name}.{self._suffix}" for node, fqdn in fqdns.items()):
            return {}
        for start in reversed(range(len(members[0].text("name")))):
            templates = {fqdn[:start] + fqdn[start:].replace(node, "${node}", 1) for node, fqdn in fqdns.items()}
            if len(templates) == 1 and "${node}" in (template := templates.pop()).partition(".")[0]:
                return {"nodename_template": template}
        raise Unfit("its nodes' names do not fit a single nodename_template")


def _inherit(group: Args, cluster: Args) -> None:
    """Takes out of the group what the cluster says already."""
    if any(group.pop(key, None) != cluster.get(key) for key in _FOR_ALL) or any(
        key in cluster and key not in group for key in _INHERITED
    ):
        raise Unfit("its nodes differ from the control node in a cluster-wide setting")
    for key in _INHERITED:
        if group.get(key) == cluster.get(key):
            group.pop(key, None)
    networks = {network["name"]: network for network in group.pop("networks")}
    for shared in cluster["networks"]:
        own = networks.pop(shared["name"], {})
        if own.get("network_id") != shared["network_id"]:
            raise Unfit("its nodes are not on the control node's networks")
        if "ip_addresses" in own:
            shared.setdefault("ip_addresses", {}).update(own["ip_addresses"])
        if own.get("vnic_type") != shared.get("vnic_type"):
            group.setdefault("vnic_types", {})[shared["name"]] = own.get("vnic_type", "normal")
    group |= present(extra_networks=list(networks.values()) or None)
