"""A Pulumi project with one stack, driven from the command line as a user would."""

import json
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from .waiting import until

PACK = f"--policy-pack={Path(__file__).parent.parent / 'policy'}"

_PROGRAM = """\
import pulumi
import pulumi_{sdk} as {sdk}

import pulumi_onchange as onchange

made = {{}}
{body}
for key in ("pending", "inventory"):
    pulumi.export(key, {{name: getattr(it, key) for name, it in made.items() if hasattr(it, key)}})
"""


class Stack:
    def __init__(
        self, folder: Path, env: Mapping[str, str], sdk: str = "openstack", config: Mapping[str, str] | None = None
    ) -> None:
        self.folder, self.env = folder, {**env, "PULUMI_SKIP_CONFIRMATIONS": "true"}
        self._sdk = sdk
        self.output = ""
        """All that the last command printed."""
        folder.mkdir(parents=True)
        (folder / "Pulumi.yaml").write_text("name: scenario\nruntime: python\n")
        self.pulumi("stack", "init", "dev")
        for key, value in (config or {}).items():
            self.pulumi("config", "set", key, value)

    def write(self, *lines: str) -> None:
        """What the lines put into `made` has its `pending` and `inventory` exported."""
        # Python takes a file for unchanged if it has the same size and was written in the same second.
        shutil.rmtree(self.folder / "__pycache__", ignore_errors=True)
        (self.folder / "__main__.py").write_text(_PROGRAM.format(sdk=self._sdk, body="\n".join(lines)))

    def attempt(self, *command: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True, timeout=1800)
        self.output = done.stdout + done.stderr
        return done

    def run(self, *command: str, fails: bool = False) -> str:
        done = self.attempt(*command)
        assert bool(done.returncode) == fails, f"{command} exited with {done.returncode}:\n{self.output}"
        return done.stdout

    def pulumi(self, *arguments: str, fails: bool = False) -> str:
        return self.run("pulumi", "--non-interactive", *arguments, fails=fails)

    def review(self, *flags: str, fails: bool = False) -> Any:
        """The default gate is off unless the scenario names a gate or a token."""
        gate = [] if any(flag.startswith(("--fail-on", "--accept")) for flag in flags) else ["--no-gate"]
        return json.loads(self.run("onchange", "review", "--format=json", *gate, *flags, fails=fails))

    def outputs(self) -> Any:
        return json.loads(self.pulumi("stack", "output", "--json"))

    def interrupt_update(self, when: Path) -> None:
        """Updates, and presses Ctrl-C once this file is there. It then deletes the file."""
        with self.failing_update() as update:
            until(f"{when.name} is there", when.exists)
            update.press_ctrl_c()
            when.unlink()

    @contextmanager
    def failing_update(self, *flags: str) -> Iterator["RunningUpdate"]:
        """Runs beside the block, and must end with an error after it."""
        update = RunningUpdate(self, *flags)
        try:
            yield update
            assert update.process.wait(300), update.log.read_text()
        finally:
            update.kill()
            self.output = update.log.read_text()

    @contextmanager
    def update_to_be_killed(self) -> Iterator[None]:
        """When the block ends, the engine and its plugins die as in a power cut."""
        with self.failing_update(PACK) as update:
            yield
            update.kill()


class RunningUpdate:
    def __init__(self, stack: Stack, *flags: str) -> None:
        command, self.log = ["pulumi", "--non-interactive", "up", "--skip-preview", *flags], stack.folder / "update.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, cwd=stack.folder, env=stack.env, stdout=log, stderr=log)

    def wait_until(self, what: str, done: Callable[[], object]) -> None:
        until(what, lambda: done() or self.process.poll() is not None)
        assert done(), f"The update ended before {what}:\n{self.log.read_text()}"

    def press_ctrl_c(self) -> None:
        self.process.send_signal(signal.SIGINT)
        self.wait_until("Pulumi has had the Ctrl-C", lambda: "^C received" in self.log.read_text())

    def kill(self) -> None:
        if self.process.poll() is None:
            # Each plugin has a process group of its own.
            engine = psutil.Process(self.process.pid)
            for each in [engine, *engine.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            self.process.wait()
