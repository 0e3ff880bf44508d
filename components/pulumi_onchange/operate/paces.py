"""Lets a command drain and check members as their program would, with no update running."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from .. import pulumi_io
from ..common import requests
from ..rollout.args import TIMEOUT_SECONDS
from ..rollout.controller import SharedLimit
from ..rollout.drivers import DrainDriver, Health, Host
from ..rollout.members import ScheduledMember
from ..rollout.pace import Pace, drivers_of
from ..rollout.processes import Context
from ..rollout.slurm_output import ROLL_REASON
from .fleet import Member
from .update import Update


@dataclass
class LastState(DrainDriver):
    """What the state and the notes tell of a member's health."""

    found: Health

    @classmethod
    def of(cls, member: Member) -> "LastState":
        if member.is_rolling or member.is_drained:
            return cls(Health.ROLLING if member.is_rolling else Health.DRAINED)
        return cls(Health.SET_ASIDE if member.is_stopped else Health.UP if member.status.is_serving else Health.DOWN)

    async def restore(self, host: Host, effect: object) -> bool:
        self.found = Health.UP
        return True

    async def health(self, host: Host) -> Health:
        return self.found


@dataclass(frozen=True)
class Paced:
    member: Member
    scheduled: ScheduledMember
    shared: SharedLimit
    pace: Pace


def preview(update: Update) -> tuple[pulumi_io.Preview, list[Pace]]:
    """A component answers before most of what can fail a preview."""
    with requests.listening(requests.PACE) as (asking, answers):
        done = replace(update, env={**update.env, **requests.environment(requests.ROLL, {}), **asking}).preview()
    return done, [Pace(**answer) for answer in answers]


def of(paces: Sequence[Pace], members: Sequence[Member], say: Callable[[Member, str], None]) -> Iterator[Paced]:
    """Those of the members that the program still has, in the order in which they change."""
    by_place = {(member.component.resource.urn, member.key): member for member in members}
    # Components answer as they come, so only the last of a budget has counted all its members.
    limits = {pace.budget: SharedLimit(pace.limit) for pace in sorted(paces, key=lambda pace: pace.limit)}
    for pace in sorted(paces, key=lambda pace: (pace.component != pace.leader, pace.component)):
        context = Context(pace.folder, pace.env)
        drivers = drivers_of(pace.rollout, ROLL_REASON, context, pace.pool_label) if pace.rollout else []
        # Without a rollout nothing can find that a member has come back, so there is nothing to wait for.
        timeout = pace.rollout.get("timeout_seconds", TIMEOUT_SECONDS) if pace.rollout else 0
        for key, (hostname, address) in pace.hosts.items():
            if member := by_place.get((pace.component, key)):
                host = Host(key, hostname, address, partial(say, member), component=member.component.name)
                host.variables = pace.variables[key]
                own = [LastState.of(member), *drivers]
                scheduled = ScheduledMember("The roll", host, own, timeout, group=pace.component if pace.leader else "")
                limits[pace.budget].members.append(scheduled)
                yield Paced(member, scheduled, limits[pace.budget], pace)


def masked(text: str, paces: Sequence[Pace]) -> str:
    for secret in sorted({secret for pace in paces for secret in pace.secrets if secret}, key=len, reverse=True):
        text = text.replace(secret, pulumi_io.SECRET)
    return text
