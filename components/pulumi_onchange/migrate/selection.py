"""Offers the source state to each reader in turn, and keeps the components that would pass their own checks."""

from collections.abc import Callable

import pulumi_onchange

from ..common import paths
from ..common.paths import Path
from ..component.arguments import Rules
from ..plan.lazy import Lazy, mapped
from ..pulumi_io import SECRET
from ..runtime.errors import ArgumentError
from . import appliance, bare_metal, drafts, google, servers, vsis
from .drafts import ComponentDraft, Secret, Selection, Text
from .source_state import SourceState

_READERS: tuple[Callable[[Selection], None], ...] = (
    appliance.take,
    servers.take,
    google.take,
    vsis.take,
    bare_metal.take,
)


def gather(source_state: SourceState, project: str) -> Selection:
    selection = Selection(source_state, project)
    for take in _READERS:
        before = len(selection.drafts)
        take(selection)
        selection.drafts[before:] = [draft for draft in selection.drafts[before:] if _passes(selection, draft)]
    return selection


def _passes(selection: Selection, draft: ComponentDraft) -> bool:
    draft.args = dict(mapped(_without_secrets, draft.args))  # type: ignore[call-overload]
    if reason := _objection(selection.source_state, draft):
        selection.taken.difference_update(draft.taken)
        selection.reasons |= dict.fromkeys(draft.taken, reason)
        return False
    if provider := draft.taken[0].provider:
        draft.notes.append(f"It was created with the provider configuration {provider!r}. Pass the same in `opts`.")
    if (region := draft.taken[0].region) and selection.source_state.has_several_regions:
        draft.notes.append(f"It is in the region {region!r}. Pass a provider for that region in `opts`.")
    return True


def _objection(source_state: SourceState, draft: ComponentDraft) -> str | None:
    # A reader puts some names and ids together from several values.
    for path, leaf in paths.leaves(draft.args):
        if any(isinstance(text, str) and source_state.holds_secret(text) for text in (*path, leaf)):
            return f"a name or an id in its {path[0]} holds a secret, and the program would need it in plain text"
    definition = getattr(pulumi_onchange, draft.kind)._definition
    try:
        Rules(draft.kind, definition.shape, definition.checks).spec(mapped(_for_the_check, draft.args))
    except ArgumentError as error:
        argument, reason = error.problems[0]
        return f"{draft.kind} would refuse it: {argument}: {reason.rstrip('.')}"
    return None


def _without_secrets(_: Path, leaf: object) -> object:
    return drafts.secret(leaf) if isinstance(leaf, str) and leaf == SECRET else leaf


def _for_the_check(_: Path, leaf: object) -> object:
    if isinstance(leaf, Secret):
        return Lazy()
    return leaf.content if isinstance(leaf, Text) else leaf
