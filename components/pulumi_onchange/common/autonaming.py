"""The stack's `pulumi:autonaming` setting, which decides generated names and can overrule a replacement's order."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from . import paths

KEY = "pulumi:autonaming"
_RANDOM = re.compile(r"\$\{(?:uuid|(?:hex|alphanum|string|num)\((\d+)\))\}")
_EXPRESSION = re.compile(r"(\$\{[^}]*\})")
_UUID_LENGTH = 36
_USUAL_SUFFIX = re.compile(r"-?[0-9a-f]{7}")


class Naming(NamedTuple):
    """How the engine names the resources of one type."""

    mode: str = "default"
    pattern: str = ""

    @property
    def deletes_first(self) -> bool:
        """With no random part in the name, the engine sets `deleteBeforeReplace` whatever the program says."""
        return not _RANDOM.search(self.pattern) if self.pattern else self.mode != "default"

    def is_fresh(self, cloud_name: str, logical_name: str) -> bool:
        """A policy is not told which inputs the provider filled in, so a generated name is known by its shape."""
        if cloud_name.startswith(logical_name) and _USUAL_SUFFIX.fullmatch(cloud_name, len(logical_name)):
            return True
        if not _RANDOM.search(self.pattern):
            return False
        shapes = (_shape(part, logical_name) for part in _EXPRESSION.split(self.pattern))
        return bool(re.fullmatch("".join(shapes), cloud_name))


def _shape(part: str, logical_name: str) -> str:
    if random := _RANDOM.fullmatch(part):
        return f"[0-9a-zA-Z-]{{{random[1] or _UUID_LENGTH}}}"
    if part == "${name}":
        return re.escape(logical_name)
    return ".*" if _EXPRESSION.fullmatch(part) else re.escape(part)


def setting_in(config: Mapping[str, str]) -> object:
    """The engine refuses a setting that is not valid before it starts a pack."""
    return json.loads(config.get(KEY, "null"))


def of_type(setting: object, token: str) -> Naming:
    """The type's own entry wins over its provider's, and that over the stack's."""
    provider = paths.get(setting, ("providers", token.partition(":")[0]))
    for entry in map(paths.children, (paths.get(provider, ("resources", token)), provider, setting)):
        if entry.get("mode") or entry.get("pattern"):
            return Naming(entry.get("mode") or "default", entry.get("pattern") or "")
    return Naming()
