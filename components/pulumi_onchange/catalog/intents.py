"""Turns intents into resource options, and reads them back.

A policy is given `ignoreChanges` but not `replaceOnChanges`, so each intent is also stamped into
`ignoreChanges` as a quoted key that matches no input: `["onchange:replace:imageId"]`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from ..common import paths
from ..common.paths import Path
from ..common.words import Effect, Intent
from .model import ResourceType

_PREFIX = "onchange:"


def stamp(kind: str, path: str) -> str:
    return paths.quote(f"{_PREFIX}{kind}:{path}")


def read_stamp(entry: str) -> tuple[str, str] | None:
    """The kind and path of a stamp, or None for an ordinary ignore path."""
    key = paths.parse(entry)
    if len(key) != 1 or not str(key[0]).startswith(_PREFIX):
        return None
    kind, _, path = str(key[0]).removeprefix(_PREFIX).partition(":")
    return kind, path


@dataclass(frozen=True)
class Options:
    """Lifecycle options by path. The stamps are derived from them, so the two cannot disagree."""

    ignore: tuple[str, ...] = ()
    replace: tuple[str, ...] = ()
    in_place: tuple[str, ...] = ()
    trigger: tuple[str, ...] = ()
    """Replaced by `replacementTrigger`, because the provider hides their diff from `replaceOnChanges`."""
    released: tuple[str, ...] = ()
    """Ignored but for this one update, in which `onchange roll` gives the member its deferred changes."""

    def __or__(self, other: "Options") -> "Options":
        return _joined(self, other)

    @property
    def ignore_changes(self) -> list[str]:
        kinds = ("replace", "in_place", "trigger", "released")
        return [*self.ignore, *(stamp(kind, path) for kind in kinds for path in vars(self)[kind])]

    @classmethod
    def read(cls, ignore_changes: Iterable[str]) -> "Options":
        """A stamp of an unknown kind stays among the ignore paths, where the pack reports it."""
        found: dict[str, list[str]] = {"replace": [], "in_place": [], "trigger": [], "released": []}
        ignore = []
        for entry in ignore_changes:
            kind, path = read_stamp(entry) or ("", "")
            if kind in found and path:
                found[kind].append(path)
            else:
                ignore.append(entry)
        return cls(tuple(ignore), **{kind: tuple(stamped) for kind, stamped in found.items()})

    def attested(self, replace_on_changes: Iterable[str], has_trigger: bool) -> "Options":
        """The same options, with the stamps that the real options back and no others."""
        real = tuple(dict.fromkeys(replace_on_changes))
        in_place = tuple(path for path in self.in_place if not _covers(real, paths.parse(path)))
        return replace(self, replace=real, in_place=in_place, trigger=self.trigger if has_trigger else ())

    def ignores(self, path: Path) -> bool:
        return _covers(self.ignore, path)

    def stamped(self, path: Path) -> Intent | None:
        if _covers(self.replace + self.trigger, path):
            return Intent.REPLACE
        return Intent.IN_PLACE if _covers(self.in_place, path) else None


# The members of a component have few different options, and ask the same of them.
@lru_cache(maxsize=4096)
def _joined(one: Options, other: Options) -> Options:
    return Options(**{kind: tuple(dict.fromkeys(own + vars(other)[kind])) for kind, own in vars(one).items()})


@lru_cache(maxsize=4096)
def _covers(patterns: tuple[str, ...], path: Path) -> bool:
    return any(pattern and paths.contains(paths.parse(pattern), path) for pattern in patterns)


def options_for(resource_type: ResourceType, intents: Mapping[str, Intent]) -> Options:
    options = Options()
    for name, intent in intents.items():
        aspect = resource_type.aspects[name]
        if intent is Intent.IGNORE:
            options |= Options(ignore=tuple(aspect.ignore_paths))
            continue
        for carrier in aspect.carriers:
            options |= option_for(resource_type, carrier.path, intent)
    return options


def option_for(resource_type: ResourceType, path: str, intent: Intent) -> Options:
    """The option that gives one path an intent; none, where the provider can only replace it."""
    if intent is Intent.IGNORE:
        return Options(ignore=(path,))
    if intent is Intent.IN_PLACE:
        replaces = resource_type.effect_at(paths.parse(path)) is Effect.REPLACE
        return Options() if replaces else Options(in_place=(path,))
    hidden = resource_type.suppresses(paths.parse(path))
    return Options(trigger=(path,)) if hidden else Options(replace=(path,))
