"""Writes components as a Python program. Every value goes in as a literal, so a name in the old state stays text."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field

from ..common import paths
from ..common.paths import Path
from . import drafts
from .drafts import ComponentDraft, Secret, Text

IDS_FILE = "existing.json"
TEXTS_FOLDER = "user-data"
_ASIDE = ("existing", "existing_parts", "names")
_WIDTH = 110
STACK = "production"
_HEAD = f'''\
"""Machines that `onchange migrate` found. MIGRATION.md says what to do next."""

import json
from pathlib import Path

import pulumi

import pulumi_onchange as onchange

# A second stack would manage the same machines, and destroying it would delete them.
if pulumi.get_stack() != "{STACK}":
    raise pulumi.RunError("This project is for one stack only. Use the stack that __main__.py names.")

here = Path(__file__).parent
# The ids and cloud names that they had. They can stay, also after a machine has been replaced or removed.
ids = json.loads((here / "{IDS_FILE}").read_bytes())
'''
_ASSOCIATE = '''

def associate(group, node, address, network_id):
    """Nova makes a new port for each new server, and the floating IP follows it."""
    options = pulumi.InvokeOptions(parent=made[group])
    server = made[group].instance_ids[node]
    port = openstack.networking.get_port_output(device_id=server, network_id=network_id, opts=options)
    openstack.networking.FloatingIpAssociate(
        f"floating-ip-{address}",
        floating_ip=address,
        port_id=port.id,
        opts=pulumi.ResourceOptions(provider=made[group].get_provider("openstack:index:any")),
    )

'''
_FOOT = 'pulumi.export("pending", {name: component.pending for name, component in made.items()})\n'
_INVENTORY = 'pulumi.export("inventory", onchange.inventory_yaml(made[{}].inventory))\n'


@dataclass
class Program:
    files: dict[str, str] = field(default_factory=dict)
    secrets: dict[str, Secret] = field(default_factory=dict)
    """By their key in the config."""
    _ids: dict[str, object] = field(default_factory=dict)

    def write(self, components: Sequence[ComponentDraft]) -> None:
        body = "".join(map(self._declaration, components))
        config = "config = pulumi.Config()\n" if self.secrets else ""
        inventories = [_INVENTORY.format(_literal(one.name)) for one in components if one.kind == "SlurmCluster"]
        head = f"{_HEAD}{config}made = {{}}\n"
        if any(one.associations for one in components):
            head = head.replace("import pulumi\n", "import pulumi\nimport pulumi_openstack as openstack\n") + _ASSOCIATE
        self.files["__main__.py"] = f"{head}{body}\n{_FOOT}{''.join(inventories[:1])}"
        self.files[IDS_FILE] = json.dumps(self._ids, indent=2) + "\n"

    def _declaration(self, draft: ComponentDraft) -> str:
        name = _literal(draft.name)
        reminder = "# MIGRATION.md has notes on this one.\n" if draft.notes else ""
        lines = [f"made[{name}] = onchange.{draft.kind}({name}, {self._code(draft.args, (draft.name,), '')})"]
        lines += (f"associate({name}, {', '.join(map(_literal, astuple(one)))})" for one in draft.associations)
        return f"\n{reminder}" + "".join(f"{line}\n" for line in lines)

    def _code(self, value: object, at: Path, indent: str) -> str:
        if isinstance(value, Secret | Text):
            return self._reference(value, at)
        if at[-1] in _ASIDE and isinstance(value, dict) and len(at) > 1:
            self._ids[key := ".".join(map(str, at))] = value
            return f"ids[{_literal(key)}]"
        if not isinstance(value, dict | list):
            return _literal(value)
        inner, (opening, closing) = f"{indent}    ", "{}" if isinstance(value, dict) else "[]"
        parts = [
            (f"{_literal(key)}: " if isinstance(value, dict) else "") + self._code(member, (*at, key), inner)
            for key, member in paths.children(value).items()
        ]
        if len(line := ", ".join(parts)) + len(inner) + len(str(at[-1])) < _WIDTH and "\n" not in line:
            return f"{opening}{line}{closing}"
        is_flat = isinstance(value, list) and not any(isinstance(member, dict) for member in value)
        lines = _filled(parts, _WIDTH - len(inner)) if is_flat else parts
        return "\n".join([opening, *(f"{inner}{one}," for one in lines), f"{indent}{closing}"])

    def _reference(self, value: Secret | Text, at: Path) -> str:
        name = drafts.label("-".join(map(str, at)), 100)
        while name in self.secrets or f"{TEXTS_FOLDER}/{name}" in self.files:
            name += "-2"
        if isinstance(value, Secret):
            self.secrets[name] = value
            return f'config.require_secret{"" if value.is_text else "_object"}("{name}")'
        self.files[f"{TEXTS_FOLDER}/{name}"] = value.content
        # Git must not change their line ends.
        self.files[".gitattributes"] = f"{TEXTS_FOLDER}/* -text\n"
        return f'(here / "{TEXTS_FOLDER}/{name}").read_bytes().decode()'


def _literal(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return repr(int(value))
    text = ascii(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in value else text


def _filled(parts: list[str], width: int) -> list[str]:
    lines: list[str] = []
    for part in parts:
        if lines and len(lines[-1]) + len(part) < width:
            lines[-1] += f", {part}"
        else:
            lines.append(part)
    return lines
