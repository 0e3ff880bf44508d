"""`onchange status --refresh`: asks the cloud, the program and its health checks. It writes nothing."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from .. import pulumi_io
from ..common import paths
from ..common.problems import listed
from ..common.words import Effect
from ..pulumi_io import ReadError, Resource, State, Step
from ..review.report import Report
from ..rollout.drivers import Health as Found
from ..rollout.members import ScheduledMember, survey
from . import health, paces
from .fleet import Fleet, Member
from .health import Condition, Health
from .update import Update

_GONE = Health(Condition.MISSING, "The cloud no longer has its machine. To make another, run `onchange roll` for it.")


class Probe:
    def __init__(self, update: Update) -> None:
        with ThreadPoolExecutor() as pool:
            read = pool.submit(pulumi_io.read_cloud, list(pulumi_io.stack_flags(update.flags)))
            self._preview, self._paces = paces.preview(update.with_flags("--refresh"))
        state, self._catalog = update.state(), update.settings.catalog
        self._gone = {step.urn for step in read.result() if not step.new}
        self.fleet = Fleet.of(_as_read(state, read.result()), self._catalog, is_live=True)
        self.warnings: list[str] = []

    def health_of(self, members: Sequence[Member]) -> list[Health]:
        outdated, checked = self._outdated(), asyncio.run(self._checked(members))

        def of(member: Member) -> Health:
            found, urn = health.of(member), member.stored.urn if member.stored else ""
            if urn in self._gone and found.condition is Condition.MISSING:
                return _GONE
            if found is health.LEFT_BY_A_ROLL or found is health.OK:
                found = checked.get(member, found)
            if found is health.OK and urn in outdated:
                return Health(
                    Condition.OUTDATED, f"Its {outdated[urn]} is not as declared. Run `onchange review --refresh`."
                )
            return found

        return list(map(of, members))

    def _outdated(self) -> dict[str, str]:
        """By the URN of each machine that the next update would disturb, the causes."""
        try:
            changes = Report.of(self._preview, self._catalog).changes
        except ReadError as error:
            self.warnings.append(f"The program fails, so edits and health checks may be missed here.\n{error.cause}")
            return {}
        return {
            change.urn: listed(paths.snake(found.path) for found in change.properties) or "machine"
            for change in changes
            if change.is_machine and change.at_worst.rank >= Effect.RESTART.rank
        }

    async def _checked(self, members: Sequence[Member]) -> dict[Member, Health]:
        paced = list(paces.of(self._paces, [one for one in members if one.machine], lambda *_: None))
        await survey(one.scheduled for one in paced)
        found = await asyncio.gather(*(self._of_a_survey(one.scheduled) for one in paced))
        return {one.member: own for one, own in zip(paced, found, strict=True) if own}

    async def _of_a_survey(self, scheduled: ScheduledMember) -> Health | None:
        match scheduled.health:
            case Found.ROLLING:
                awaited = [await driver.awaited(scheduled.host) for driver in scheduled.drivers]
                waits = "".join(f"It waits for {what}. " for what in awaited if what)
                return health.LEFT_BY_A_ROLL._replace(advice=waits + health.LEFT_BY_A_ROLL.advice)
            case Found.DRAINED:
                return health.LEFT_BY_AN_UPDATE
            case Found.SET_ASIDE:
                return Health(Condition.DRAINED, "An admin has taken it out of service, or Slurm does not know it.")
            case Found.UNKNOWN:
                advice = f"Its health could not be checked: {scheduled.unanswered}."
                return Health(Condition.UNHEALTHY, paces.masked(advice, self._paces))
            case Found.DOWN:
                return Health(
                    Condition.UNHEALTHY, "Its health check fails. Mend it, or run `onchange roll --force` for it."
                )
        return None


def _as_read(state: State, steps: Sequence[Step]) -> State:
    """What is gone keeps its entry, as it does between the two halves of a replacement."""
    read = {(step.urn, step.old.id): step.new for step in steps if step.old}

    def current(resource: Resource) -> Resource:
        now = read.get((resource.urn, resource.id), resource)
        return resource._replace(outputs=now.outputs) if now else resource._replace(pending_replacement=True)

    return replace(state, resources=list(map(current, state.resources)))
