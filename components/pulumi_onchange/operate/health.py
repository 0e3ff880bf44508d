"""Says what condition a member is in, and how to go on."""

from enum import StrEnum
from typing import NamedTuple

from ..plan.prior.status import MemberStatus
from .fleet import Member


class Condition(StrEnum):
    OK = "ok"
    DRAINING = "draining"
    CHANGING = "changing"
    STOPPED = "stopped"
    UNHEALTHY = "unhealthy"
    OUTDATED = "outdated"
    MISSING = "missing"
    FAILED = "failed"
    DRAINED = "drained"
    INTERRUPTED = "interrupted"


class Health(NamedTuple):
    """It never quotes the provider's error, which may quote a secret."""

    condition: Condition
    advice: str = ""


OK = Health(Condition.OK)
LEFT_BY_A_ROLL = Health(
    Condition.DRAINING, "A roll has taken it out of service. Run the roll again, or `onchange roll --cancel`."
)
LEFT_BY_AN_UPDATE = Health(
    Condition.DRAINED, "The last update drained it, and then stopped. The next puts it back in service."
)
_LEFT_UNCHECKED = Health(Condition.FAILED, "A roll stopped before it found this member ready. Run the roll again.")
_HAS_AN_OLD_POOL = Health(
    Condition.FAILED, "Its new pool is ready, and the old one is not deleted yet. Run the update or the roll again."
)
_OLD_POOL_IS_DRAINING = Health(
    Condition.DRAINING, "A roll has left its old pool cordoned. Run the roll again, or `onchange roll --cancel`."
)
_STOPPED = Health(Condition.STOPPED, "Its machine is powered off. Start it in the cloud.")
_MISSING = Health(
    Condition.MISSING, "It has no machine. Fix whatever stopped the last update, and run `onchange apply`."
)
_BY_STATUS = {
    MemberStatus.IN_SERVICE: OK,
    MemberStatus.CHANGED: OK,
    MemberStatus.NEW: _MISSING,
    MemberStatus.MISSING: _MISSING,
    MemberStatus.DRAINED: LEFT_BY_AN_UPDATE,
    MemberStatus.UNCONFIRMED: Health(
        Condition.FAILED,
        "The last update made its machine and then stopped, so that machine may never have become ready. "
        "Run `onchange apply`, which replaces it.",
    ),
    MemberStatus.HAS_AN_OLD_POOL: _HAS_AN_OLD_POOL,
    MemberStatus.INCOMPLETE: Health(
        Condition.FAILED, "The last update took an attachment or an address from it, and then stopped. Run it again."
    ),
    MemberStatus.LEFT_STOPPED: Health(
        Condition.FAILED, "A restart did not finish, and has left its machine powered off. Run `onchange apply`."
    ),
    MemberStatus.UPDATE_FAILED: Health(
        Condition.FAILED,
        "Its last update failed, and the state may hold values that the cloud never took. "
        "Run `onchange apply`, or `pulumi up --refresh`.",
    ),
    MemberStatus.BUILD_FAILED: Health(
        Condition.FAILED, "Its machine was created but did not come up. The next update replaces it."
    ),
    MemberStatus.IN_ERROR: Health(
        Condition.FAILED, "The cloud has its machine in an error state. Repair it there, or replace it."
    ),
    MemberStatus.INTERRUPTED: Health(
        Condition.INTERRUPTED,
        "Pulumi was killed while it was changing this member, or is changing it now. "
        "If no update is running, run `onchange apply`.",
    ),
}


def of(member: Member) -> Health:
    found = _BY_STATUS[member.status]
    if member.activity:
        return Health(Condition.DRAINING if member.activity.is_draining else Condition.CHANGING, member.activity.text)
    if member.is_rolling and found is _HAS_AN_OLD_POOL:
        return _OLD_POOL_IS_DRAINING
    if found is not OK and not (member.is_rolling and found is LEFT_BY_AN_UPDATE):
        return found
    if member.is_rolling:
        return LEFT_BY_A_ROLL if member.component.record.drains else _LEFT_UNCHECKED
    if member.unfinished:
        advice = f"An update set out to change its {member.unfinished}, and did not finish. Run `onchange apply`."
        return Health(Condition.FAILED, advice)
    return _STOPPED if member.is_stopped else OK
