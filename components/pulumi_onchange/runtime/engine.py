"""What the engine can do, and what it knows of the stack. There is one Engine for each run of a program."""

import asyncio
import os
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any
from weakref import WeakKeyDictionary

import pulumi

from ..common import notes, paths
from ..common.problems import Problem
from ..common.versions import RECENT_CLI
from ..plan.lazy import ChildKey
from ..plan.prior.state import Stack, State, Stored
from .sdk_patches import sdk_internals

_PAUSES_SECONDS = (0.05, 0.1, 0.2, 0.5, 1, 2)
_NO_ORGANIZATION = "organization"
"""What a self-managed backend gives for one."""


class StateError(pulumi.RunError):
    def __init__(self, cause: object) -> None:
        super().__init__(
            "The stack's last state cannot be read, and without it a component cannot tell what an update would lose. "
            f"Check that you may read this stack, and run the command again. Pulumi said: {cause}"
        )


class Engine:
    def __init__(self) -> None:
        self._has_state = False
        self.is_cancelled = False
        """The engine tells only a plugin so."""
        self.made_first: set[ChildKey] = set()
        """Our children whose successor is created before they are deleted."""

    @property
    def is_mocked(self) -> bool:
        return sdk_internals.is_mocked()

    @cached_property
    def is_recent(self) -> bool:
        if self.is_mocked:
            return True
        try:
            pulumi.require_pulumi_version(f">={RECENT_CLI}")
        except Exception:  # The SDK raises nothing more specific.
            return False
        return True

    def needs_recent(self, argument: str, reason: str) -> Iterator[Problem]:
        """The one refusal of what an older CLI cannot do, or cannot do safely."""
        if not self.is_recent:
            yield Problem(argument, f"needs Pulumi CLI {RECENT_CLI} or newer, {reason}")

    @cached_property
    def autonaming(self) -> object:
        return pulumi.Config("pulumi").get_object("autonaming")

    def notice(self, moved_from: object) -> None:
        """A URN of this stack in the program is a sign of a state, where a stack that exports nothing has no other."""
        self._has_state |= any(str(leaf).startswith(_urn_start()) for _, leaf in paths.leaves(moved_from))

    def stack(self, own_outputs: Callable[[], object]) -> Stack:
        """The last state, which is empty where there is none. Raises StateError where it cannot be read.

        The CLI crashes if it is asked for a state that was never written, so there must first be a sign of one.
        The last resort is `own_outputs`, which gives what the engine has kept for a component.
        """
        if self.is_mocked:
            return Stack()
        self._has_state = self._has_state or self._shows_a_state or bool(own_outputs())
        return self._stack if self._has_state else Stack()

    @cached_property
    def _shows_a_state(self) -> bool:
        """An update writes the state with its first step. A preview knows old outputs, and old providers' ids."""
        if not pulumi.runtime.is_dry_run() and not os.environ.get("PULUMI_SKIP_CHECKPOINTS"):
            return True
        project, stack, start = pulumi.get_project(), pulumi.get_stack(), _urn_start()

        async def look() -> bool:
            if root := pulumi.runtime.get_root_resource():
                await root.urn.future()
            found = await sdk_internals.ask("getResource", urn=f"{start}pulumi:pulumi:Stack::{project}-{stack}")
            if sdk_internals.state_in(found, "state").values or not pulumi.runtime.is_dry_run():
                return bool(sdk_internals.state_in(found, "state").values)
            found = await sdk_internals.ask("getResource", urn=f"{start}pulumi:providers:pulumi::default")
            return "id" in found and bool(found["id"]) and not paths.is_unknown(found["id"])

        try:
            return sdk_internals.wait(look())
        except sdk_internals.EngineError:
            return False

    @cached_property
    def _stack(self) -> Stack:
        organization, own = pulumi.get_organization(), pulumi.get_stack()
        names = [f"{organization}/{pulumi.get_project()}/{own}"]
        # A self-managed backend of the older layout takes only a bare name. Pulumi Cloud would look for that one in
        # the user's default organization.
        names += [own] if organization == _NO_ORGANIZATION else []
        failures = []
        for name in names:
            try:
                found = sdk_internals.wait(_outputs_of(name))
            except sdk_internals.EngineError as error:
                failures.append(error)
                continue
            if not failures or all(urn.startswith(_urn_start()) for urn in found):
                stored = (Stored(urn, partial(sdk_internals.state_in, found[urn], "outputs")) for urn in found)
                return Stack(stored, {one: notes.read(stack_name(), one) for one in notes.OF_UPDATES})
        raise StateError(failures[0])

    async def state_of(self, resource: pulumi.Resource) -> State:
        """As the engine has it now. The SDK's own outputs echo an input wherever the provider gave nothing back."""
        answer = await sdk_internals.ask("getResource", urn=await resource.urn.future())
        return sdk_internals.state_in(answer, "state")


_by_stack: WeakKeyDictionary[pulumi.Resource, Engine] = WeakKeyDictionary()
_of_this_plugin = Engine()


def current() -> Engine:
    """One process can run many programs through the Automation API. A plugin serves one, and has no root resource."""
    root = pulumi.runtime.get_root_resource()
    return _by_stack.setdefault(root, Engine()) if root else _of_this_plugin


async def _outputs_of(stack: str) -> Any:
    """A self-managed backend can be caught in the middle of saving this very update's first steps."""
    pauses = iter(_PAUSES_SECONDS)
    while True:
        try:
            return (await sdk_internals.ask("readStackResourceOutputs", stackName=stack))["outputs"]
        except sdk_internals.EngineError as error:
            if "failed to load checkpoint" not in str(error) or not (pause := next(pauses, None)):
                raise
            await asyncio.sleep(pause)


def stack_name() -> str:
    return f"{pulumi.get_project()}/{pulumi.get_stack()}"


def _urn_start() -> str:
    return f"urn:pulumi:{pulumi.get_stack()}::{pulumi.get_project()}::"
