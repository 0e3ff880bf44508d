"""Grades an update or a replacement, input by input.

The provider's diff says which inputs it will act on, and the catalog says what that does. An input that differs but is
not in the diff has been dropped.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...catalog import diff
from ...catalog.conditions import Sides
from ...catalog.diff import Difference
from ...catalog.model import ResourceType
from ...common import paths
from ...common.paths import Path
from ...common.words import Effect
from ...pulumi_io import SECRET, Resource, values
from . import shown
from .changes import Property
from .outcomes import at_its_worst

_NEXT_BOOT = "The running machine sees this only at its next boot."
_FIRST_BOOT = "The new value is stored, but it runs only at first boot, so this machine will never run it."


@dataclass(frozen=True)
class Edit:
    """A change to a resource whose type the catalog describes."""

    facts: ResourceType
    old: Resource
    new: Resource
    planned: dict[Path, bool]
    """The paths that the provider will act on, and whether each forces a replacement."""
    replaced: bool = False
    imported: bool = False
    """The old inputs are what an import read, and not what a program asked for."""
    in_use: object = False
    """True where a machine holds the resource, and unknown where the preview cannot tell."""
    undecided: bool = False
    """The provider could not be asked, so the real update may replace where the preview does not."""

    def properties(self) -> list[Property]:
        found = [graded for path, forces in self.planned.items() for graded in self._graded(path, forces)]
        unplanned = (d for d in self._differences if not any(paths.overlap(d.path, path) for path in self.planned))
        if self.replaced:
            # A replacement also takes what was ignored until now.
            edited = (d.path for d in unplanned if d.new is not None or self._is_unset_on_purpose(d.path))
            found += [Property(path, Effect.REPLACE) for path in edited if self._is_aspect(path)]
        else:
            found += [Property(d.path, Effect.NONE, dropped=True) for d in unplanned if self._is_dropped(d)]
        edits = [one for one in found if not self._is_computed(one.at)]
        return [self._explained(one) for one in (edits if any(not one.dropped for one in edits) else found)]

    @cached_property
    def _differences(self) -> list[Difference]:
        return diff.between(self.old.inputs, self.new.inputs)

    @cached_property
    def _sides(self) -> Sides:
        """An ignored input stays as the cloud has it, as a shelved server stays shelved."""
        ignored = () if self.replaced else (key for key in self.new.ignore_changes if key in self.old.outputs)
        new = {**self.new.inputs, **{key: self.old.outputs[key] for key in ignored}}
        return Sides(self.old.inputs, new, self.old.outputs, self.in_use)

    def _graded(self, reported: Path, forces: bool) -> list[Property]:
        if self._is_computed(reported):
            return [Property(reported, Effect.REPLACE if forces else Effect.UPDATE)]
        differences = list(self._differences_within(reported)) or [self._difference_at(reported)]
        found = [self._graded_difference(difference, forces) for difference in differences]
        if forces and not any(one.effect is Effect.REPLACE for one in found):
            return [Property(one.at, Effect.REPLACE) for one in found]
        # The old resource is never updated, so nothing that an update would suffer applies.
        return [Property(p.at, p.effect) if self.replaced and p.effect is not Effect.REPLACE else p for p in found]

    def _difference_at(self, path: Path) -> Difference:
        """Where the program has not changed a value, it is the cloud's that differs."""
        old, new = values.at(self.old.inputs, path), values.at(self.new.inputs, path)
        return Difference(path, values.at(self.old.outputs, path) if old == new != SECRET else old, new)

    def _differences_within(self, block: Path) -> Iterator[Difference]:
        """Some providers report only a block, and not which of its fields changed."""
        _, old, new = self._difference_at(block)
        if self.facts.field_at(block) or SECRET in (old, new):
            return
        for difference in diff.between(old, new, block):
            path, _, after = difference
            is_declared = after or (values.at(self.old.inputs, path) and not self._only_an_import_read(path))
            if is_declared and diff.is_change(self.facts, difference):
                yield difference
        for path, leaf in paths.leaves(new, block):
            if leaf == SECRET == values.at(self.old.inputs, path):
                yield Difference(path, SECRET, SECRET)

    def _only_an_import_read(self, path: Path) -> bool:
        """If leaving such a field out mattered, the provider would have planned a replacement."""
        return self.imported and all(one.sticky or one.effect is Effect.REPLACE for one in self.facts.fields_at(path))

    def _graded_difference(self, difference: Difference, forces: bool) -> Property:
        path, _, new = difference
        field = self.facts.field_at(path)
        if field and field.live and not values.is_hidden(new) and self.old.outputs.get(field.live) == new:
            return Property(path, Effect.NONE)
        # The provider has seen a secret, but decides about an unknown only during the update.
        may_replace = forces or self.replaced or self.undecided or paths.holds_unknown(new)
        graded = at_its_worst(self.facts, difference, self._sides, may_replace)
        if graded.effect is Effect.UNCLASSIFIED and field and not may_replace and self._is_said_another_way(path):
            return Property(path, Effect.UPDATE)
        is_local = all(leaf.dropped == "local" for leaf in self.facts.fields_at(path))
        return graded._replace(dropped=True) if graded.effect is Effect.NONE and not is_local else graded

    def _is_dropped(self, difference: Difference) -> bool:
        """Whether an edit with no diff leaves the resource other than the program now says."""
        path, old, new = difference
        live = values.at(self.old.outputs, path)
        if not self.facts.fields_at(path) or SECRET in (old, new, live) or self._is_live(path, new):
            return False
        if self._only_moved_in_its_list(path):
            return False
        if new is None:
            return self._is_unset_on_purpose(path)
        if isinstance(new, dict) and new and all(self._is_live(*leaf) for leaf in paths.leaves(new, path)):
            return False
        # Where the old input is only the cloud's own spelling, the provider has judged the two to be equal.
        return self.facts.hides_some(path) or old is None or old != live

    def _only_moved_in_its_list(self, path: Path) -> bool:
        old, new = (values.at(side.inputs, path[:-1]) for side in (self.old, self.new))
        return isinstance(old, list) and isinstance(new, list) and sorted(map(str, old)) == sorted(map(str, new))

    def _is_live(self, path: Path, value: object) -> bool:
        # After a failed update, some providers record the value that they could not apply.
        return not self.old.init_errors and self.facts.same(path, values.at(self.old.outputs, path), value)

    def _is_unset_on_purpose(self, path: Path) -> bool:
        """Not where only an import had set it."""
        return not self.imported and not self._is_said_another_way(path)

    def _is_said_another_way(self, path: Path) -> bool:
        """As a flavor by its name, where it was by its id."""
        return values.at(self.new.inputs, path) is None and any(
            aspect.one_value and path in aspect.find(self.old.inputs) and aspect.find(self.new.inputs)
            for aspect in self.facts.aspects.values()
        )

    def _is_computed(self, path: Path) -> bool:
        computed = (*self.facts.mirrors, *self.facts.outputs)
        return not self.facts.fields_at(path) and any(paths.contains(paths.parse(text), path) for text in computed)

    def _is_aspect(self, path: Path) -> bool:
        carriers = (carrier for aspect in self.facts.aspects.values() for carrier in aspect.carriers)
        return any(paths.contains(paths.parse(carrier.path), path) for carrier in carriers)

    def _explained(self, graded: Property) -> Property:
        return graded._replace(note=graded.note or self._note(graded), values=self._shown_values(graded))

    def _note(self, graded: Property) -> str:
        """A field's note is shown only for what the preview hides. Its other remarks are for `onchange explain`."""
        field = self.facts.field_at(graded.at)
        if self.replaced or not field:
            return ""
        if graded.path in self.facts.next_boot and not graded.dropped:
            return _NEXT_BOOT
        if graded.path in self.facts.first_boot:
            return _FIRST_BOOT
        is_hidden = graded.dropped or graded.effect is Effect.REBUILD
        return field.note if is_hidden and field.effect is graded.effect else ""

    def _shown_values(self, graded: Property) -> tuple[object, object] | None:
        """Never those of an output, which may be a provider's unmarked copy of a secret."""
        is_input = self.facts.fields_at(graded.at) or graded.at[0] in {**self.old.inputs, **self.new.inputs}
        return shown.values_of(self._difference_at(graded.at), self.facts) if is_input else None
