"""VM instances."""

from dataclasses import dataclass

from .addresses import Addresses
from .disks import Disks, in_use
from .groups import Groups
from .messages import ApiError, Json, invalid, unsupported
from .operations import Call, Work
from .quota import Quota
from .store import Store, link, name_of, path_of, region_of, scope_of

_NEED_A_STOPPED_INSTANCE = ("setMachineType", "setServiceAccount", "setMinCpuPlatform", "updateShieldedInstanceConfig")


@dataclass(frozen=True)
class Instances:
    store: Store
    quota: Quota
    disks: Disks
    addresses: Addresses
    groups: Groups

    def accept(self, call: Call) -> Work:
        """The call's body has the parameters of its query too."""
        if call.verb == "insert":
            return self._insert(call.path, call.body)
        instance, body = self.store[call.path], call.body
        if call.verb in _NEED_A_STOPPED_INSTANCE and instance["status"] != "TERMINATED":
            raise invalid(f"The instance '{call.path}' must be stopped for {call.verb}.")
        match call.verb:
            case "delete":
                if instance.get("deletionProtection"):
                    raise invalid("Resource cannot be deleted if it's protected against deletion.")
                return Work(lambda: self._remove(call.path), _passing_through(instance, "STOPPING").abandon)
            case "stop":
                return _passing_through(instance, "STOPPING", "TERMINATED")
            case "start":
                return _passing_through(instance, "STAGING", "RUNNING")
            case "attachDisk":
                self._check_attachable(call.path, body)
                return Work(lambda: instance["disks"].append(self._attach(call.path, body, len(instance["disks"]))))
            case "detachDisk":
                return Work(lambda: self._detach(instance, body["deviceName"]))
        fields = self._fields_set_by(call, instance)
        return Work(lambda: instance.update(fields))

    def _fields_set_by(self, call: Call, instance: Json) -> Json:
        body, fingerprint = call.body, self.store.new_id()
        match call.verb:
            case "setMetadata" | "setTags":
                key = call.verb.removeprefix("set").lower()
                _check_fingerprint(body.get("fingerprint"), instance[key]["fingerprint"])
                return {key: body | {"fingerprint": fingerprint}}
            case "setLabels":
                _check_fingerprint(body.get("labelFingerprint"), instance["labelFingerprint"])
                return {"labels": body.get("labels"), "labelFingerprint": fingerprint}
            case "setMachineType":
                return {"machineType": self._linked(body["machineType"], call.path)}
            case "setServiceAccount":
                return {"serviceAccounts": [body] if body.get("email") else None}
            case "setScheduling":
                return {"scheduling": _scheduling(body)}
            case "setMinCpuPlatform":
                return body
            case "updateShieldedInstanceConfig":
                return {"shieldedInstanceConfig": body}
            case "setDeletionProtection":
                return {"deletionProtection": body["deletionProtection"] == "true"}
            case "update":
                return {key: body.get(key) for key in ("description", "canIpForward", "advancedMachineFeatures")}
            case "addAccessConfig" | "deleteAccessConfig":
                first, *others = instance["networkInterfaces"]
                configs = [self._access_config(body)] if call.verb == "addAccessConfig" else []
                return {"networkInterfaces": [first | {"accessConfigs": configs}, *others]}
        raise unsupported(f"instances.{call.verb}")

    def _insert(self, path: str, asked: Json) -> Work:
        self.store.check_free(path)
        for disk in asked["disks"]:
            self._check_attachable(path, disk)
        filled = {
            "status": "PROVISIONING",
            "machineType": self._linked(asked["machineType"], path),
            "cpuPlatform": "Intel Broadwell",
            "networkInterfaces": [self._interface(path, each, n) for n, each in enumerate(asked["networkInterfaces"])],
            "scheduling": _scheduling(asked.get("scheduling", {})),
            "metadata": asked.get("metadata", {}) | {"fingerprint": self.store.new_id()},
            "tags": asked.get("tags", {}) | {"fingerprint": self.store.new_id()},
            "labelFingerprint": self.store.new_id(),
            "disks": [self._attach(path, disk, n) for n, disk in enumerate(asked["disks"])],
            "params": None,
        }
        made = self.store.add(path, asked | filled)

        def finish() -> None:
            self.quota.check(1)
            made["status"] = "RUNNING"

        return Work(finish, lambda: self._remove(path))

    def _linked(self, reference: str, beside: str) -> str:
        path = path_of(reference, beside)
        if path not in self.store:
            raise invalid(f"Invalid value: '{reference}'. The referenced resource cannot be found.")
        return link(path)

    def _interface(self, path: str, asked: Json, index: int) -> Json:
        subnetwork = asked.get("subnetwork") or f"{region_of(path)}/subnetworks/{name_of(asked['network'])}"
        subnetwork = self._linked(subnetwork, path)
        return asked | {
            "name": f"nic{index}",
            "network": self.store[path_of(subnetwork)]["network"],
            "subnetwork": subnetwork,
            "networkIP": self.addresses.take("INTERNAL", asked.get("networkIP")),
            "accessConfigs": [self._access_config(each) for each in asked.get("accessConfigs", [])],
            "stackType": asked.get("stackType", "IPV4_ONLY"),
        }

    def _access_config(self, asked: Json) -> Json:
        address = self.addresses.take("EXTERNAL", asked.get("natIP"))
        return {"name": "external-nat", "type": "ONE_TO_ONE_NAT", "networkTier": "PREMIUM", "natIP": address}

    def _check_attachable(self, instance: str, asked: Json) -> None:
        if "source" in asked:
            disk = self.store[path_of(asked["source"], instance)]
            if disk["zone"] != link(scope_of(instance)):
                raise invalid(f"The disk '{disk['name']}' must be in the same zone as the instance.")
            if disk["users"] and asked.get("mode") != "READ_ONLY":
                raise in_use(disk)

    def _attach(self, instance: str, asked: Json, index: int) -> Json:
        if "source" in asked:
            disk = self.store[path_of(asked["source"], instance)]
        else:
            new = asked["initializeParams"]
            fields = {"sizeGb": new.get("diskSizeGb"), "type": new.get("diskType"), "labels": new.get("labels")}
            path = f"{scope_of(instance)}/disks/{new.get('diskName', name_of(instance))}"
            disk = self.disks.make(path, fields | {"sourceImage": new.get("sourceImage")})
        disk["users"].append(link(instance))
        defaults = {"deviceName": f"persistent-disk-{index}", "mode": "READ_WRITE", "interface": "SCSI"}
        return defaults | asked | {"type": "PERSISTENT", "source": disk["selfLink"], "initializeParams": None}

    def _detach(self, instance: Json, device: str) -> None:
        found = [each for each in instance["disks"] if each["deviceName"] == device]
        if not found:
            raise invalid(f"No attached disk found with device name '{device}'")
        instance["disks"].remove(found[0])
        self.store[path_of(found[0]["source"])]["users"].remove(instance["selfLink"])

    def _remove(self, path: str) -> None:
        instance = self.store[path]
        for disk in list(instance["disks"]):
            self._detach(instance, disk["deviceName"])
            if disk.get("autoDelete"):
                self.store.remove(path_of(disk["source"]))
        self.store.remove(path)
        self.groups.drop(path)


def _passing_through(instance: Json, meanwhile: str, last: str = "") -> Work:
    before, instance["status"] = instance["status"], meanwhile
    return Work(lambda: instance.update(status=last), lambda: instance.update(status=before))


def _check_fingerprint(sent: str | None, current: str) -> None:
    if sent != current:
        raise ApiError(412, "conditionNotMet", "Supplied fingerprint does not match current fingerprint.")


def _scheduling(asked: Json) -> Json:
    maintenance = "TERMINATE" if asked.get("preemptible") else "MIGRATE"
    given = {key: value for key, value in asked.items() if value != ""}
    return {"automaticRestart": True, "onHostMaintenance": maintenance, "provisioningModel": "STANDARD"} | given
