"""The cluster as a test sees it. One loop stands in for GKE's machines and their kubelets, and keeps watch."""

import json
import ssl
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

from ..waiting import until
from . import control_plane

Json = dict[str, Any]
PoolSizes = Callable[[], Mapping[str, Mapping[str, int]]]
POOL_LABEL = "cloud.google.com/gke-nodepool"
_PODS = "api/v1/namespaces/default/pods"
_ROOM = {"cpu": "4", "memory": "16Gi", "pods": "110"}


class Cluster:
    def __init__(self, kubeconfig: Path, pool_sizes: PoolSizes) -> None:
        self.kubeconfig, self._pool_sizes = kubeconfig, pool_sizes
        config = json.loads(kubeconfig.read_text())
        self._server, self._token = config["clusters"][0]["cluster"]["server"], config["users"][0]["user"]["token"]
        # The API server makes its own certificate, with the authority that signed it.
        trust = ssl.create_default_context(cafile=kubeconfig.with_name("apiserver.crt"))
        self._opener = build_opener(ProxyHandler({}), HTTPSHandler(context=trust))
        self.new_nodes_get_ready = True
        self.new_pods_get_ready = True
        self.fewest_ready: dict[str, int] = {}
        """By app, the fewest of its pods that have been ready at once since it was deployed."""
        self.lost: list[str] = []
        """The pods of those apps that were on a node when its pool was deleted."""
        self._lock = threading.Lock()

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": kind}
        data = None if body is None else json.dumps(body).encode()
        with self._opener.open(Request(f"{self._server}/{path}", data, headers, method=method), timeout=60) as answer:
            return dict(json.load(answer))

    def deploy(self, app: str, replicas: int, min_available: int | None = None, **spec: object) -> None:
        """A Deployment, and its disruption budget if it has one. Returns once all its pods are ready."""
        selector, template = {"matchLabels": {"app": app}}, _pod(app, spec)
        wanted = {"replicas": replicas, "selector": selector, "template": template}
        self.call("POST", "apis/apps/v1/namespaces/default/deployments", {"metadata": {"name": app}, "spec": wanted})
        if min_available is not None:
            budget = {"metadata": {"name": app}, "spec": {"selector": selector, "minAvailable": min_available}}
            self.call("POST", "apis/policy/v1/namespaces/default/poddisruptionbudgets", budget)
        until(f"{app} is ready", lambda: sum(self.ready_pods(app).values()) == replicas)
        with self._lock:
            self.fewest_ready[app] = replicas

    def set_budget(self, app: str, min_available: int) -> None:
        path = f"apis/policy/v1/namespaces/default/poddisruptionbudgets/{app}"
        self.call("PATCH", path, {"spec": {"minAvailable": min_available}})

    def run_everywhere(self, app: str) -> None:
        wanted = {"selector": {"matchLabels": {"app": app}}, "template": _pod(app, {})}
        self.call("POST", "apis/apps/v1/namespaces/default/daemonsets", {"metadata": {"name": app}, "spec": wanted})

    @contextmanager
    def bare_pod(self, name: str) -> Iterator[None]:
        pod = _pod(name, {})
        self.call("POST", _PODS, pod | {"metadata": pod["metadata"] | {"name": name}})
        until(f"{name} is ready", lambda: self.ready_pods(name))
        yield
        self.call("DELETE", f"{_PODS}/{name}", {"gracePeriodSeconds": 0})

    def cordon(self, node: str) -> None:
        self.call("PATCH", f"api/v1/nodes/{node}", {"spec": {"unschedulable": True}})

    def cordoned(self) -> list[str]:
        return [name for name, node in self._nodes().items() if node["spec"].get("unschedulable")]

    def node_names(self, pool: str) -> list[str]:
        return [name for name, node in self._nodes().items() if node["metadata"]["labels"][POOL_LABEL] == pool]

    def pod_names(self, app: str) -> set[str]:
        return {pod["metadata"]["name"] for pod in self._pods() if _app(pod) == app}

    def ready_pods(self, app: str) -> dict[str, int]:
        """By pool."""
        nodes = (pod["spec"]["nodeName"] for pod in self._pods() if _app(pod) == app and _is_ready(pod))
        return dict(Counter(node.partition(".")[0] for node in nodes))

    def step(self) -> None:
        """Pods become ready here alone, and only after they are counted, so no low point can pass unseen."""
        with self._lock:
            sizes, nodes, pods = self._pool_sizes(), self._nodes(), self._pods()
            wanted = {
                f"{pool}.{zone}.{at}" for pool in sizes for zone, count in sizes[pool].items() for at in range(count)
            }
            ready = Counter(_app(pod) for pod in pods if _is_ready(pod) and pod["spec"]["nodeName"] in wanted)
            self.fewest_ready = {app: min(least, ready[app]) for app, least in self.fewest_ready.items()}
            for name in wanted - nodes.keys():
                self.call("POST", "api/v1/nodes", _node(name))
            for name in nodes.keys() - wanted:
                self.call("DELETE", f"api/v1/nodes/{name}")
            for name in (one for one in wanted & nodes.keys() if not _is_ready(nodes[one])):
                if self.new_nodes_get_ready:
                    self.call("PATCH", f"api/v1/nodes/{name}/status", {"status": {"conditions": [_ready(True)]}})
                    self.call("PATCH", f"api/v1/nodes/{name}", {"spec": {"taints": None}})
            for pod in (one for one in pods if one["spec"].get("nodeName")):
                # It may have gone in the meantime.
                with suppress(HTTPError):
                    self._as_its_kubelet(pod, pod["spec"]["nodeName"] in wanted)

    def _as_its_kubelet(self, pod: Json, has_its_node: bool) -> None:
        name, is_deleted = pod["metadata"]["name"], "deletionTimestamp" in pod["metadata"]
        if not (has_its_node or is_deleted) and _app(pod) in self.fewest_ready:
            self.lost.append(name)
        if is_deleted or not has_its_node:
            self.call("DELETE", f"{_PODS}/{name}", {"gracePeriodSeconds": 0})
        elif not _is_ready(pod) and self.new_pods_get_ready:
            self.call("PATCH", f"{_PODS}/{name}/status", {"status": {"phase": "Running", "conditions": [_ready(True)]}})

    def _nodes(self) -> dict[str, Json]:
        return {node["metadata"]["name"]: node for node in self.call("GET", "api/v1/nodes")["items"]}

    def _pods(self) -> list[Json]:
        return list(self.call("GET", _PODS)["items"])


