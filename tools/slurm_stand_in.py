"""A stand-in for `scontrol` and `squeue`, for the demo, and for tests and benchmarks that the real Slurm cannot serve.

Run as a script, it takes its folder and then the command. Each node is a file there.
"""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any


class Slurm:
    def __init__(self, folder: Path, nodes: Sequence[str] = ()) -> None:
        self.folder = folder
        self.via = [sys.executable, "-IS", __file__, str(folder)]
        folder.mkdir(exist_ok=True)
        for name in nodes:
            self.set(name, state="IDLE", reason="", job=None)

    def get(self, name: str) -> dict[str, Any]:
        file = self.folder / f"{name}.json"
        return json.loads(file.read_text()) if file.exists() else {}

    def set(self, name: str, **facts: object) -> None:
        """`job` is the number of seconds that the node goes on working once it is drained."""
        draft = self.folder / f"{name}.{time.time_ns()}"
        draft.write_text(json.dumps(self.get(name) | facts))
        draft.replace(self.folder / f"{name}.json")

    def drained(self) -> dict[str, str]:
        """With the reason of each."""
        nodes = {file.stem: self.get(file.stem) for file in sorted(self.folder.glob("*.json"))}
        return {name: node["reason"] for name, node in nodes.items() if "DRAIN" in node["state"]}

    def log(self) -> list[str]:
        """Each drain and resume so far."""
        file = self.folder / "log"
        return file.read_text().splitlines() if file.exists() else []

    def answer(self, program: str, *words: str) -> int:
        settings = dict(word.partition("=")[::2] for word in words)
        if (self.folder / "off").exists():
            print("Unable to contact slurm controller (connect failure)")
            return 1
        if program == "squeue":
            self._queue(settings["--nodelist"].split(","))
        elif words[0] == "show":
            return self._show(words[2].split(","))
        else:
            self._update(settings["NodeName"].split(","), settings["State"], settings.get("Reason", ""))
        return 0

    def _job_ends(self, name: str) -> float | None:
        node = self.get(name)
        ends = (node.get("since") or time.time()) + node["job"] if node["job"] else 0
        return ends if ends > time.time() else None

    def _queue(self, names: Sequence[str]) -> None:
        for name in names:
            if ends := self._job_ends(name):
                print(f"job:7/{time.strftime('%Y-%m-%dT%H:%M:%S', time.localtime(ends))}/{name}")

    def _show(self, names: Sequence[str]) -> int:
        for name in names:
            if not (node := self.get(name)):
                print(f"Node {name} not found")
                return 1
            state = node["state"].replace("IDLE", "MIXED") if self._job_ends(name) else node["state"]
            reason = f"   Reason={node['reason']} [root@2027-01-01T00:00:00]\n" if node["reason"] else ""
            print(f"NodeName={name} CoresPerSocket=1\n   State={state} ThreadsPerCore=1\n{reason}")
        return 0

    def _update(self, names: Sequence[str], state: str, reason: str) -> None:
        for name in names:
            if state == "DRAIN":
                flags = self.get(name)["state"].removesuffix("+DRAIN")
                self.set(name, state=f"{flags}+DRAIN", reason=reason, since=time.time())
            else:
                self.set(name, state="IDLE", reason="", since=None)
            with (self.folder / "log").open("a") as log:
                print(state.lower(), name, file=log)


if __name__ == "__main__":
    sys.exit(Slurm(Path(sys.argv[1])).answer(*sys.argv[2:]))
