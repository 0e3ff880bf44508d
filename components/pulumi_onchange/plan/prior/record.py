"""The `record` output, through which one update tells the next, the review and `onchange status` what the state lacks.

This is the only file that reads it, in any of the forms that a release has written.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...common import paths

VERSION = 3
"""Release 0.1.0 wrote no record, which is version 1. Version 2, of 0.2.0, has no `version`."""
_ID_OF_THE_ONLY_MEMBER = ("hardware_id", "pool_id")


class Target(NamedTuple):
    """What the program asked of an input that updates leave alone."""

    type: str
    name: str
    path: str
    target: object = None


@dataclass(frozen=True)
class MemberRecord:
    name: str
    """The resource name of its machine."""
    id: object = None
    """The serial of that machine."""
    fingerprint: object = None
    """A digest of the machine as the update left it."""
    declared: Mapping[str, object] = field(default_factory=dict)
    """By effect, a digest of the program's inputs whose change would disturb it so."""
    targets: Mapping[str, Target] = field(default_factory=dict)
    pending: Mapping[str, Any] = field(default_factory=dict)
    """Its entry in the `pending` output."""
    assumed: Mapping[str, object] = field(default_factory=dict)
    """What an adopted machine is taken to have, where the cloud cannot tell."""
    sets: Sequence[str] = ()
    """The shared metadata keys that are ours."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    """For a member that came from outside the component."""
    is_retained: bool = False
    """Whether the engine would leave its machine in the cloud instead of deleting it."""
    has_hooks: bool = False
    hostname: str = ""
    address: str = ""
    ids: Mapping[str, Sequence[object]] = field(default_factory=dict)
    """For a member that has left: the ids of its resources, by type."""
    version: int = VERSION
    children: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The resource names of its other children, by the last part of their type."""
    read_back: object = None
    """A digest of the program's inputs that a failed update would leave in the state for good."""
    old_pools: Sequence[str] = ()
    """The pools that its rollout has had to drain. The record is written before the engine deletes them."""
    fixed_name: str = ""
    """The name of its pool, if the state has that among the inputs and Pulumi would not generate it again."""

    @property
    def all_ids(self) -> set[object]:
        return {self.id, *(id for ids in self.ids.values() for id in ids)} - {None, ""}


@dataclass(frozen=True)
class Record:
    version: int | None = None
    """None where no update of the component has finished."""
    members: Mapping[str, MemberRecord] = field(default_factory=dict)
    left: Mapping[str, MemberRecord] = field(default_factory=dict)
    """Members that have left, until their resources are deleted or another component has recorded them."""
    provider: object = None
    groups: Sequence[str] | None = None
    """The groups that its inventory defines."""
    max_unavailable: int | None = None
    budget: str | None = None
    drains: bool = False
    has_hooks: bool = False
    deletable: Sequence[object] = ()
    """The ids of its volumes that the engine would delete, were they to leave the program."""
    image_names: Mapping[str, str] = field(default_factory=dict)
    """By id, of the images that the program asks for, as far as the cloud tells them."""
    is_top_level: bool = False
    """Whether the program declares it before its main module ends, and not in a callback."""

    @property
    def retains_by_default(self) -> bool:
        return self.version not in (1, 2)


def read(component_name: str, outputs: Mapping[str, object]) -> Record:
    """Any value may be masked as a secret, or unknown in a preview. It is then read as absent."""
    written, pending = _mapping(outputs.get("record")), _mapping(outputs.get("pending"))
    # A SlurmCluster repeats the ids of its groups' members.
    ids = {} if "volume_ids" in outputs else _mapping(outputs.get("instance_ids"))
    only_id = next(filter(None, map(outputs.get, _ID_OF_THE_ONLY_MEMBER)), None)
    if not written:
        names = {component_name: component_name} if only_id else {key: f"{component_name}-{key}" for key in ids}
        members = {
            key: MemberRecord(name, only_id or ids[key], pending=_mapping(pending.get(key)), version=1)
            for key, name in names.items()
        }
        return Record(1 if outputs else None, members)
    version = _number(written.get("version")) or 2

    def section(name: str) -> dict[str, MemberRecord]:
        is_present = name == "members"
        return {
            key: _member(entry, version, (only_id or ids.get(key)) if is_present else None, pending.get(key))
            for key, entry in _mapping(written.get(name)).items()
        }

    return Record(
        version,
        section("members"),
        section("left"),
        written.get("provider"),
        list(map(str, written["groups"])) if isinstance(written.get("groups"), list) else None,
        _number(written.get("max_unavailable")),
        _text(written.get("budget")) or None,
        written.get("drains") is True,
        written.get("has_hooks") is True,
        _list(written.get("deletable")),
        image_names(outputs),
        written.get("is_top_level") is True,
    )


def image_names(outputs: Mapping[str, object]) -> dict[str, str]:
    """Without the cost of reading every member."""
    written = _mapping(_mapping(outputs.get("record")).get("image_names"))
    return {id: name for id, name in written.items() if _text(name)}


def noted(stack_outputs: Mapping[str, object], topic: str) -> Mapping[str, str]:
    """What an update that stopped was in the middle of. It leaves that among the outputs of the stack itself."""
    return _mapping(stack_outputs.get(topic))


def _member(written: object, version: int, id: object, pending: object) -> MemberRecord:
    entry = _mapping(written)
    return MemberRecord(
        _text(entry.get("name")),
        id,
        entry.get("fingerprint"),
        _mapping(entry.get("declared")),
        {label: Target(**target) for label, target in _mapping(entry.get("targets")).items()},
        _mapping(pending),
        _mapping(entry.get("assumed")),
        _list(entry.get("sets")),
        _mapping(entry.get("origin")),
        entry.get("is_retained") is True,
        entry.get("has_hooks") is True,
        _text(entry.get("hostname")),
        _text(entry.get("address")),
        _mapping(entry.get("ids")),
        version,
        {kind: _list(names) for kind, names in _mapping(entry.get("children")).items()},
        entry.get("read_back"),
        list(filter(_text, _list(entry.get("old_pools")))),
        _text(entry.get("fixed_name")),
    )


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> Sequence[Any]:
    return value if isinstance(value, list) else ()


def _number(value: object) -> int | None:
    return int(value) if isinstance(value, int | float) else None


def _text(value: object) -> str:
    return value if isinstance(value, str) and not paths.is_unknown(value) else ""
