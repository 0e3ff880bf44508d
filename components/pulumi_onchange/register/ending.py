"""What can be judged only once the whole program is known: which components and volumes have left it.

The engine deletes nothing that has left until the program has ended well, so a refusal then still saves it.
"""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from weakref import WeakKeyDictionary

import pulumi

from .. import catalog
from ..plan import retention
from ..plan.deployed import Stack, Stored
from ..plan.layout import Layout
from ..plan.planner import Plan
from ..plan.problems import listed
from ..plan.renames import Newcomer
from . import claims, engine, sdk_internals
from .values import quietly

_PATIENCE_SECONDS = 10
"""The rest of the main module may itself be waiting for the component that waits for it."""


class Ending:
    def __init__(self) -> None:
        self.newcomers: list[Newcomer] = []
        self.layouts: dict[Stored, Layout] = {}
        """By the deployed component that each is the layout of."""

    def refusals(self, stack: Stack) -> Iterator[str]:
        kept = claims.current().urns
        for newcomer in self.newcomers:
            yield from map(newcomer.refusal, newcomer.lookalikes(kept))
        if lost := [volume for volume in self.leaving(stack) if self._is_lost_unasked(stack, volume)]:
            yield retention.refusal(lost)

    def leaving(self, stack: Stack) -> list[Stored]:
        return list(retention.leaving(catalog.builtin(), stack, claims.current().urns))

    def _is_lost_unasked(self, stack: Stack, volume: Stored) -> bool:
        component = stack.parent_of(volume)
        return retention.is_lost_unasked(stack, volume, self.layouts.get(component) if component else None)

    def check_own_volumes(self, plan: Plan) -> None:
        """For the plugin, which sees one component at a time, and never the end of the program that it serves."""
        stack = plan.past.stack
        own = (one for one in self.leaving(stack) if stack.parent_of(one) is plan.past.component)
        if lost := [volume for volume in own if self._is_lost_unasked(stack, volume)]:
            raise pulumi.RunError(retention.refusal(lost))

    def hold(self, newcomer: Newcomer | None) -> asyncio.Future[None]:
        """Holds a component back until the others are declared, so that with --skip-preview a refusal comes first."""
        ended = self._main_module_ended

        async def wait() -> None:
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.shield(ended), _PATIENCE_SECONDS)
                if newcomer:
                    self._refuse_lookalikes(newcomer)

        return quietly(wait())

    def _refuse_lookalikes(self, newcomer: Newcomer) -> None:
        for other in newcomer.lookalikes(claims.current().urns):
            if other.record.is_top_level:
                raise pulumi.RunError(newcomer.refusal(other))

    @cached_property
    def _main_module_ended(self) -> asyncio.Future[None]:
        return sdk_internals.end_of_main_module()


_by_engine: WeakKeyDictionary[engine.Engine, Ending] = WeakKeyDictionary()


def current() -> Ending:
    return _by_engine.setdefault(engine.current(), Ending())


def watch() -> None:
    sdk_internals.at_end_of_program(_judge)


def _judge() -> None:
    """A program that declares no component may have lost its last one, and is not failed for an unreadable state."""
    with suppress(engine.StateError):
        stack = engine.current().stack(lambda: None)
        if refusals := list(current().refusals(stack)):
            raise pulumi.RunError("\n".join(refusals))
        staying = (one.parts.name for one in current().leaving(stack) if not retention.would_be_deleted(stack, one))
        if names := listed(sorted(staying)):
            pulumi.log.info(f"These volumes leave the stack, and stay in the cloud with their data: {names}.")
