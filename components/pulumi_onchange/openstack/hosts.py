"""How a host is written in an inventory. It imports no SDK, so that `onchange inventory` starts fast."""

import re
from collections.abc import Iterator, Sequence

import yaml

from ..common import paths
from ..common.problems import Problem

_HAS_PORT = re.compile(r"[^:]*:[0-9]+$")


def network_variables(addresses: Sequence[str]) -> dict[str, str]:
    return {
        "fixed_ip_v4": next((ip for ip in addresses if ":" not in ip), ""),
        "fixed_ip_v6": next((ip for ip in addresses if ":" in ip), ""),
    }


def is_template(text: str) -> bool:
    """Whether Ansible would run the text, unless it is marked unsafe."""
    return text.startswith("#jinja2:") or any(opening in text for opening in ("{{", "{%", "{#"))


def patterns(inventory: object) -> Iterator[Problem]:
    """The hosts whose names a YAML inventory takes for patterns. It has no way to escape them."""
    for host in (host for _, hosts in _groups(inventory) for host in hosts):
        if "[" in host or _HAS_PORT.match(host):
            meaning = "a range of hosts" if "[" in host else "a host and a port"
            yield Problem(host, f"is a host's name, which Ansible would read as {meaning} in a YAML inventory.")


def namesakes(inventory: object) -> Iterator[Problem]:
    """Ansible gives a host's variables to the group of that name, which is harmless only if the group is that host."""
    members: dict[str, set[str]] = {}
    for group, hosts in _groups(inventory):
        members.setdefault(group, set()).update(hosts)
    for host in sorted({host for hosts in members.values() for host in hosts}):
        if members.get(host, {host}) != {host}:
            yield Problem(
                host, "names a host and a group, and Ansible would give the host's variables to the group. Rename one."
            )


def _groups(inventory: object) -> Iterator[tuple[str, list[str]]]:
    for name, group in paths.children(inventory).items():
        hosts = paths.get(group, ("hosts",))
        yield name, [hosts] if isinstance(hosts, str) else list(map(str, paths.children(hosts)))
        yield from _groups(paths.get(group, ("children",)))


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("!unsafe", text) if is_template(text) else self.represent_str(text)


_Dumper.add_representer(str, _Dumper.represent_text)


def to_yaml(inventory: object) -> str:
    return yaml.dump(inventory, Dumper=_Dumper)
