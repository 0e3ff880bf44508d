"""All that is particular to one component."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic

from ..common.problems import Problem
from ..common.words import Intent
from ..plan.layout import Layout, Site
from ..plan.planner import Plan
from .arguments import Args, Check
from .shapes import Hint


@dataclass(frozen=True)
class ComponentDefinition(Generic[Args]):
    machine: str
    """The catalog type of the members' machines."""
    aspects: Mapping[str, tuple[Intent, ...]]
    """The intents that each aspect can have, the default first."""
    shape: type[Args]
    checks: Sequence[Check[Args]]
    layout: Callable[[Site, Args], Layout]
    decisive: Callable[[Args], Iterable[str]] = lambda _: ()
    """The paths of arguments that decide a child's name or options, so that the constructor must wait for them."""
    owned: Callable[[Args], Mapping[str, str | None]] = lambda _: {}
    """The machine's inputs that `instance_args` may not set, each with the argument to use, if there is one."""
    narrower: Callable[[], Mapping[str, Hint]] = dict
    """Annotations from the cloud's SDK, for arguments that ours leave untyped."""
    refusals: Callable[[Args, Plan], Iterable[Problem]] = lambda *_: ()
    """What the last state says against the arguments, beyond what holds for every component."""
    unread: Sequence[str] = ("user_data",)
    """More decisive arguments for a machine that comes from outside: the cloud does not tell if they were edited."""
