"""Runs OpenTofu with one provider. It only plans, and never refreshes."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pulumi_onchange.errors import ToolError
from pulumi_onchange.toolchain import conda_prefix

from .loopback import refusing_server

OPENTOFU = "opentofu=1.11.5"

Values = dict[str, Any]
Resources = Mapping[tuple[str, str], Values]
"""Values by resource type and name."""


@dataclass(frozen=True)
class Provider:
    name: str
    version: str
    settings: Callable[[str], Values]
    """The provider's configuration, given the URL that stands in for the cloud."""

    @property
    def source(self) -> str:
        return f"registry.terraform.io/hashicorp/{self.name}"


@dataclass(frozen=True)
class Tofu:
    provider: Provider
    folder: Path
    cloud: str

    def schemas(self) -> dict[str, Values]:
        self._write_program({})
        found = json.loads(self._run("providers", "schema", "-json"))["provider_schemas"]
        return dict(found[self.provider.source]["resource_schemas"])

    def plan(self, program: Resources, state: Resources, versions: Mapping[str, int]) -> Resources:
        """The planned change of every resource, in OpenTofu's JSON form."""
        self._write_program(program)
        self._write_state(state, versions)
        self._run("plan", "-refresh=false", "-input=false", "-concise", "-no-color", "-out=plan")
        changes = json.loads(self._run("show", "-json", "plan"))["resource_changes"]
        return {(change["type"], change["name"]): change["change"] for change in changes}

    def _write_program(self, program: Resources) -> None:
        resources: dict[str, Values] = {}
        for (kind, name), values in program.items():
            resources.setdefault(kind, {})[name] = values
        document = {
            "terraform": {"required_providers": {self.provider.name: {"source": self.provider.source}}},
            "provider": {self.provider.name: self.provider.settings(f"http://{self.cloud}")},
        }
        if resources:
            document["resource"] = resources
        # An error message quotes the line at fault.
        (self.folder / "main.tf.json").write_text(json.dumps(document, indent=1))

    def _write_state(self, state: Resources, versions: Mapping[str, int]) -> None:
        resources = [
            {
                "mode": "managed",
                "type": kind,
                "name": name,
                "provider": f'provider["{self.provider.source}"]',
                "instances": [{"schema_version": versions[kind], "attributes": values}],
            }
            for (kind, name), values in state.items()
        ]
        (self.folder / "terraform.tfstate").write_text(json.dumps({"version": 4, "resources": resources}))

    def _run(self, *arguments: str) -> str:
        # Nothing is inherited, so neither credentials nor a real proxy reach the provider.
        environment = {
            "HOME": str(self.folder),
            "TF_CLI_CONFIG_FILE": str(self.folder / "tofurc"),
            "CHECKPOINT_DISABLE": "1",
            "GCE_METADATA_HOST": self.cloud,
            "HTTP_PROXY": f"http://{self.cloud}",
            "HTTPS_PROXY": f"http://{self.cloud}",
        }
        command = [str(conda_prefix(OPENTOFU) / "bin" / "tofu"), *arguments]
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise ToolError(f"tofu {arguments[0]} failed:\n{done.stderr}")
        return done.stdout


@contextmanager
def workspace(provider: Provider) -> Iterator[Tofu]:
    prefix = conda_prefix(f"terraform-provider-{provider.name}={provider.version}")
    [platform] = (prefix / "plugins" / provider.source / provider.version).iterdir()
    with tempfile.TemporaryDirectory() as scratch, refusing_server() as cloud:
        # An override needs no `tofu init`, so no registry is asked.
        override = f'dev_overrides {{\n"{provider.source}" = "{platform}"\n}}'
        (Path(scratch) / "tofurc").write_text(f"provider_installation {{\n{override}\n}}\n")
        yield Tofu(provider, Path(scratch), cloud)
