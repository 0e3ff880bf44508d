"""Whether the engine would delete a volume that left the program.

It goes by the option in the state, which a program cannot read. So a volume that may go has a mark among its inputs,
which is saved in the same step as the option, even if the update is targeted or then fails. The record lists those that
may go and have no mark.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ...catalog.model import ResourceType
from ...common import paths
from ..layout import Child
from ..lazy import reshape
from .state import Stack, Stored

RETAINED_BY_0_2 = "onchange_retained"
"""The metadata key by which release 0.2.0 marked the only volumes that it retained."""


def would_be_deleted(facts: ResourceType, stack: Stack, volume: Stored) -> bool:
    if facts.is_marked_deletable(volume.state.values):
        return True
    component = stack.parent_of(volume)
    if component and not component.record.retains_by_default:
        return RETAINED_BY_0_2 not in paths.children(volume.state.at(("metadata",)))
    return volume.state.at(("id",)) in stack.deletable_ids


def marked(child: Child, facts: ResourceType, stack: Stack, deployed: Stored | None) -> Child:
    """One that could go before it had a mark gets none, since an upgrade must change nothing."""
    is_marked = bool(deployed and facts.is_marked_deletable(deployed.state.values))
    if child.import_id or not facts.deletable_mark or (child.retain and not is_marked):
        return child
    if deployed and not is_marked and would_be_deleted(facts, stack, deployed):
        return child
    marks = {
        key: reshape(partial(_with, mark, child.retain), child.inputs.get(key))
        for key, mark in facts.deletable_mark.items()
    }
    return replace(child, inputs={**child.inputs, **marks})


def _with(mark: str | Mapping[str, str], is_retained: bool, own: Any) -> object:
    """To take the mark away the input must be there, if only empty, since a provider may keep one that is left out."""
    if isinstance(mark, str):
        return [*(own or ()), *([] if is_retained else [mark])]
    return {**(own or {}), **({} if is_retained else mark)}
