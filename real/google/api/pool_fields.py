"""What GKE fills into a new pool, and where in a pool each field of an update goes."""

from .messages import Json, invalid

VERSION = "1.34.1-gke.100"
_OF_THE_POOL = {
    "nodeVersion": "version",
    "nodeNetworkConfig": "networkConfig",
    "desiredNodePoolAutoscaling": "autoscaling",
    **{key: key for key in ("locations", "management", "nodeDrainConfig", "upgradeSettings")},
}
_WRAPPED = {"labels": "labels", "resourceLabels": "labels", "tags": "tags", "taints": "taints"}
_NAMING = ("name", "nodePoolId", "desiredNodePoolId")


def filled(asked: Json) -> Json:
    config = {
        "machineType": "e2-medium",
        "imageType": "COS_CONTAINERD",
        "serviceAccount": "default",
        "shieldedInstanceConfig": {"enableIntegrityMonitoring": True},
    } | asked.get("config", {})
    config["metadata"] = {"disable-legacy-endpoints": "true"} | config.get("metadata", {})
    defaults = {
        "version": VERSION,
        "management": {"autoRepair": True, "autoUpgrade": True},
        "upgradeSettings": {"maxSurge": 1, "strategy": "SURGE"},
        "maxPodsConstraint": {"maxPodsPerNode": "110"},
    }
    pool = defaults | {key: value for key, value in asked.items() if value != {}} | {"config": config}
    _settle(pool, {"diskSizeGb": 100, "diskType": "pd-balanced"}, config)
    return pool


def check_update(asked: Json) -> None:
    if not set(asked) - set(_NAMING):
        raise invalid("At least one of the fields of the node pool must be specified.")


def update(pool: Json, asked: Json) -> None:
    config = pool["config"]
    before = dict(config)
    for key, value in asked.items():
        if key in _OF_THE_POOL:
            pool[_OF_THE_POOL[key]] = value
        elif key in _WRAPPED:
            config[key] = value.get(_WRAPPED[key])
        elif key not in _NAMING:
            config["imageType" if key == "desiredImageType" else key] = value
    _settle(pool, before, asked)


def _settle(pool: Json, before: Json, asked: Json) -> None:
    """The boot disk's size and type are each in two fields, which GKE keeps equal."""
    config, boot = pool["config"], asked.get("bootDisk", {})
    size = int(boot.get("sizeGb") or asked.get("diskSizeGb") or before["diskSizeGb"])
    kind = boot.get("diskType") or asked.get("diskType") or before["diskType"]
    config.update(diskSizeGb=size, diskType=kind, bootDisk=boot | {"sizeGb": str(size), "diskType": kind})
    if pool.get("autoscaling", {}).get("enabled"):
        pool["autoscaling"] = {"locationPolicy": "BALANCED"} | pool["autoscaling"]