def _pod(app: str, spec: Mapping[str, object]) -> Json:
    return {"metadata": {"labels": {"app": app}}, "spec": {"containers": [{"name": app, "image": "none"}], **spec}}


def _node(name: str) -> Json:
    return {
        "metadata": {"name": name, "labels": {POOL_LABEL: name.partition(".")[0]}},
        "spec": {"taints": [{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]},
        "status": {"capacity": _ROOM, "allocatable": _ROOM, "conditions": [_ready(False)]},
    }


def _ready(is_ready: bool) -> Json:
    return {"type": "Ready", "status": str(is_ready)}


def _app(pod: Json) -> str:
    return str(pod["metadata"]["labels"]["app"])


def _is_ready(pod_or_node: Json) -> bool:
    conditions = pod_or_node["status"].get("conditions", ())
    is_ready = any(one["type"] == "Ready" and one["status"] == "True" for one in conditions)
    return is_ready and "deletionTimestamp" not in pod_or_node["metadata"]


@contextmanager
def open_cluster(folder: Path, pool_sizes: PoolSizes) -> Iterator[Cluster]:
    with control_plane.running(folder) as kubeconfig:
        cluster, has_ended, failures = Cluster(kubeconfig, pool_sizes), threading.Event(), []

        def keep_going() -> None:
            try:
                while not has_ended.wait(0.3):
                    cluster.step()
            except Exception as error:
                failures.append(error)

        loop = threading.Thread(target=keep_going)
        loop.start()
        try:
            yield cluster
        finally:
            has_ended.set()
            loop.join()
        if failures:
            raise failures[0]
