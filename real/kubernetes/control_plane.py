"""etcd, the API server, the controller manager and the scheduler, on loopback and behind a token."""

import json
import secrets
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pulumi_onchange.toolchain import conda_prefix

from ..waiting import until

CONTEXT = "lab"
_CONTROLLERS = "deployment,replicaset,disruption,garbagecollector,podgc,daemonset,statefulset,job"


def programs() -> Path:
    return conda_prefix("kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd") / "bin"


@contextmanager
def running(folder: Path) -> Iterator[Path]:
    """Gives the kubeconfig. Its current context leads nowhere, so that a client must name the right one."""
    folder.mkdir(parents=True)
    token, (port, peer_port) = secrets.token_hex(16), _free_ports(2)
    kubeconfig, key, tokens = folder / "kubeconfig", folder / "accounts.key", folder / "tokens.csv"
    tokens.write_text(f"{token},admin,admin,system:masters\n")
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    _write_kubeconfig(kubeconfig, port, token, "nowhere")
    _write_kubeconfig(own := folder / "kubeconfig-of-the-controllers", port, token, CONTEXT)
    # A socket in the test's own folder keeps other users out of etcd, and is named by a port only for form's sake.
    store = f"unix://etcd:{port}"
    as_client = [f"--kubeconfig={own}", "--leader-elect=false", "--secure-port=0"]
    with ExitStack() as processes:

        def start(name: str, *flags: str) -> None:
            log = processes.enter_context((folder / f"{name}.log").open("w"))
            command = ["setpriv", "--pdeathsig=KILL", str(programs() / name), *flags]
            process = processes.enter_context(subprocess.Popen(command, cwd=folder, env={}, stdout=log, stderr=log))
            processes.callback(process.kill)

        start(
            "etcd",
            *("--unsafe-no-fsync", f"--listen-peer-urls=unix://peer:{peer_port}"),
            *(f"--listen-client-urls={store}", f"--advertise-client-urls={store}"),
        )
        start(
            "kube-apiserver",
            *(f"--etcd-servers={store}", f"--cert-dir={folder}", f"--token-auth-file={tokens}"),
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={port}"),
            *(f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"),
            *("--service-account-issuer=lab", "--endpoint-reconciler-type=none", "--anonymous-auth=false"),
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        )
        ask = [str(programs() / "kubectl"), f"--kubeconfig={own}", "get", "--raw=/readyz"]
        until("the API server is ready", lambda: not subprocess.run(ask, env={}, capture_output=True).returncode)
        start("kube-controller-manager", *as_client, f"--controllers={_CONTROLLERS}")
        start("kube-scheduler", *as_client)
        yield kubeconfig


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _write_kubeconfig(file: Path, port: int, token: str, current: str) -> None:
    cluster = {"server": f"https://127.0.0.1:{port}", "insecure-skip-tls-verify": True}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": CONTEXT, "cluster": cluster}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": "admin"}}],
        "current-context": current,
    }
    file.write_text(json.dumps(config))
