"""What can be judged only once the whole program is known: which components and volumes have left it.

The engine deletes nothing that has left until the program has ended well, so a refusal then still saves it.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from functools import cached_property
from weakref import WeakKeyDictionary

import pulumi

from .. import catalog
from ..catalog.model import ResourceType
from ..common.problems import listed
from ..plan.layout import Layout
from ..plan.planner import Plan
from ..plan.prior.deletable import would_be_deleted
from ..plan.prior.state import Stack, Stored
from ..plan.safety import retention, unfinished_adoption
from ..plan.safety.renames import NewComponent
from . import claims, engine, progress
from .sdk_patches import sdk_internals
from .values import quietly

_PATIENCE_SECONDS = 10
"""The rest of the main module may itself be waiting for the component that waits for it."""
_DROPPED = (
    "The cloud does not have {} as the program declares. The state said that it did, as it can after a failed update, "
    "so Pulumi sent nothing. To finish, run: pulumi up --refresh"
)


class EndOfProgram:
    def __init__(self) -> None:
        self.new_components: list[NewComponent] = []
        self.layouts: dict[Stored, Layout] = {}
        """By the deployed component that each is the layout of."""
        self.dropped: list[str] = []
        """Changes that the provider did not send. Failing at once would stop other members in mid-replacement."""
        self.last_checks: list[Callable[[], Awaitable[None]]] = []
        """Of what the engine is about to delete. One that raises a RunError keeps it from that."""

    def refusals(self, stack: Stack) -> Iterator[str]:
        kept = claims.current().urns
        for new_component in self.new_components:
            yield from map(new_component.refusal, new_component.lookalikes(kept))
        if lost := [volume for volume in self.leaving(stack) if self._is_lost_unasked(stack, volume)]:
            yield retention.refusal(lost)
        yield from unfinished_adoption.refusals(catalog.builtin(), stack, kept)
        if self.dropped:
            yield _DROPPED.format(listed(self.dropped))

    def leaving(self, stack: Stack) -> list[Stored]:
        return list(retention.leaving(catalog.builtin(), stack, claims.current().urns))

    def _is_lost_unasked(self, stack: Stack, volume: Stored) -> bool:
        component = stack.parent_of(volume)
        return retention.is_lost_unasked(
            _facts(volume), stack, volume, self.layouts.get(component) if component else None
        )

    def judge_alone(self, plan: Plan) -> None:
        """For the plugin, which sees one component at a time, and never the end of the program that it serves."""
        stack = plan.prior.stack
        own = (one for one in self.leaving(stack) if stack.parent_of(one) is plan.prior.component)
        if lost := [volume for volume in own if self._is_lost_unasked(stack, volume)]:
            raise pulumi.RunError(retention.refusal(lost))
        if self.dropped:
            raise pulumi.RunError(_DROPPED.format(listed(self.dropped)))

    def hold(self, new_component: NewComponent | None = None) -> asyncio.Future[None]:
        """Holds a component back until the others are declared, so that with --skip-preview a refusal comes first."""
        ended = self._main_module_ended

        async def wait() -> None:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.shield(ended), _PATIENCE_SECONDS)
                if new_component:
                    self._refuse_lookalikes(new_component)

        return quietly(wait())

    def _refuse_lookalikes(self, new_component: NewComponent) -> None:
        for other in new_component.lookalikes(claims.current().urns):
            if other.record.is_top_level:
                raise pulumi.RunError(new_component.refusal(other))

    @cached_property
    def _main_module_ended(self) -> asyncio.Future[None]:
        return sdk_internals.end_of_main_module()


_by_engine: WeakKeyDictionary[engine.Engine, EndOfProgram] = WeakKeyDictionary()


def current() -> EndOfProgram:
    return _by_engine.setdefault(engine.current(), EndOfProgram())


def _facts(volume: Stored) -> ResourceType:
    return catalog.builtin()[volume.parts.type]


def watch() -> None:
    sdk_internals.at_end_of_program(_judge)


def _judge() -> None:
    """A program that declares no component may have lost its last one, and is not failed for an unreadable state."""
    with suppress(engine.StateError):
        stack = engine.current().stack(lambda: None)
        if refusals := list(current().refusals(stack)):
            raise pulumi.RunError("\n".join(refusals))
        if not pulumi.runtime.is_dry_run():
            for check in current().last_checks:
                sdk_internals.wait(check())
            sdk_internals.wait(progress.finish())
        staying = (one.parts.name for one in current().leaving(stack) if not would_be_deleted(_facts(one), stack, one))
        if names := listed(sorted(staying)):
            pulumi.log.info(f"These volumes leave the stack, and stay in the cloud with their data: {names}.")
