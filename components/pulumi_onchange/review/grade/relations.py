"""How the resources of a stack stand to one another before the update: who holds what, and what goes with what."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from ...catalog import Catalog
from ...catalog.model import Dependent, ResourceType
from ...common import paths
from ...pulumi_io import SECRET, Preview, Resource, values

_WITH_ITS_HOLDER = "The cloud deletes it with its machine or attachment, although the preview does not say so."
_WITH_ITS_OWNER = "The cloud deletes it with its {}, although the preview does not say so."


class Relations:
    def __init__(self, preview: Preview, catalog: Catalog) -> None:
        self._catalog, self._sees_all = catalog, preview.detailed
        self.before = {step.urn: step.old for step in preview.steps if step.old and not step.old.condemned}
        """Each resource as it is now, by the URN that it will have."""

    def holders(self, urn: str) -> list[str]:
        """The resources that have this one for themselves, as a server has its port."""
        held = self.before.get(urn)
        found = (holder for name in self._names(held) for holder in self._holders_by_name.get(name, ())) if held else ()
        return [holder for holder in dict.fromkeys(found) if holder != urn]

    def is_in_use(self, urn: str, facts: ResourceType) -> object:
        """True, False or unknown."""
        resource = self.before.get(urn)
        if self.holders(urn) or (resource and any(resource.outputs.get(key) for key in facts.users)):
            return True
        return False if self._sees_all and SECRET not in self._holders_by_name else paths.UNKNOWN

    def taken_with(self, urn: str) -> Iterator[tuple[str, str]]:
        """The resources that the cloud deletes when this one goes, each with the reason."""
        owner = self.before.get(urn)
        if not owner or not (facts := self._catalog.get(owner.type)):
            return
        for name in self._doomed_volumes(owner, facts):
            for volume in self._volumes_by_name.get(name, ()) if name != SECRET else self._volumes_used_by(owner):
                yield volume, _WITH_ITS_HOLDER
        for dependent in facts.takes:
            for other in self.users(urn, [dependent]):
                yield other, dependent.why or _WITH_ITS_OWNER.format(facts.noun)

    def users(self, urn: str, kinds: Sequence[Dependent]) -> Iterator[str]:
        """The resources of these kinds that name this one."""
        for kind in kinds if urn in self.before else ():
            for other in self._by_type.get(kind.type, ()):
                if self._refers(self.before[other], kind.path, self.before[urn]):
                    yield other

    def _doomed_volumes(self, owner: Resource, facts: ResourceType) -> Iterator[object]:
        """The names that stand beside a flag that deletes."""
        blocks = [flag[:-1] for flag in facts.deleting_flags(owner.inputs)]
        for selector in facts.exclusive if blocks else ():
            for path, held in selector.find(owner.inputs):
                if path[:-1] in blocks:
                    yield from (name for _, name in paths.leaves(held))
        # A secret list of disks hides its flags too.
        if any(values.at(owner.inputs, paths.parse(flag.path)) == SECRET for flag in facts.deletes_data):
            yield SECRET

    def _volumes_used_by(self, owner: Resource) -> list[str]:
        used = (self.before[urn] for urn in owner.dependencies if urn in self.before)
        return [volume.urn for volume in used if self._catalog.holds(volume.type) == "data"]

    def _refers(self, resource: Resource, path: str, target: Resource) -> bool:
        pattern = paths.parse(path)
        if values.at(resource.inputs, pattern) == SECRET:
            return target.urn in resource.dependencies or not resource.dependencies
        found = (leaf for _, value in paths.select(resource.inputs, pattern) for _, leaf in paths.leaves(value))
        return any(name in self._names(target) for name in found)

    def _names(self, resource: Resource) -> set[object]:
        facts = self._catalog.get(resource.type)
        names = (resource.outputs.get(key) for key in (facts.known_as if facts else ()))
        return {name for name in (resource.id, *names) if isinstance(name, str) and name not in ("", SECRET)}

    @cached_property
    def _by_type(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for urn, resource in self.before.items():
            found[resource.type].append(urn)
        return found

    @cached_property
    def _volumes_by_name(self) -> dict[object, list[str]]:
        found = defaultdict(list)
        for token in (token for token in self._by_type if self._catalog.holds(token) == "data"):
            for urn in self._by_type[token]:
                for name in self._names(self.before[urn]):
                    found[name].append(urn)
        return found

    @cached_property
    def _holders_by_name(self) -> dict[object, list[str]]:
        found = defaultdict(list)
        for urn, resource in self.before.items():
            facts = self._catalog.get(resource.type)
            for selector in facts.exclusive if facts else ():
                for _, name in paths.leaves([held for _, held in selector.find(resource.inputs)]):
                    found[name].append(urn)
        return found
