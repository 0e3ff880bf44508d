"""An inventory in the two forms that Ansible reads: a YAML file, and the answers of a script."""

from typing import Any

from ..common import documents
from ..common.errors import ToolError
from ..openstack.hosts import is_template, namesakes, patterns, to_yaml
from .inventory import Groups, Variables

_MARKERS = ("__ansible_unsafe", "__ansible_vault", "__ansible_type")


def as_yaml(groups: Groups) -> str:
    _check(groups)
    written = {
        name: _filled(hosts=group.hosts, vars=group.vars, children={child: {} for child in group.children})
        for name, group in groups.items()
    }
    for host, reason in patterns(written):
        raise ToolError(f"{host} {reason} Use this command as an inventory script, with --list.")
    return to_yaml(written)


def as_list(groups: Groups) -> Any:
    """The answer to `--list`. With `_meta` in it, Ansible need not ask about each host."""
    _check(groups)
    if "_meta" in groups:
        raise ToolError("Ansible keeps the group name _meta for itself in a script's answer. Use the YAML inventory.")
    listed = {
        name: {"hosts": list(group.hosts), **_filled(vars=group.vars, children=list(group.children))}
        for name, group in groups.items()
    }
    return _as_text({**listed, "_meta": {"hostvars": _host_variables(groups)}})


def as_host(groups: Groups, host: str) -> Any:
    """The answer to `--host`, which is empty for a host that is not there."""
    return _as_text(_host_variables(groups).get(host, {}))


def _check(groups: Groups) -> None:
    if documents.is_too_deep([part for group in groups.values() for part in (group.hosts, group.vars)]):
        raise ToolError(f"The inventory cannot be written: {documents.TOO_DEEP}.")
    for host, reason in namesakes({name: {"hosts": group.hosts} for name, group in groups.items()}):
        raise ToolError(f"{host} {reason} Rename the group or its component, or choose one with --component.")


def _host_variables(groups: Groups) -> dict[str, Variables]:
    found: dict[str, Variables] = {}
    for group in groups.values():
        for host, variables in group.hosts.items():
            found.setdefault(host, {}).update(variables)
    return found


def _filled(**sections: object) -> dict[str, object]:
    return {name: section for name, section in sections.items() if section}


def _as_text(value: object) -> Any:
    if isinstance(value, dict):
        if marker := next((key for key in _MARKERS if key in value), None):
            raise ToolError(f"Ansible takes the name {marker} for a tag in a script's answer. Use the YAML inventory.")
        return {key: _as_text(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_as_text, value))
    return {"__ansible_unsafe": value} if isinstance(value, str) and is_template(value) else value
