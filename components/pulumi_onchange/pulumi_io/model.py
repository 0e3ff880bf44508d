"""A preview and a state, as plain values. Every secret in them is already `values.SECRET`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..common import paths, urns
from ..common.errors import ToolError
from ..common.paths import Path

Values = Mapping[str, object]
SIGNATURE_KEY = "4dabf18193072939515e22adb298388d"
"""Pulumi's mark on an object that stands for a secret, an asset or the like."""


class ReadError(ToolError):
    """There is no whole preview or state to read. The message and `cause` can be published; `log` is for a terminal."""

    def __init__(self, message: str, cause: str = "", log: str = "") -> None:
        super().__init__(message)
        self.cause, self.log = cause, log or cause


class Resource(NamedTuple):
    """One resource, in a state or on one side of a step.

    Events record neither dependencies nor the last three options.
    """

    urn: str
    type: str
    custom: bool
    """False for a component."""
    id: str
    parent: str
    provider: str
    inputs: Values
    outputs: Values
    dependencies: Sequence[str] = ()
    property_dependencies: Mapping[str, Sequence[str]] = {}
    init_errors: Sequence[str] = ()
    external: bool = False
    """It is only read, and not managed."""
    condemned: bool = False
    """It was replaced by an update that stopped before deleting it."""
    pending_replacement: bool = False
    """It was deleted by an update that stopped before creating its successor."""
    retain_on_delete: bool = False
    import_id: str = ""
    ignore_changes: Sequence[str] = ()
    replace_on_changes: Sequence[str] = ()
    in_apply: bool | None = None
    """Whether the program last declared it inside an `apply()`. None where Pulumi has not recorded that."""

    @property
    def name(self) -> str:
        return urns.parse(self.urn).name

    def without_bookkeeping(self) -> "Resource":
        return self._replace(inputs={key: _declared(v) for key, v in self.inputs.items() if not key.startswith("__")})

    def chosen_inputs(self) -> dict[str, object]:
        """Those that the next preview of the same program will have too, in whatever folder it runs."""
        filled = self._filled_in
        return {key: _by_content(one) for key, one in self.without_bookkeeping().inputs.items() if key not in filled}

    @property
    def auto_names(self) -> list[str]:
        """What Pulumi has made up for its name."""
        return [str(self.inputs[key]) for key in self._filled_in if self.is_auto_name(self.inputs.get(key))]

    @property
    def _filled_in(self) -> list[str]:
        """Where the provider does not say, an image that is named like the resource must not pass for its name."""
        if "__defaults" in self.inputs:
            return list(map(str, paths.children(self.inputs["__defaults"]).values()))
        kind = self.type.rpartition(":")[2].lower()
        own = ("name", kind, f"{kind}name")
        return [key for key, value in self.inputs.items() if key.lower() in own and self.is_auto_name(value)]

    def is_auto_name(self, value: object) -> bool:
        """Whether a value looks like the name that Pulumi makes up, which is another in each preview."""
        stem, suffix = (value[:-7], value[-7:]) if isinstance(value, str) else ("", "")
        return stem.removesuffix("-").lower() == self.name.lower() and set(suffix) <= set("0123456789abcdef")


class Step(NamedTuple):
    """One thing that the engine would do. A replacement is several steps."""

    op: str
    """Pulumi's word, such as `same`, `update` or `create-replacement`."""
    urn: str
    old: Resource | None
    new: Resource | None
    diff: Mapping[Path, bool]
    """Each path that the provider reported, and whether it forces a replacement."""


class Notice(NamedTuple):
    """A message from the engine, a provider or the program."""

    severity: str
    urn: str
    message: str


class Violation(NamedTuple):
    rule: str
    urn: str
    level: str
    message: str


@dataclass(frozen=True)
class Preview:
    steps: Sequence[Step] = ()
    notices: Sequence[Notice] = ()
    violations: Sequence[Violation] = ()
    outputs: Mapping[str, Values] = field(default_factory=dict)
    """What each of our components would output after the update, by URN."""
    finished: bool = False
    """The engine reached its summary, and did not fail."""
    detailed: bool = True
    """False for a plain `pulumi preview --json`, which lacks unchanged resources, outputs and violations."""
    flags: Sequence[str] | None = None
    """What `pulumi preview` was given, where `onchange` ran it."""
    secrets: str = ""
    """A digest of the stack's encrypted config, where `onchange` ran the preview and there is any."""

    @property
    def stack(self) -> str:
        """As `project/stack`, or empty where there is no step."""
        return _stack_of(self.steps[0].urn) if self.steps else ""


@dataclass(frozen=True)
class State:
    resources: Sequence[Resource]
    interrupted: Sequence[tuple[str, Resource]] = ()
    """Operations, such as `creating`, that an update began and never saw the end of."""

    @property
    def stack(self) -> str:
        """As `project/stack`, or empty where there is no resource."""
        return _stack_of(self.resources[0].urn) if self.resources else ""


def _declared(value: object) -> object:
    """The bridge notes, in each block of a resource's inputs, which values it filled in itself."""
    if isinstance(value, dict):
        return {key: _declared(part) for key, part in value.items() if key != "__defaults"}
    return [_declared(part) for part in value] if isinstance(value, list) else value


def _by_content(value: object) -> object:
    """An asset or an archive has the path of its file, and a hash of what is in it."""
    if isinstance(value, dict):
        is_file = SIGNATURE_KEY in value and value.get("hash")
        return value["hash"] if is_file else {key: _by_content(part) for key, part in value.items()}
    return [_by_content(part) for part in value] if isinstance(value, list) else value


def _stack_of(urn: str) -> str:
    parts = urns.parse(urn)
    return f"{parts.project}/{parts.stack}"
