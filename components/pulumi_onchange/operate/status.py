"""The report of `onchange status`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..common import paths
from ..review.grade.components import Deferred
from ..review.render.rows import LONG_TEXT, deferred_rows, listed, printable
from ..review.wording import counted
from . import health, pending
from .fleet import Fleet, Member
from .health import Condition, Health

_AFTER_A_FAILURE = (Condition.MISSING, Condition.FAILED, Condition.INTERRUPTED)


class MemberStatus(NamedTuple):
    member: Member
    health: Health
    pending: Mapping[str, pending.Change]

    @property
    def word(self) -> str:
        if self.health.condition is not Condition.OK:
            return self.health.condition
        return "with deferred changes" if self.pending else "up to date"


def of(members: Sequence[Member], found: Sequence[Health] | None = None) -> list[MemberStatus]:
    """`found` is their health, where more than the state has been asked."""
    healths = map(health.of, members) if found is None else found
    return [MemberStatus(member, own, pending.of(member)) for member, own in zip(members, healths, strict=True)]


def as_json(fleet: Fleet, statuses: Sequence[MemberStatus]) -> dict[str, object]:
    return {
        "stack": fleet.stack,
        "summary": summary(statuses),
        "members": list(map(_entry, statuses)),
        "images": fleet.images,
    }


def _entry(status: MemberStatus) -> dict[str, object]:
    member = status.member
    return {
        "component": member.component.name,
        "member": member.key,
        "id": member.id,
        "pending": status.pending,
        "condition": status.health.condition,
        "advice": status.health.advice or None,
        "hostname": member.hostname,
        "address": member.address,
        "urn": member.urn,
    }


def summary(statuses: Sequence[MemberStatus]) -> str:
    """Such as `12 members: 4 up to date, 7 with deferred changes, 1 missing`."""
    counts = Counter(status.word for status in statuses)
    words = [word for word in ("up to date", "with deferred changes", *Condition) if counts[word]]
    shares = ", ".join(f"{counts[word]:,} {word}" for word in words)
    return f"{counted(len(statuses), 'member')}: {shares}" if statuses else "No members"


def by_component(fleet: Fleet, statuses: Sequence[MemberStatus]) -> Iterator[str]:
    """Like members share a line, so that a fleet of any size fits a screen."""
    yield printable(f"{fleet.stack}: {summary(statuses)}" if fleet.stack else summary(statuses))
    if any(status.health.condition in _AFTER_A_FAILURE for status in statuses):
        yield "If the last update did not finish, `onchange review` shows the members that it never got to."
    groups = defaultdict(list)
    for status in statuses:
        groups[status.member.component].append(status)
    for component, own in groups.items():
        yield ""
        yield printable(f"{component.name} ({component.resource.type.rpartition(':')[2]})")
        troubled = defaultdict(list)
        for status in own:
            troubled[status.health].append(status.member.key)
        troubled.pop(health.OK, None)
        for (condition, advice), keys in troubled.items():
            yield f"  {condition}: {listed(keys).joined(printable)}"
            yield f"    {printable(advice, LONG_TEXT)}"
        for row in deferred_rows((held for status in own for held in _deferred(status)), fleet.images):
            yield f"  deferred {printable(row.aspect)}, {printable(row.change)}: {row.members.joined(printable)}"
        if done := [status.member.key for status in own if status.word == "up to date"]:
            yield f"  up to date: {listed(done).joined(printable)}"


def by_member(fleet: Fleet, statuses: Sequence[MemberStatus]) -> Iterator[str]:
    for status in statuses:
        member = status.member
        yield printable(f"{member}: {status.word}")
        for name, value in (("id", member.id), ("hostname", member.hostname), ("address", member.address)):
            if value:
                yield f"  {name}: {printable(value)}"
        for row in deferred_rows(_deferred(status), fleet.images):
            yield f"  deferred {printable(row.aspect)}: {printable(row.change)}"
        if status.health.advice:
            yield f"  {printable(status.health.advice, LONG_TEXT)}"


def _deferred(status: MemberStatus) -> Iterator[Deferred]:
    component, key = status.member.component, status.member.key
    for label, change in status.pending.items():
        sides = paths.children(change)
        yield Deferred(component.resource.urn, component.name, key, label, sides.get("current"), sides.get("target"))
