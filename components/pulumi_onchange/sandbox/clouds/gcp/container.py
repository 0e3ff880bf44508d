"""GKE node pools."""

from ...store import CloudError, Record, State, Store
from .common import PROJECT, Google, check_name, url

POOL = "gcp:container/nodePool:NodePool"


class NodePool(Google):
    modelled = True
    id_is_name = True

    def identify(self, state: State, serial: int) -> str:
        scope = f"projects/{state.get('project', PROJECT)}/locations/{state.get('location')}"
        return f"{scope}/clusters/{state['cluster']}/nodePools/{state['name']}"

    def complete(self, record: Record, serial: int, store: Store) -> None:
        state = record.state
        check_name(state["name"], 40)
        if state.get("namePrefix"):
            raise CloudError("cannot specify both name and name_prefix for a node pool")
        if "operation" not in state and state.get("nodeCount") and state.get("initialNodeCount"):
            raise CloudError("cannot set both initial_node_count and node_count on a node pool")
        state["operation"] = "done"
        state.setdefault("nodeCount", state.get("initialNodeCount", 0))
        state.setdefault("initialNodeCount", state["nodeCount"])
        state.setdefault("version", "1.33.2-gke.100")
        config = state.setdefault("nodeConfig", {})
        config.setdefault("machineType", "e2-medium")
        config.setdefault("metadata", {}).setdefault("disable-legacy-endpoints", "true")

    def view(self, record: Record, held: State, store: Store) -> State:
        links = [url(f"{zone}/instanceGroupManagers/{_group(record)}", "") for zone in _zones(record)]
        return super().view(record, held, store) | {"instanceGroupUrls": links}

    def after_failed_create(self, asked: State, seen: State) -> State:
        """The provider reads the pool before it looks at its status. Later reads and updates do not mind it."""
        return seen


def _zones(pool: Record) -> list[str]:
    """As links."""
    project, of_the_cluster = pool.state.get("project", PROJECT), _default_zones(pool.state.get("location", ""))
    return [f"projects/{project}/zones/{zone}" for zone in pool.state.get("nodeLocations") or of_the_cluster]


def _default_zones(location: str) -> list[str]:
    return [location] if location.count("-") > 1 else [f"{location}-{letter}" for letter in "abc"]


def _group(pool: Record) -> str:
    return f"gke-{pool.state['cluster'].rpartition('/')[2]}-{pool.state['name']}-grp"


def find_cluster(args: State, store: Store) -> State:
    """A cluster of any name exists."""
    location, name = args.get("location", ""), args.get("name")
    own = [one for one in store.find("type", POOL) if one.state["cluster"].rpartition("/")[2] == name]
    pools = [NodePool().view(one, {}, store) for one in own if one.state.get("location") == location]
    return {"nodeLocations": [zone for zone in _default_zones(location) if zone != location], "nodePools": pools}


def find_node_group(args: State, store: Store) -> State:
    """Every zone of a pool has the same size here."""
    for pool in store.find("type", POOL):
        if _group(pool) == args.get("name"):
            return {"targetSize": pool.state["nodeCount"]}
    raise CloudError(f"instanceGroupManagers/{args.get('name')} not found")
