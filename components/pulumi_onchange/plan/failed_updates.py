"""Some providers store the values of an update that failed, as if the cloud had taken them.

A retry then sends nothing. And putting the old value back looks like a change, which for an image is a wipe.
"""

from collections.abc import Iterator
from dataclasses import replace

from ..common import paths
from ..common.problems import Problem
from ..common.words import Effect
from . import expected
from .inputs import plain_at
from .planner import Planned, PlannedMember
from .prior.record import MemberRecord
from .prior.state import State, Stored
from .prior.status import MemberStatus
from .watches import digest

_NOT_BUILT = (MemberStatus.BUILD_FAILED, MemberStatus.UNCONFIRMED)


def may_have_failed(member: PlannedMember, recorded: MemberRecord) -> bool:
    """Whether the last update of its machine may have. A program cannot see the error itself."""
    is_as_recorded = member.stored.is_recorded and recorded.fingerprint and not member.stored.has_changed
    return bool(member.machine.deployed and not member.machine.replace_if_unfinished and not is_as_recorded)


def in_doubt(machine: Planned) -> dict[paths.Path, Effect]:
    """The watched inputs whose change would disturb a machine that may not be as the state says."""
    watched = {watch.path for watch in machine.watches}
    changes = ((path, outcome.effect) for path, outcome in expected.changes(machine) if path in watched)
    return {path: effect for path, effect in changes if effect.rank > Effect.UPDATE.rank}


def there_already(machine: Planned, in_the_cloud: State) -> Iterator[str]:
    for path in in_doubt(machine):
        has = in_the_cloud.at(path)
        if has and machine.facts.same(path, has, plain_at(machine.child.inputs, path)):
            yield paths.show(path)


def read_back_digest(member: PlannedMember) -> str | None:
    """Of the inputs that not even a refresh corrects."""
    given = [
        f"{text}={plain_at(planned.child.inputs, paths.parse(text)[:1])}"
        for planned in member.children
        for text in planned.facts.read_back
    ]
    return digest(given) if given else None


def problems(member: PlannedMember, recorded: MemberRecord) -> Iterator[Problem]:
    """A refusal leaves the state as the failure did, which is what `onchange apply` needs to repair it."""
    if not recorded.read_back or member.status in _NOT_BUILT:
        return
    for planned in member.children:
        keys = list(planned.facts.never_taken(planned.deployed.state.values)) if planned.deployed else []
        if not keys or recorded.read_back == read_back_digest(member) or expected.is_replaced(planned):
            continue
        outputs = {one.child.key: one.deployed.state.values for one in member.children if one.deployed}
        changing = {path[0] for path, _ in expected.changes(planned, outputs, unknowns_differ=True)}
        for key in (key for key in keys if key not in changing and not planned.options.ignores((key,))):
            yield Problem(
                paths.snake(key),
                f"is in the state of {planned.child.name} and not in the cloud, as happens when an update fails, so "
                "Pulumi would not send it again. To finish, run: onchange apply",
            )


def dropped(planned: Planned, now: State) -> list[str]:
    """The inputs that seemed as declared before this update, and that the provider has since read otherwise."""
    before = planned.deployed
    if not before or now.values == before.state.values or now.at(("id",)) != before.state.at(("id",)):
        return []
    was_to_change = {path[0] for path, _ in expected.changes(planned)}
    differences = expected.changes(replace(planned, deployed=Stored(before.urn, lambda: now)))
    keys = (path[0] for path, outcome in differences if outcome.planned and path[0] not in was_to_change)
    return [paths.snake(str(key)) for key in dict.fromkeys(keys)]
