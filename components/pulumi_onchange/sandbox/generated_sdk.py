"""Generates the SDKs that are not published, each from a Pulumi schema built of the catalog."""

import hashlib
import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import toolchain
from ..catalog import Catalog
from ..common.errors import ToolError
from ..common.paths import Path as PropertyPath
from . import providers
from .providers import GeneratedSdk

_ANY = {"$ref": "pulumi.json#/Any"}
_LEAVES: dict[str | None, dict[str, Any]] = {
    "string": {"type": "string"},
    "number": {"type": "number"},
    "bool": {"type": "boolean"},
    "list": {"type": "array", "items": _ANY},
}


def schema(package: str, sdk: GeneratedSdk, catalog: Catalog) -> dict[str, Any]:
    resources: dict[str, Any] = {}
    objects: dict[str, Any] = {}
    for token in (token for token in catalog if providers.package_of(token) == package):
        leaves = {path: _LEAVES.get(leaf.type, _ANY) for path, leaf in catalog[token].fields.items()}
        inputs = _properties(package, token.rpartition(":")[2], leaves, objects)
        outputs = {name: _ANY for name in catalog[token].outputs if name.isidentifier()} | inputs
        resources[token] = {"inputProperties": inputs, "properties": outputs}
    return {
        "name": package,
        "version": sdk.version,
        "meta": {"moduleFormat": "(.*)(?:/[^/]*)"},
        "provider": {"inputProperties": dict.fromkeys(sdk.settings, _LEAVES["string"])},
        "resources": resources,
        "types": objects,
    }


def _properties(
    package: str, owner: str, leaves: Mapping[PropertyPath, Any], objects: dict[str, Any]
) -> dict[str, Any]:
    """The properties of one object. Its nested objects are added to `objects`."""
    properties = {}
    for key in dict.fromkeys(str(path[0]) for path in leaves):
        below = {path[1:]: leaf for path, leaf in leaves.items() if path[0] == key}
        if () in below:
            properties[key] = below[()]
            continue
        is_list = next(iter(below))[0] == "*"
        name = owner + key[0].upper() + key[1:]
        nested = _properties(package, name, {path[is_list:]: leaf for path, leaf in below.items()}, objects)
        objects[f"{package}:index/{name}:{name}"] = {"type": "object", "properties": nested}
        reference = {"$ref": f"#/types/{package}:index%2F{name}:{name}"}
        properties[key] = {"type": "array", "items": reference} if is_list else reference
    return properties


def import_path(catalog: Catalog, pulumi: Path, env: Mapping[str, str]) -> Path:
    """The folder that holds them all, generated once for each set of schemas and CLI."""
    sdks = {package: cloud.generated_sdk for package, cloud in providers.by_package().items() if cloud.generated_sdk}
    schemas = {package: json.dumps(schema(package, sdk, catalog)) for package, sdk in sdks.items()}

    def generate(folder: Path) -> None:
        for package, text in schemas.items():
            module, version, scratch = f"pulumi_{package}", sdks[package].version, folder / f"{package}-source"
            scratch.mkdir()
            (scratch / "schema.json").write_text(text)
            command = [str(pulumi), "package", "gen-sdk", "schema.json", "--language", "python", "--out", "."]
            done = subprocess.run(command, cwd=scratch, env=env, capture_output=True, text=True)
            if done.returncode:
                raise ToolError(f"Could not generate the stand-in {module}:\n{done.stderr}")
            (scratch / "python" / module).rename(folder / module)
            # The generated package asks for its own installed version when it is imported.
            info = folder / f"{module}-{version}.dist-info"
            info.mkdir()
            (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: {version}\n")

    digest = hashlib.sha256(f"{schemas}{pulumi.stat().st_size}".encode()).hexdigest()[:12]
    return toolchain.cached(f"sdks-{digest}", generate)
