"""A Pulumi project in a sandbox. Every deployment through it also checks the review and the next preview."""

import json
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import yaml

from pulumi_onchange.common.words import Effect, worst
from tests.samples import ROOT

_PRELUDE = """\
# Collecting garbage, above all at exit, is a quarter of a short run with pulumi_gcp.
import atexit, gc
gc.disable()
atexit.register(gc.freeze)

import pulumi
import pulumi_onchange as onchange

made = {}

def later(value):
    from pulumi.output import UNKNOWN
    return pulumi.Output.from_input(UNKNOWN if pulumi.runtime.is_dry_run() else value)
"""
_EXPORTS = """
for key in ("pending", "inventory"):
    pulumi.export(key, {name: getattr(it, key) for name, it in made.items() if hasattr(it, key)})
"""


class Journal(list):
    def of(self, name):
        return [entry["action"] for entry in self if entry["name"] == name]

    def actions(self):
        by_name = defaultdict(list)
        for entry in self:
            by_name[entry["name"]].append(entry["action"])
        return dict(by_name)

    def effects(self):
        by_resource = defaultdict(set)
        for entry in self:
            by_resource[entry["type"], entry["name"]].add(Effect(entry["action"]))
        return {key: "replace" if done == {"create", "delete"} else worst(done) for key, done in by_resource.items()}


class Project:
    pack = ROOT / "policy"

    def __init__(self, folder, sandbox, stack="dev"):
        self.folder, self.sandbox, self.stack, self.cloud = folder, sandbox, stack, sandbox.cloud
        self.env = sandbox.env | {"PULUMI_SKIP_CONFIRMATIONS": "true", "PULUMI_STACK": stack}
        self.env["PYTHONPATH"] += f":{ROOT / 'tests' / 'no_plugins'}"
        self.report = self.output = None
        self._deployed = False
        folder.mkdir(exist_ok=True)
        if not (folder / "Pulumi.yaml").exists():
            (folder / "Pulumi.yaml").write_text(f"name: {folder.name}\nruntime: python\n")
        self.pulumi("stack", "init", stack)

    @classmethod
    def example(cls, folder, sandbox, stack):
        shutil.copytree(ROOT / "stacks", folder / "stacks", dirs_exist_ok=True)
        shutil.copy(ROOT / "Pulumi.yaml", folder)
        return cls(folder, sandbox, stack)

    def start_python_afresh(self):
        """As a user has it, with no SDK imported beforehand."""
        del self.env["PULUMI_PYTHON_CMD"]

    def run(self, *command, status=0, **options):
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True, **options)
        self.output = done.stdout + done.stderr
        if (done.returncode == 0) if status == "failure" else (done.returncode != status):
            raise AssertionError(f"{command} exited with {done.returncode}:\n{_diagnostics(self.output)}")
        return done.stdout

    def pulumi(self, *arguments, **options):
        return self.run("pulumi", "--non-interactive", *map(str, arguments), **options)

    def write(self, *lines):
        body = "\n".join(lines)
        imports = [f"import pulumi_{cloud} as {cloud}" for cloud in ("openstack", "gcp", "ibm") if f"{cloud}." in body]
        # Python takes a file for unchanged if it has the same size and was written in the same second.
        shutil.rmtree(self.folder / "__pycache__", ignore_errors=True)
        (self.folder / "__main__.py").write_text("\n".join([_PRELUDE, *imports, body, _EXPORTS]))

    def edit_config(self, old, new):
        file = self.folder / "stacks" / f"Pulumi.{self.stack}.yaml"
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def rename_stack(self, name):
        self.pulumi("stack", "rename", name)
        self.stack = self.env["PULUMI_STACK"] = name

    def review(self, *flags, status=0):
        """The default gate is off unless the test names a gate or a token. `gated_review` leaves it on."""
        names_gate = any(str(flag).startswith(("--fail-on", "--accept")) for flag in flags)
        return self.gated_review(*["--no-gate"] * (not names_gate), *flags, status=status)

    def gated_review(self, *flags, status=0):
        warm = self.env.get("PULUMI_PYTHON_CMD")
        onchange = (warm, shutil.which("onchange", path=self.env["PATH"])) if warm else ("onchange",)
        return json.loads(self.run(*onchange, "review", "--format=json", *map(str, flags), status=status))

    def journal(self):
        return Journal(map(json.loads, self.cloud.store.journal.read_text().splitlines()))

    def up(self, *lines, flags=(), status=0):
        """Updates with no checks, and gives what the clouds did."""
        if lines:
            self.write(*lines)
        before = len(self.journal())
        self.pulumi("up", "--skip-preview", *flags, status=status)
        self._deployed = True
        return Journal(self.journal()[before:])

    def fails(self, *lines, saying, flags=()):
        journal = self.up(*lines, flags=flags, status="failure")
        assert saying in self.output, _diagnostics(self.output)
        return journal

    def deploy(self, *lines, pack=False):
        """Updates, and holds that the review foretold the journal and that the next preview is empty."""
        if lines:
            self.write(*lines)
        flags = ["--policy-pack", self.pack] * pack
        self.report = self.review() if self._deployed else None
        journal = self.up(flags=flags)
        output = self.output
        if self.report:
            assert foretold(self.report) == journal.effects(), json.dumps(self.report["changes"])
            assert [change for change in self.report["changes"] if change["fails"] == "will"] == []
        after = self.review(*flags)
        assert (after["changes"], after["violations"]) == ([], [])
        self.output = output
        return journal

    def _state(self):
        """Read from the backend's file, which is far quicker than the CLI, unless secrets need decrypting."""
        backend = Path(self.env["PULUMI_BACKEND_URL"].removeprefix("file://"))
        project = yaml.safe_load((self.folder / "Pulumi.yaml").read_text())["name"]
        text = (backend / ".pulumi" / "stacks" / project / f"{self.stack}.json").read_text()
        if '"ciphertext"' not in text:
            return json.loads(text)["checkpoint"]["latest"]["resources"]
        return json.loads(self.pulumi("stack", "export", "--show-secrets"))["deployment"]["resources"]

    def outputs(self):
        [outputs] = (r["outputs"] for r in self._state() if r["type"] == "pulumi:pulumi:Stack")
        has_secrets = '"plaintext"' in json.dumps(outputs)
        return json.loads(self.pulumi("stack", "output", "--json")) if has_secrets else outputs

    def pending(self, name="a"):
        return self.outputs()["pending"][name]

    def resources(self):
        """The state of each custom resource, by name. Where a name is shared, the first type has it."""
        return {r["urn"].split("::")[3]: r for r in reversed(self._state()) if r["custom"]}

    def live(self, name):
        """What the cloud holds under a resource name."""
        with self.cloud.store.transaction():
            return self.cloud.store.find("name", name)[0].state


def _diagnostics(output):
    """Without the progress and the stack's outputs, which bury the cause."""
    return output.rpartition("Diagnostics:")[2].partition("\nOutputs:")[0]


def foretold(report):
    """The worst for each resource, since a bare metal server can be updated and reloaded in one update."""
    effects = defaultdict(set)
    for change in report["changes"]:
        key = change["type"], change["name"]
        if key[0].endswith("OsReload"):
            key = "ibm:index/computeBareMetal:ComputeBareMetal", key[1].removesuffix("-os")
        if change["effect"] != "none":
            effects[key].add(Effect(change["effect"]))
    return {key: worst(said) for key, said in effects.items()}
