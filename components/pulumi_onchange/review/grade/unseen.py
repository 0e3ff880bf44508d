"""Resources that a program declares inside an `apply()`.

A preview does not run the function if its value is not known yet, so the engine takes what it declares for deleted.
"""

from collections.abc import Sequence
from dataclasses import replace

from ...common import paths, urns
from ...common.words import Effect
from ...pulumi_io import Preview, Resource
from .changes import Change

UNSEEN = "cannot be seen yet"
_NOTE = (
    "{} inside an apply(), which a preview does not run for a value that is not known yet. The update may leave it, "
    "change it or delete it. `onchange apply` holds it back, and reviews it once the rest is done. "
    "By then the old half of a replacement is gone, unless this names it in depends_on."
)
_MAKING = ("create", "create-replacement", "update", "import", "import-replacement")
_SHORTEST_ID = 7


def in_doubt(preview: Preview) -> list[str]:
    """Every deletion that could be false. The state cannot rule one out, as the program may just have moved it."""
    if not any(step.op in _MAKING and step.new and step.new.custom for step in preview.steps):
        return []
    deleted = {s.urn: s.old for s in preview.steps if s.op == "delete" and s.old and not s.old.condemned}
    # Our components declare their children in their constructors.
    return [
        urn for urn, old in deleted.items() if old.in_apply or not _is_a_child_of_ours(old) or old.parent in deleted
    ]


def marked(changes: Sequence[Change], preview: Preview) -> list[Change]:
    """Says so of each deletion that shows a sign of being false."""
    if not (doubted := set(in_doubt(preview))):
        return list(changes)
    before = {step.urn: step.old for step in preview.steps if step.old}
    replaced = {step.urn: step.old for step in preview.steps if step.op == "create-replacement" and step.old}
    signs = {urn: sign for urn in doubted if (sign := _sign(before[urn], before, replaced))}
    return [_unseen(change, signs[change.urn]) if change.urn in signs else change for change in changes]


def _sign(old: Resource, before: dict[str, Resource], replaced: dict[str, Resource]) -> str | None:
    if old.in_apply or (old.parent in before and before[old.parent].in_apply):
        return "It is declared"
    if old.in_apply is None:
        # Inside an apply() the value is a plain one, so Pulumi records no dependency on where it came from.
        texts = [leaf for _, leaf in paths.leaves(old.inputs) if isinstance(leaf, str)]
        for urn, source in replaced.items():
            if (
                urn not in old.dependencies
                and len(source.id) >= _SHORTEST_ID
                and any(source.id in one for one in texts)
            ):
                return f"It has the id of `{source.name}` without depending on it, so it seems to be declared"
    return None


def _unseen(change: Change, sign: str) -> Change:
    return replace(
        change,
        effect=Effect.UNCLASSIFIED,
        verb=UNSEEN,
        unseen=True,
        retained=False,
        fails=None,
        notes=(_NOTE.format(sign),),
    )


def _is_a_child_of_ours(resource: Resource) -> bool:
    return urns.is_component(urns.parse(resource.urn).parent_type)
