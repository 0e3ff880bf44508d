"""What an old state holds, under Pulumi's names, whichever tool wrote it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..catalog import Catalog
from ..catalog.intents import Options
from ..common import paths
from ..pulumi_io import SECRET, values


class Unfit(Exception):
    """Why no component can take a machine over as it is."""


@dataclass(frozen=True, eq=False)
class Found:
    address: str
    """As the old tool names it."""
    type: str
    """Pulumi's token where the catalog has the type, and else the old tool's word."""
    values: Mapping[str, Any]
    name: str
    """In the old program, without a number or a key."""
    key: str = ""
    """Its index under `count` or `for_each`."""
    module: tuple[tuple[str, str], ...] = ()
    """The name and the key of each module around it."""
    block: str = ""
    """The address of the Terraform block that declares it."""
    provider: str = ""
    """The name of its provider's configuration, unless that is the default."""
    is_managed: bool = True
    flaw: str = ""
    """Why it is not in a state to be taken over."""
    options: Options | None = None
    """None where the state does not record what the program ignores."""

    @property
    def id(self) -> str:
        return self.text("id")

    @property
    def region(self) -> str:
        """OpenStack's provider lets each resource name its own."""
        return str(self.get("region") or "")

    def get(self, path: str) -> Any:
        """None for an empty value too, since Terraform writes those for what is unset."""
        found = values.at(self.values, paths.parse(path))
        return None if found in ("", [], {}) else found

    def text(self, path: str) -> str:
        """For a value that decides what is declared."""
        return str(self._public(path) or "")

    def entries(self, path: str) -> Mapping[Any, Any]:
        return paths.children(self._public(path))

    def _public(self, path: str) -> Any:
        if (found := self.get(path)) == SECRET:
            raise Unfit(f"its {paths.snake(path)} is or holds a secret, and the program would need it in plain text")
        return found


class SourceState:
    def __init__(
        self, catalog: Catalog, resources: Iterable[Found], is_terraform: bool, holds_secret: Callable[[str], bool]
    ) -> None:
        self.catalog, self.resources, self.is_terraform = catalog, list(resources), is_terraform
        self.holds_secret = holds_secret
        self._by_type: dict[str, list[Found]] = defaultdict(list)
        for found in self.resources:
            self._by_type[found.type].append(found)
        self._indexes: dict[tuple[str, str], dict[object, list[Found]]] = {}
        self._by_module: dict[tuple[str, object], list[Found]] = defaultdict(list)
        for found in self.resources:
            self._by_module[found.type, found.module].append(found)

    @cached_property
    def has_several_regions(self) -> bool:
        machines = (found for found in self.resources if self.catalog.holds(found.type) == "machine")
        return len({found.region for found in machines} - {""}) > 1

    def managed(self, token: str) -> list[Found]:
        return [found for found in self._by_type.get(token, ()) if found.is_managed]

    def beside(self, other: Found, token: str) -> Sequence[Found]:
        """Those of the type in the same module."""
        return self._by_module.get((token, other.module), ())

    def having(self, token: str, path: str, value: object) -> Sequence[Found]:
        """What the state manages comes before what it only reads."""
        if (token, path) not in self._indexes:
            index = self._indexes[token, path] = defaultdict(list)
            for found in sorted(self._by_type.get(token, ()), key=lambda one: not one.is_managed):
                if isinstance(own := found.get(path), str) and own != SECRET:
                    index[own].append(found)
        return self._indexes[token, path].get(value, ())

    def one(self, token: str, path: str, value: object) -> Found | None:
        return next(iter(self.having(token, path, value)), None)

    def owned(self, token: str, path: str, value: object) -> Found:
        found = self.one(token, path, value)
        if not (found and found.is_managed):
            raise Unfit(f"its {self.catalog[token].noun} {value} is not managed by this state")
        return found
