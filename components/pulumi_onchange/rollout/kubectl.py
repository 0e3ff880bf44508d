"""What a pool's rollout asks of Kubernetes. Evictions are kubectl's own work, and keep to the disruption budgets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import processes
from .args import KubernetesRollout
from .drivers import Host
from .processes import Context, RolloutError, Undo

_OURS = "pulumi-onchange/cordoned"
"""The label of a node that we have cordoned. One that an admin has cordoned lacks it, and stays as it is."""
_REQUEST_TIMEOUT = "--request-timeout=60s"
_ROW = "row|"
"""kubectl's warnings come between its rows."""
_IS_READY = '.status.conditions[?(@.type=="Ready")].status'
_CONTROLLER = ".metadata.ownerReferences[?(@.controller==true)]"
# Without --force it refuses a pod that no controller would make again. An emptyDir goes with its node in any case.
_DRAIN = ("drain", "--ignore-daemonsets", "--delete-emptydir-data")


class KubectlError(RolloutError):
    """Worth another try, since a control plane is often away for a while after its cluster has grown."""


class Node(NamedTuple):
    name: str
    is_ready: bool
    is_cordoned: bool


class Pod(NamedTuple):
    name: str
    """As `namespace/name`."""
    node: str
    controller: str
    """The uid of what would make it again on another node, if anything would."""
    is_ready: bool


@dataclass(frozen=True)
class Kubectl:
    cluster: KubernetesRollout
    pool_label: str
    """The label that has the name of a node's pool."""
    context: Context
    host: Host
    """Keeps the output of a command that fails."""

    async def nodes(self, pools: Collection[str]) -> list[Node]:
        rows = await self._rows(["nodes", self._in(pools)], ".metadata.name", _IS_READY, ".spec.unschedulable")
        return [Node(name, ready == "True", cordoned == "true") for name, ready, cordoned in rows]

    async def pods(self) -> list[Pod]:
        """Those that have not ended, and are not being deleted."""
        rows = await self._rows(
            ["pods", "--all-namespaces", "--field-selector=status.phase!=Succeeded,status.phase!=Failed"],
            *(".metadata.namespace", ".metadata.name", ".spec.nodeName", f"{_CONTROLLER}.kind", f"{_CONTROLLER}.uid"),
            *(_IS_READY, ".metadata.deletionTimestamp"),
        )
        return [
            Pod(f"{namespace}/{name}", node, "" if kind in ("DaemonSet", "Node") else uid, ready == "True")
            for namespace, name, node, kind, uid, ready, deleted in rows
            if not deleted
        ]

    async def cordon(self, nodes: Sequence[Node]) -> None:
        if names := [node.name for node in nodes if not node.is_cordoned]:
            await self._run("label", "nodes", *names, f"{_OURS}=true", "--overwrite", _REQUEST_TIMEOUT)
            await self._run("cordon", *names, _REQUEST_TIMEOUT)

    async def try_draining(self, nodes: Sequence[Node]) -> None:
        """Changes nothing."""
        await self._run(*_DRAIN, *(node.name for node in nodes), "--dry-run=client", _REQUEST_TIMEOUT)

    async def drain(self, nodes: Sequence[Node]) -> None:
        await self._run(*_DRAIN, *(node.name for node in nodes))

    def uncordoning(self, pools: Collection[str]) -> Undo:
        ours = f"{self._in(pools)},{_OURS}"
        commands = ["uncordon", ours], ["label", "nodes", ours, f"{_OURS}-"]
        return Undo([[*self._command, *words, _REQUEST_TIMEOUT] for words in commands], self.context)

    def _in(self, pools: Collection[str]) -> str:
        return f"--selector={self.pool_label} in ({','.join(sorted(pools))})"

    @property
    def _command(self) -> list[str]:
        file, context = self.cluster.get("kubeconfig"), self.cluster.get("context")
        flags = [f"--kubeconfig={Path(file).expanduser()}"] if file else []
        return ["kubectl", *flags, *([f"--context={context}"] if context else [])]

    async def _rows(self, what: Sequence[str], *columns: str) -> list[list[str]]:
        template = "{range .items[*]}" + _ROW + "|".join(f"{{{one}}}" for one in columns) + '{"\\n"}{end}'
        output = await self._run("get", *what, f"--output=jsonpath={template}", _REQUEST_TIMEOUT, shows=False)
        return [line.removeprefix(_ROW).split("|") for line in output.splitlines() if line.startswith(_ROW)]

    async def _run(self, *words: str, shows: bool = True) -> str:
        output, status = [""], None
        try:
            status = await processes.run([*self._command, *words], self.context, {}, output.append)
        finally:
            # A drain that is cut off tells what it was waiting for, over and over.
            if status or (shows and status is None):
                self.host.keep("".join(dict.fromkeys(output[-1].splitlines(keepends=True))))
        if status:
            raise KubectlError(f"`kubectl {words[0]}` failed with exit status {status}")
        return output[-1]
