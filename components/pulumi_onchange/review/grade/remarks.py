"""Remarks on a change, for what its list of properties does not tell."""

from collections.abc import Iterable, Iterator, Mapping

from ...catalog.model import ResourceType
from ...common import paths, urns
from ...common.paths import Path
from ...pulumi_io import Resource, values

_SOURCES_NAMED = 3
_ENGINE_CAUSES = {
    ("provider",): "Its provider has changed, which is enough for Pulumi to replace it.",
    ("#initerror",): "It failed in an earlier update.",
}
NO_INPUTS = (*_ENGINE_CAUSES, ("id",))
"""What the engine lists among the changed inputs, for causes that a remark puts into words."""


def on_replacement(facts: ResourceType | None, old: Resource, new: Resource, diff: Mapping[Path, bool]) -> list[str]:
    causes = [remark for path, remark in _ENGINE_CAUSES.items() if path in diff]
    return [
        *(causes or _on_a_slight_cause(old, new, diff)),
        *(_on_size(facts, old, new) if facts and not facts.nodes else ()),
    ]


def on_sources(new: Resource, changed: Iterable[Path], made: Mapping[str, str]) -> Iterator[str]:
    """Why an input changes that nobody edited. `made` says what the update does to each resource that it makes."""
    for key in dict.fromkeys(str(path[0]) for path in changed if paths.holds_unknown(values.at(new.inputs, path))):
        for urn in [urn for urn in new.property_dependencies.get(key, ()) if urn in made][:_SOURCES_NAMED]:
            yield f"Its `{key}` comes from `{urns.parse(urn).name}`, which is {made[urn]}."


def on_keeping(facts: ResourceType | None, old: Resource) -> tuple[str, ...]:
    """How to use data that leaves the stack, and how to delete it."""
    is_ours = urns.is_component(urns.parse(old.urn).parent_type)
    way_back = "add it back to the program" if is_ours else "import it"
    command = facts.command_to_delete({**old.outputs, "id": old.id}) if facts else ""
    return (f"To use it again, {way_back}.", *([f"To delete it afterwards, run `{command}`."] if command else []))


def _on_a_slight_cause(old: Resource, new: Resource, diff: Mapping[Path, bool]) -> Iterator[str]:
    forcing = [path for path, forces in diff.items() if forces and path != ("id",)]
    pairs = [(values.at(old.inputs, path), values.at(new.inputs, path)) for path in forcing or [()]]
    if any(values.holds_secret(list(pair)) for pair in pairs):
        return
    differences = (difference for pair in pairs for difference in paths.differences(*pair))
    edits = [(before, after) for _, before, after in differences if forcing or not new.is_auto_name(after)]
    if not edits:
        yield "No input changed: look for drift, a trigger, a provider upgrade or --replace."
    elif all(isinstance(a, str) and isinstance(b, str) and a.split() == b.split() for a, b in edits):
        yield "Only whitespace changed."


def _on_size(facts: ResourceType, old: Resource, new: Resource) -> Iterator[str]:
    now, start = (next(filter(None, map(side.get, facts.size)), 0) for side in (old.outputs, new.inputs))
    if isinstance(now, int | float) and isinstance(start, int | float) and start < now:
        yield f"The new {facts.noun} starts at size {start:g}, and the old one is at {now:g}."
