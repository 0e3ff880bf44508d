"""What the updates so far have left a member as.

Each resource is saved as it changes, but the record only when its component's update ends. This is the one place that
weighs the two against each other.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from ...catalog.model import ResourceType
from ...common import paths
from ...common.words import Effect
from ..watches import digest
from .state import State


class MemberStatus(Enum):
    NEW = auto()
    """It has never had a machine."""
    IN_SERVICE = auto()
    CHANGED = auto()
    """Its machine was made or disturbed after the last update that finished, and nothing says that it is down."""
    DRAINED = auto()
    """An update drained it, and stopped before it was back in service."""
    UNCONFIRMED = auto()
    """It has a new machine of a type that can fail to come up unnoticed, and no update has finished with that one."""
    HAS_AN_OLD_POOL = auto()
    """Its new pool is ready, and the one that it replaces is not deleted yet."""
    INCOMPLETE = auto()
    """Its machine lacks an attachment or another part."""
    LEFT_STOPPED = auto()
    UPDATE_FAILED = auto()
    """The state may hold values that the cloud never took."""
    BUILD_FAILED = auto()
    IN_ERROR = auto()
    """Its machine came up once, and the cloud now reports an error."""
    MISSING = auto()
    INTERRUPTED = auto()
    """Pulumi was killed in an operation on one of its resources."""

    @property
    def is_serving(self) -> bool:
        return self in _SERVING


_SERVING = (MemberStatus.IN_SERVICE, MemberStatus.CHANGED, MemberStatus.UPDATE_FAILED, MemberStatus.HAS_AN_OLD_POOL)


@dataclass(frozen=True)
class StoredMember:
    """What the state has of a member."""

    facts: ResourceType | None
    outputs: Mapping[str, object] | None
    """Of its machine, or None where it has none."""
    was_in_service: bool
    """Whether an update has finished with the member."""
    is_recorded: bool = True
    """Whether one has finished with this very machine."""
    is_adopted: bool = False
    was_found_ready: bool = False
    """By the rollout of an update that then stopped."""
    has_changed: bool = False
    is_left_stopped: bool = False
    """By a restart that did not finish. Only the cloud can tell."""
    is_drained: bool = False
    lacks_a_part: bool = False
    # The engine shows a program none of these, nor that a machine was deleted and not made again.
    has_an_old_pool: bool = False
    has_error: bool = False
    is_interrupted: bool = False

    @property
    def may_be_half_made(self) -> bool:
        """Whether an error that the engine has kept for the machine may be from its creation.

        The engine keeps a failed update's error in the same place, and that must not cost a machine its disk.
        """
        facts = self.facts
        if not facts or self.outputs is None:
            return bool(facts and facts.may_be_half_made)
        is_whole = self.outputs.get(facts.set_once_made) or (facts.kind == "pool" and self.is_adopted)
        return facts.may_be_half_made and not (is_whole or self.is_recorded or self.was_found_ready)


def of(member: StoredMember) -> MemberStatus:
    if member.is_interrupted:
        return MemberStatus.INTERRUPTED
    if member.outputs is None or not member.facts:
        return MemberStatus.MISSING if member.was_in_service else MemberStatus.NEW
    if member.facts.has_failed(member.outputs):
        return MemberStatus.IN_ERROR if member.is_recorded else MemberStatus.BUILD_FAILED
    if member.is_left_stopped:
        return MemberStatus.LEFT_STOPPED
    if member.has_error:
        return MemberStatus.BUILD_FAILED if member.may_be_half_made else MemberStatus.UPDATE_FAILED
    if member.may_be_half_made and member.was_in_service:
        return MemberStatus.UNCONFIRMED
    if member.has_an_old_pool:
        return MemberStatus.HAS_AN_OLD_POOL
    if member.lacks_a_part:
        return MemberStatus.INCOMPLETE
    if member.is_drained:
        return MemberStatus.DRAINED
    return MemberStatus.CHANGED if member.has_changed or not member.is_recorded else MemberStatus.IN_SERVICE


def fingerprint(children: Iterable[tuple[ResourceType, State | None]]) -> str:
    """Changes whenever the member's machine has been disturbed."""
    parts = []
    for facts, state in children:
        if facts.holds == "machine" and state:
            disturbing = (path for path, field in facts.fields.items() if field.effect.rank > Effect.UPDATE.rank)
            keys = {facts.serial, *(facts.fields[path].live or str(path[0]) for path in disturbing)}
            for key in keys - set(facts.always_ignore):
                found = paths.leaves(state.at((key,)), (key,))
                parts += [f"{path}={leaf}" for path, leaf in found if leaf and not _is_harmless(facts, path)]
    return digest(parts)


def _is_harmless(facts: ResourceType, path: paths.Path) -> bool:
    """A block can hold harmless fields beside disturbing ones, and outputs that only the cloud sets."""
    is_plain_output = len(path) == 1 and not facts.field_at(path)
    return not is_plain_output and facts.effect_at(path) in (Effect.NONE, Effect.UPDATE, Effect.UNCLASSIFIED)
