"""Nova, Neutron and Cinder as the witness, in a project of its own."""

import base64
import hashlib
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from ..lab import contents, faults
from ..lab.running import Lab
from ..waiting import until
from .witness import Action, ImportIds, Server, Verb

# From 2.21 Nova keeps the actions of a deleted server, and from 2.58 it says when each ended.
_WITH_ACTIONS = {"OpenStack-API-Version": "compute 2.58"}
# From 2.3 Nova shows user data, to an administrator.
_WITH_USER_DATA = {"OpenStack-API-Version": "compute 2.3"}
_VERBS: dict[str, Verb | None] = {
    "create": "create",
    "delete": "delete",
    "rebuild": "rebuild",
    **dict.fromkeys(("resize", "reboot", "stop", "start"), "restart"),
    **dict.fromkeys(("confirmResize", "attach_volume", "detach_volume", "extend_volume", "detach_interface")),
    **dict.fromkeys(("changePassword", "lock", "unlock")),
}
"""An action that is not here fails the scenario, so that none goes unseen."""


class LabWitness:
    def __init__(self, lab: Lab) -> None:
        self.user = f"scenario-{uuid.uuid4().hex[:8]}"
        self._folder, self._admin = lab.folder, lab.api("admin")
        contents.add_member(self._admin, self.user)
        self.api = lab.api(self.user)
        self._images = {image["id"]: image["name"] for image in self.api.glance.call("GET", "images")["images"]}
        self._networks = {network["name"]: network["id"] for network in self.api.neutron.get("networks")}
        self._flavors = {flavor["id"]: flavor["name"] for flavor in self.api.nova.get("flavors")}
        self._told: set[tuple[str, str, str]] = set()

    def servers(self) -> dict[str, Server]:
        query = {"all_tenants": "true", "project_id": self.api.project_id}
        listed = self._admin.nova.call("GET", "servers/detail", params=query, headers=_WITH_USER_DATA)["servers"]
        neutron = self.api.neutron
        ports, floating = neutron.get("ports"), neutron.get("floatingips")
        volumes = self.api.cinder.get("volumes/detail")
        default_groups = {group["id"] for group in neutron.get("security-groups", name="default")}
        found = {}
        for server in listed:
            assert server["name"] not in found, f"Nova has two servers named {server['name']}."
            plugged = {port["id"]: port for port in ports if port["device_id"] == server["id"]}
            attached = [v for v in volumes if any(a["server_id"] == server["id"] for a in v["attachments"])]
            root_images = (v["volume_image_metadata"]["image_id"] for v in attached if v["bootable"] == "true")
            found[server["name"]] = Server(
                id=server["id"],
                status=server["status"],
                image=self._images.get(server["image"]["id"] if server["image"] else next(root_images, ""), ""),
                flavor=self._flavors[server["flavor"]["id"]],
                user_data_sha1=_sha1(server["OS-EXT-SRV-ATTR:user_data"]),
                metadata=server["metadata"],
                ports={id: port["fixed_ips"][0]["ip_address"] for id, port in plugged.items()},
                volumes={v["id"]: v["size"] for v in attached if v["bootable"] == "false"},
                floating_ips=[ip["floating_ip_address"] for ip in floating if ip["port_id"] in plugged],
                security_groups=sorted({g for p in plugged.values() for g in p["security_groups"]} - default_groups),
            )
        return found

    def new_actions(self) -> list[Action]:
        timed = []
        for server, entry in self._log():
            key, verb = (server["id"], entry["request_id"], entry["action"]), _VERBS[entry["action"]]
            if verb and key not in self._told:
                self._told.add(key)
                # Nova's times are whole seconds, and within one an end comes before a start.
                when = (entry["updated_at"], 0) if verb == "create" else (entry["start_time"], 1)
                timed.append((when, Action(server["name"], verb)))
        return [action for _, action in sorted(timed)]

    def whole_log(self) -> set[tuple[str, str, str]]:
        """Also the actions that disturb nothing, such as attaching a volume."""
        return {(server["name"], entry["action"], entry["request_id"]) for server, entry in self._log()}

    def _log(self) -> Iterator[tuple[Any, Any]]:
        # With changes-since, Nova lists deleted servers too.
        for server in self.api.nova.get("servers", **{"changes-since": "2000-01-01T00:00:00Z"}):
            log = self.api.nova.call("GET", f"servers/{server['id']}/os-instance-actions", headers=_WITH_ACTIONS)
            yield from ((server, entry) for entry in log["instanceActions"])

    def image_id(self, name: str) -> str:
        return _id_of(name, self._images)

    def missing_id(self) -> str:
        return str(uuid.uuid4())

    def flavor_id(self, name: str) -> str:
        return _id_of(name, self._flavors)

    def network_id(self, name: str) -> str:
        return str(self._networks[name])

    def make_network(self) -> str:
        id = self.api.neutron.create("network", name="own")["id"]
        self.api.neutron.create("subnet", network_id=id, ip_version=4, cidr="192.0.2.0/24")
        return str(id)

    def make_floating_ip(self) -> str:
        made = self.api.neutron.create("floatingip", floating_network_id=self.network_id("public"))
        return str(made["floating_ip_address"])

    def make_security_group(self) -> str:
        return str(self.api.neutron.create("security_group", name="extra")["id"])

    def make_flavor(self) -> str:
        name = f"flavor-{uuid.uuid4().hex[:8]}"
        self._flavors[self._admin.nova.create("flavor", name=name, **contents.FLAVORS["small"])["id"]] = name
        return name

    def delete_flavor(self, name: str) -> None:
        self._admin.nova.call("DELETE", f"flavors/{self.flavor_id(name)}")

    def make_server(self, name: str, *, volume_backed: bool = False, data_volume: bool = False) -> ImportIds:
        image, nova = self.image_id("image-a"), self.api.nova
        port = self.api.neutron.create("port", name=f"{name}-port", network_id=self.network_id("private"))["id"]
        root = {"uuid": image, "source_type": "image", "destination_type": "volume", "volume_size": 1}
        mapping = [root | {"boot_index": 0, "delete_on_termination": True}]
        id = nova.create(
            "server",
            name=name,
            flavorRef=self.flavor_id("small"),
            networks=[{"port": port}],
            user_data=base64.b64encode(b"#cloud-config\n").decode(),
            **({"block_device_mapping_v2": mapping} if volume_backed else {"imageRef": image}),
        )["id"]
        self._wait_until_active(id)
        volumes = {"data": self._attach_new_volume(id, f"{name}-data")} if data_volume else {}
        return {"server": id, "ports": {"private": port}, "volumes": volumes}

    def rebuild(self, name: str, image: str) -> None:
        id = self._server_id(name)
        self.api.nova.call("POST", f"servers/{id}/action", json={"rebuild": {"imageRef": self.image_id(image)}})
        self._wait_until_active(id)

    def failing_build(self, name: str) -> AbstractContextManager[None]:
        return self._fault("fail", name)

    def slow_build(self, name: str) -> AbstractContextManager[None]:
        return self._fault("hold", name)

    @contextmanager
    def quota(self, **limits: int) -> Iterator[None]:
        path = f"os-quota-sets/{self.api.project_id}"
        self._admin.nova.call("PUT", path, json={"quota_set": {**limits, "force": True}})
        yield
        self._admin.nova.call("DELETE", path)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        path = f"servers/{self._server_id(name)}/action"
        self._admin.nova.call("POST", path, json={"lock": None})
        yield
        self._admin.nova.call("POST", path, json={"unlock": None})

    @contextmanager
    def _fault(self, fault: faults.Fault, name: str) -> Iterator[None]:
        flag = faults.flag(self._folder, fault, self.api.project_id, name)
        flag.touch()
        try:
            yield
        finally:
            flag.unlink()

    def _attach_new_volume(self, server_id: str, name: str) -> str:
        cinder = self.api.cinder
        id = cinder.create("volume", name=name, size=1)["id"]
        until(f"{name} is available", lambda: cinder.get(f"volumes/{id}")["status"] == "available")
        request = {"volumeAttachment": {"volumeId": id}}
        self.api.nova.call("POST", f"servers/{server_id}/os-volume_attachments", json=request)
        until(f"{name} is attached", lambda: cinder.get(f"volumes/{id}")["status"] == "in-use")
        return str(id)

    def _server_id(self, name: str) -> Any:
        return self.api.nova.get("servers", name=f"^{name}$")[0]["id"]

    def _wait_until_active(self, id: str) -> None:
        until(f"server {id} is active", lambda: self.api.nova.get(f"servers/{id}")["status"] == "ACTIVE")


def _sha1(encoded: str | None) -> str:
    return hashlib.sha1(base64.b64decode(encoded), usedforsecurity=False).hexdigest() if encoded else ""


def _id_of(name: str, names: dict[str, str]) -> str:
    return next(id for id in names if names[id] == name)
