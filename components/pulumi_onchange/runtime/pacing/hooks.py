"""The resource hooks through which the engine says that it is about to disturb a member.

The state keeps a delete hook's name, and a later program must register that name. So a process has one hook of each
kind, whatever its components are called, and each component says which URNs it answers for.
"""

from collections.abc import Awaitable, Callable
from weakref import WeakKeyDictionary

import pulumi

from .. import engine

Handler = Callable[[str, pulumi.ResourceHookArgs], Awaitable[None]]
"""Takes the operation: create, update or delete."""


class Hooks:
    def __init__(self) -> None:
        self.of_members: dict[str, Handler] = {}
        self.of_leavers: dict[str, Handler] = {}
        self.after_detaching: dict[str, Callable[[], Awaitable[None]]] = {}
        self.let_through: set[str] = set()
        # A program can use our plugin and import us too, and a name can be registered only once.
        owner = "onchange" if pulumi.runtime.get_root_resource() else "onchange-plugin"
        self.before = {op: self._hook(f"{owner}-rollout-before-{op}", op) for op in ("create", "update", "delete")}
        self.after_delete = pulumi.ResourceHook(f"{owner}-rollout-after-delete", self._after_delete)

    async def _after_delete(self, args: pulumi.ResourceHookArgs) -> None:
        if handler := self.after_detaching.pop(args.urn, None):
            await handler()

    def _hook(self, name: str, operation: str) -> pulumi.ResourceHook:
        async def dispatch(args: pulumi.ResourceHookArgs) -> None:
            # A child that one component has lost may be one that another has taken.
            if handler := self.of_members.get(args.urn) or self.of_leavers.get(args.urn):
                await handler(operation, args)
            elif args.urn not in self.let_through:
                raise pulumi.RunError(
                    f"{args.name} cannot be drained, because its component has left the program. Put the component "
                    "back, and remove its members or its rollout in an update of its own first."
                )

        return pulumi.ResourceHook(name, dispatch)


_by_engine: WeakKeyDictionary[engine.Engine, Hooks] = WeakKeyDictionary()


def current() -> Hooks:
    if engine.current() not in _by_engine:
        _by_engine[engine.current()] = Hooks()
    return _by_engine[engine.current()]


async def allow(operation: str, args: pulumi.ResourceHookArgs) -> None:
    """For a member that has no rollout now."""


async def refuse_out_of_turn(operation: str, args: pulumi.ResourceHookArgs) -> None:
    raise pulumi.RunError(
        f"{args.name} would be deleted out of its turn, with something that it depends on and that is replaced old "
        "first. Give that resource a new name, so that its successor is created first."
    )
