"""The sandbox as the witness, so that a scenario of the lab can be put to it too."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count

from pulumi_onchange.sandbox.cloud import Cloud
from pulumi_onchange.sandbox.store import Record, State

from .witness import SERVER, Action, ImportIds, Server

_PORT = "openstack:networking/port:Port"
_VOLUME = "openstack:blockstorage/volume:Volume"
_ATTACHMENT = "openstack:compute/volumeAttach:VolumeAttach"
_ASSOCIATION = "openstack:networking/floatingIpAssociate:FloatingIpAssociate"
_LOOKED_UP = "found-"
"""The sandbox makes an id by putting this before a name."""


class SandboxWitness:
    """The journal has resource names, so one whose server is deleted must be the name of that server too."""

    def __init__(self, cloud: Cloud) -> None:
        self._cloud, self._serials, self._told = cloud, count(1), 0

    def servers(self) -> dict[str, Server]:
        found = {record.state["name"]: self._server(record) for record in self._all(SERVER)}
        assert len(found) == len(self._all(SERVER)), "The sandbox has two servers of one name."
        return found

    def new_actions(self) -> list[Action]:
        lines = self._cloud.store.journal.read_text().splitlines()
        entries, self._told = map(json.loads, lines[self._told :]), len(lines)
        names = {record.name: record.state["name"] for record in self._all(SERVER)}
        return [
            Action(names.get(e["name"], e["name"]), e["action"])
            for e in entries
            if e["type"] == SERVER and e["action"] != "update"
        ]

    def image_id(self, name: str) -> str:
        return name

    def missing_id(self) -> str:
        return "sbx-999999"

    def flavor_id(self, name: str) -> str:
        return _LOOKED_UP + name

    def network_id(self, name: str) -> str:
        return name

    def make_network(self) -> str:
        return f"network-{next(self._serials)}"

    def make_floating_ip(self) -> str:
        return f"198.18.0.{next(self._serials)}"

    def make_security_group(self) -> str:
        return f"group-{next(self._serials)}"

    def make_flavor(self) -> str:
        return f"flavor-{next(self._serials)}"

    def delete_flavor(self, name: str) -> None:
        for record in self._all(SERVER):
            if _name(record.state, "flavor") == name:
                self._cloud.drift(record.name, "flavorName", "")

    def make_server(self, name: str, *, volume_backed: bool = False, data_volume: bool = False) -> ImportIds:
        create = self._cloud.create
        port, _ = create(_PORT, f"{name}-port", {"name": f"{name}-port", "networkId": "private", "adminStateUp": True})
        root = {"uuid": "image-a", "sourceType": "image", "destinationType": "volume", "volumeSize": 1}
        mapping = [root | {"bootIndex": 0, "deleteOnTermination": True}]
        inputs = {"name": name, "flavorName": "small", "networks": [{"port": port}], "userData": "#cloud-config\n"}
        disk = {"blockDevices": mapping} if volume_backed else {"imageId": "image-a"}
        server, _ = create(SERVER, name, {**inputs, **disk, "powerState": "active"})
        volumes = {}
        if data_volume:
            volumes["data"], _ = create(_VOLUME, f"{name}-data", {"name": f"{name}-data", "size": 1})
            create(_ATTACHMENT, f"{name}-data", {"instanceId": server, "volumeId": volumes["data"]})
        return {"server": server, "ports": {"private": port}, "volumes": volumes}

    def rebuild(self, name: str, image: str) -> None:
        self._cloud.drift(name, "imageId", image)

    def failing_build(self, name: str) -> AbstractContextManager[None]:
        return self._fault("unready", name)

    def locked(self, name: str) -> AbstractContextManager[None]:
        return self._fault("update", name)

    def slow_build(self, name: str) -> AbstractContextManager[None]:
        return self._fault("hang-after", name)

    @contextmanager
    def _fault(self, fault: str, name: str) -> Iterator[None]:
        self._cloud.faults.add((fault, name))
        yield
        self._cloud.faults.remove((fault, name))

    def _all(self, type: str) -> list[Record]:
        with self._cloud.store.transaction():
            return self._cloud.store.find("type", type)

    def _server(self, record: Record) -> Server:
        state = record.state
        nics = [] if record.failed else state.get("networks", [])
        plugged = {nic.get("port") for nic in nics}
        made_by_nova = {nic["fixedIpV4"]: nic["fixedIpV4"] for nic in nics if not nic.get("port")}
        ports = [port for port in self._all(_PORT) if port.id in plugged]
        attached = {link.state["volumeId"] for link in self._all(_ATTACHMENT) if link.state["instanceId"] == record.id}
        associations = (link.state for link in self._all(_ASSOCIATION))
        groups = {id for port in ports for id in port.state.get("securityGroupIds", ())}
        groups |= set(state.get("securityGroups", ()))
        return Server(
            id=record.id,
            status="ERROR" if record.failed else state["powerState"].upper(),
            image=state["blockDevices"][0]["uuid"] if state.get("blockDevices") else _name(state, "image"),
            flavor=_name(state, "flavor"),
            user_data_sha1=state.get("userData", ""),
            metadata=state.get("metadata", {}),
            ports={port.id: port.state["allFixedIps"][0] for port in ports} | made_by_nova,
            volumes={volume.id: volume.state["size"] for volume in self._all(_VOLUME) if volume.id in attached},
            floating_ips=[link["floatingIp"] for link in associations if link["portId"] in plugged],
            security_groups=sorted(groups - {"default"}),
        )


def _name(state: State, what: str) -> str:
    return str(state.get(f"{what}Id") or state.get(f"{what}Name", "")).removeprefix(_LOOKED_UP)
