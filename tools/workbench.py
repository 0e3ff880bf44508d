"""A copy of a project, in a sandbox of its own."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pulumi_onchange.sandbox.session import Sandbox, open_sandbox

ROOT = Path(__file__).parent.parent
PACK = ROOT / "policy"


@dataclass(frozen=True)
class Workbench:
    folder: Path
    sandbox: Sandbox

    def run(self, *command: str | Path, status: int = 0, **env: str) -> str:
        done = subprocess.run(command, cwd=self.folder, env=self.sandbox.env | env, capture_output=True, text=True)
        if done.returncode != status:
            raise SystemExit(
                f"{' '.join(map(str, command))} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
            )
        return done.stdout

    def up(self, stack: str) -> list[dict[str, str]]:
        """Updates under the pack, and gives what the clouds did."""
        journal = self.sandbox.cloud.store.journal
        before = len(journal.read_text().splitlines())
        self.run("pulumi", "up", "--yes", "--skip-preview", "--stack", stack, "--policy-pack", PACK)
        return [json.loads(line) for line in journal.read_text().splitlines()[before:]]

    def edit(self, stack: str, old: str, new: str) -> None:
        file = self.folder / "stacks" / f"Pulumi.{stack}.yaml"
        file.write_text(file.read_text().replace(old, new))


@contextmanager
def examples() -> Iterator[Workbench]:
    with tempfile.TemporaryDirectory() as scratch, open_sandbox(Path(scratch, "sandbox")) as sandbox:
        folder = Path(scratch, "project")
        shutil.copytree(ROOT / "stacks", folder / "stacks")
        shutil.copy(ROOT / "Pulumi.yaml", folder)
        yield Workbench(folder, sandbox)
