"""What a project has from the start: zones, machine types, a network and images."""

from .messages import Json, not_found
from .store import PROJECT, REGION, ZONES, Store, link

_CPUS = {"e2-small": 2, "e2-medium": 2, "e2-standard-2": 2, "e2-standard-4": 4, "n2-standard-2": 2, "n2-standard-4": 4}


def fill(store: Store) -> None:
    project = f"projects/{PROJECT}"
    for zone in ZONES:
        store.add(f"{project}/zones/{zone}", {"status": "UP", "region": link(f"{project}/regions/{REGION}")})
        for name, cpus in _CPUS.items():
            store.add(f"{project}/zones/{zone}/machineTypes/{name}", {"guestCpus": cpus})
    network = store.add(f"{project}/global/networks/default", {"autoCreateSubnetworks": True})
    subnetwork = {"network": network["selfLink"], "ipCidrRange": "10.128.0.0/20", "gatewayAddress": "10.128.0.1"}
    network["subnetworks"] = [store.add(f"{project}/regions/{REGION}/subnetworks/default", subnetwork)["selfLink"]]
    for name in ("image-a", "image-b"):
        add_image(store, PROJECT, name)
    add_image(store, "debian-cloud", "debian-12-bookworm-v20260101", "debian-12")


def add_image(store: Store, project: str, name: str, family: str | None = None) -> None:
    store.add(f"projects/{project}/global/images/{name}", {"family": family, "diskSizeGb": "10", "status": "READY"})


def image(store: Store, path: str) -> Json:
    """The path of a family gives its newest image."""
    collection, is_family, family = path.partition("/family/")
    if not is_family:
        return store[path]
    if found := [each for each in store.under(collection) if each["family"] == family]:
        return found[-1]
    raise not_found(path)
