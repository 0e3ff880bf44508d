"""Members that came from outside the component: through `existing`, or from raw resources of the same stack.

The first update that finishes records the machine that came. Until then the member is arriving, and nothing may
disturb it. After that it is adopted for as long as it has that machine, with no edit to the program.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from ...catalog.model import ResourceType
from ...common import paths
from ...common.words import Effect
from ..inputs import plain_at
from ..layout import Child, Layout
from ..lazy import present, secret_if
from ..prior.state import PriorComponent, State, Stored
from ..watches import digest


@dataclass(frozen=True)
class Origin:
    serial: object = None
    """Of the machine that came. None while it is arriving."""
    is_original: bool = True
    """Whether the member still has that machine."""
    declared: Mapping[str, object] = field(default_factory=dict)
    """A digest of each unread input, as the program had it then."""
    unsent: Collection[str] = ()
    """The same for each input of the member's resources that is never sent again."""
    passed: Collection[str] = ()
    """The inputs that `instance_args` has set since."""
    names: Mapping[str, str] = field(default_factory=dict)
    """Cloud names that only a replacement could change, by the name that the component would give."""

    @property
    def is_arriving(self) -> bool:
        return self.serial is None

    def with_kept_names(self, children: Iterable[tuple[Child, ResourceType, Stored | None]]) -> "Origin":
        names = dict(self.names)
        for child, facts, deployed in children if self.is_arriving else ():
            ours, theirs = child.inputs.get(facts.name_input), deployed and deployed.state.at((facts.name_input,))
            is_another = isinstance(ours, str) and isinstance(theirs, str) and theirs != ours
            if is_another and facts.effect_at((facts.name_input,)) is Effect.REPLACE:
                names[str(ours)] = str(theirs)
        return replace(self, names=names)

    def named(self, child: Child, facts: ResourceType) -> Child:
        ours = child.inputs.get(facts.name_input)
        is_kept = isinstance(ours, str) and ours in self.names
        return replace(child, inputs={**child.inputs, facts.name_input: self.names[str(ours)]}) if is_kept else child

    def unread(self, child: Child, facts: ResourceType) -> Iterator[str]:
        """The inputs that the cloud does not return, but for those that have been edited since the machine came."""
        now = _digests(child, facts.unread)
        return (text for text in facts.unread if text not in now or self.declared.get(text, now[text]) == now[text])

    def unchanged(self, child: Child, facts: ResourceType, deployed: Stored | None) -> Iterator[str]:
        """The inputs that are never sent again, for as long as they only say what the resource had when it came."""
        if not (child.import_id or (deployed and _has_its_address(child, facts, deployed))):
            return
        for text, now in _digests(child, facts.never_resent).items():
            was_sent = deployed and deployed.state.at(paths.parse(text))
            if not was_sent and (self.is_arriving or now in self.unsent):
                yield text

    def for_the_record(
        self,
        machine: Child,
        facts: ResourceType,
        state: State | None,
        parts: Iterable[tuple[Child, ResourceType]],
        has_secrets: bool,
    ) -> dict[str, object] | None:
        if self.is_arriving and not state:
            return None
        unsent = {one for child, its in parts for one in _digests(child, its.never_resent).values()}
        return present(
            serial=state.at((facts.serial,)) if self.is_arriving and state else self.serial,
            declared=secret_if(
                has_secrets, _digests(machine, facts.unread) if self.is_arriving else dict(self.declared)
            ),
            unsent=secret_if(has_secrets, sorted(unsent if self.is_arriving else self.unsent)) or None,
            passed=sorted({*self.passed, *(str(path[0]) for path in machine.passed)}) or None,
            names=dict(self.names) or None,
        )


def of(key: str, machine: Child, facts: ResourceType, layout: Layout, prior: PriorComponent) -> Origin | None:
    if not (recorded := prior.of_member(key).origin):
        return Origin() if key in layout.existing or key in prior.from_raw else None
    deployed = prior.children.get(machine.key)
    return Origin(
        recorded["serial"],
        bool(deployed and deployed.state.at((facts.serial,)) == recorded["serial"]),
        paths.children(recorded.get("declared")),
        recorded.get("unsent", ()),
        recorded.get("passed", ()),
        dict(paths.children(recorded.get("names"))),
    )


def left_alone(child: Child, facts: ResourceType, were_passed: Collection[str] = ()) -> Iterator[str]:
    """Inputs that the component has no word for. Whoever made the resource may have set them, and they must stay.

    Not an input that is another way to say an aspect: its old value would undo a change to the aspect.
    """
    spoken = {*map(paths.camel, child.inputs), *were_passed}
    for aspect in facts.aspects.values():
        spoken |= {str(paths.parse(carrier.path)[0]) for carrier in aspect.carriers if aspect.one_value}
    spoken |= {str(paths.parse(text)[0]) for text in facts.always_ignore}
    # A setting of the provider's own, such as a deletion policy, is sent nowhere and still counts.
    unsetting_matters = (
        path for path, leaf in facts.fields.items() if not leaf.sticky and leaf.dropped in (None, "local")
    )
    return (key for key in dict.fromkeys(str(path[0]) for path in unsetting_matters) if key not in spoken)


def respelt_aspects(child: Child, facts: ResourceType, deployed: Stored) -> Iterator[str]:
    """Aspects that a raw resource has under another input than ours, with the same value."""
    for name, aspect in facts.aspects.items():
        carriers = [paths.parse(carrier.path) for carrier in aspect.carriers if aspect.one_value and not carrier.when]
        for ours in carriers:
            value = plain_at(child.inputs, ours)
            if value and not deployed.state.at(ours) and value in map(deployed.state.at, carriers):
                yield name


def _has_its_address(child: Child, facts: ResourceType, deployed: Stored) -> bool:
    """Whether the resource is where the program says, going by what the cloud does give back."""
    has = [leaf for key in (facts.address, *facts.identity) for _, leaf in paths.leaves(deployed.state.at((key,)))]
    declared = (plain_at(child.inputs, paths.parse(text)) for text in facts.identity)
    return all(value in has for value in declared if isinstance(value, str) and not paths.holds_unknown(value))


def _digests(child: Child, inputs: Iterable[str]) -> dict[str, str]:
    values = {text: plain_at(child.inputs, paths.parse(text)) for text in inputs}
    known = {text: value for text, value in values.items() if not paths.holds_unknown(value)}
    return {text: digest(json.dumps(value, sort_keys=True)) for text, value in known.items()}
