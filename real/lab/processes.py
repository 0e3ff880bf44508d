"""Starts the lab's programs in its folder, waits for them and ends them."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pulumi_onchange.common.errors import ToolError

from .. import debian
from . import config
from .services import DATABASE_SOCKET, SERVICES

_ROOT = Path(__file__).parents[2]
_PATIENCE_SECONDS = 900


@dataclass(frozen=True)
class Process:
    popen: subprocess.Popen[bytes]
    log: Path

    def finish(self) -> None:
        if self.popen.wait(_PATIENCE_SECONDS):
            raise self._failure()

    def wait_until(self, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not ready():
            if self.popen.poll() is not None or time.monotonic() > deadline:
                raise self._failure()
            time.sleep(0.1)

    def _failure(self) -> ToolError:
        return ToolError(f"The lab's {self.log.stem} failed. Its log ends:\n{self.log.read_text()[-3000:]}")


class Processes:
    def __init__(self, folder: Path, venv: Path) -> None:
        self._folder, self._venv = folder, venv
        self._started: list[Process] = []

    def database(self) -> Process:
        command = [
            *mariadbd(),
            f"--datadir={self._folder / 'db'}",
            f"--socket={Path(DATABASE_SOCKET).name}",
            "--skip-networking",
            # Debian's core package cannot make the grant tables. The lab's folder is private instead.
            "--skip-grant-tables",
            "--max-connections=1000",
            "--innodb-log-file-size=16M",
            "--innodb-flush-log-at-trx-commit=0",
            "--debug-no-sync",
            *(["--user=root"] if os.geteuid() == 0 else []),
        ]
        process = self._spawn("mariadb", command)
        process.wait_until(lambda: "ready for connections" in process.log.read_text())
        return process

    def inside(self, log: str, *task: str) -> Process:
        """Runs a task of `inside` on the lab's own Python."""
        return self._spawn(log, [str(self._venv / "bin/python"), "-m", f"{__package__}.inside", *task])

    def manage(self, service: str, *arguments: str) -> Process:
        tool = "neutron-db-manage" if service == "neutron" else f"{service}-manage"
        return self.inside(tool, "manage", tool, "--config-file", config.file_name(service), *arguments)

    def close(self) -> None:
        for process in reversed(self._started):
            process.popen.kill()
            process.popen.wait()

    def _spawn(self, name: str, command: list[str]) -> Process:
        # Nothing is inherited, so that neither a real cloud's credentials nor a proxy reach the services.
        env = {
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(_ROOT),
            "OS_NEUTRON_CONFIG_FILES": config.file_name("neutron"),
            **dict.fromkeys(("HOME", "TMPDIR"), str(self._folder)),
            **{f"OS_{service.upper()}_CONFIG_DIR": str(self._folder) for service in SERVICES},
        }
        log = self._folder / f"{name}.log"
        with log.open("a") as output:
            # With setpriv they end with us, even if we are killed.
            command = ["setpriv", "--pdeathsig=KILL", *command]
            popen = subprocess.Popen(
                command,
                cwd=self._folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._started.append(Process(popen, log))
        return self._started[-1]


def mariadbd() -> list[str]:
    """The command that runs MariaDB's server: the system's, or else Debian's from the user's cache."""
    if found := shutil.which("mariadbd"):
        return [found, "--no-defaults"]
    root = debian.unpacked("mariadb-server-core")
    libraries = f"LD_LIBRARY_PATH={debian.library_path(root)}"
    return ["env", libraries, str(root / "usr/sbin/mariadbd"), "--no-defaults", f"--basedir={root / 'usr'}"]


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
