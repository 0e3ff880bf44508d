"""What the components of one program have taken, so that two cannot take the same thing."""

from collections.abc import Container, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..common import paths
from ..common.problems import Problem
from ..plan.lazy import peek
from ..plan.planner import Plan
from ..plan.prior.state import Stored
from . import engine


class _Holder(NamedTuple):
    component: object
    """Two components can have one name, under different parents."""
    name: str


class Claims:
    def __init__(self) -> None:
        self._things: dict[tuple[str, str, object], tuple[_Holder, bool]] = {}
        self._urns: dict[str, _Holder] = {}

    @property
    def urns(self) -> Container[str]:
        """Those of the last state that the program keeps."""
        return self._urns

    def is_taken_by_another(self, component: object, stored: Stored) -> bool:
        return stored.urn in self._urns and self._urns[stored.urn].component is not component

    def take(self, component: object, subject: str, scope: str, plan: Plan) -> Iterator[Problem]:
        """`scope` names the provider, since two clouds can each have a thing of the same name."""
        if plan.prior.component:
            self._urns[plan.prior.component.urn] = _Holder(component, subject)
        for member in (plan.shared, *plan.members):
            key, is_deployed = member.member.key, member is not plan.shared and bool(member.machine.deployed)
            owner = _Holder(component, f"{key} of {subject}" if key else subject)
            for argument, thing, value, is_tolerated in member.member.claims:
                if (known := peek(value)) is None or paths.is_unknown(known):
                    continue
                other, was_deployed = self._things.setdefault((scope, thing, known), (owner, is_deployed))
                if other != owner and not (is_deployed and was_deployed and is_tolerated):
                    yield Problem(argument, f"{key} would have the same {thing} as {other.name}. Remove one of them.")
            for planned in member.children:
                if planned.alias and (other := self._urns.setdefault(planned.alias, owner)) != owner:
                    reason = (
                        f"{owner.name} and {other.name} would be the same {planned.facts.noun}, {planned.child.name}. "
                        "If it has moved, remove it where it was. If they are two, name them differently in the cloud."
                    )
                    yield Problem(key or planned.child.name, reason)
                    break


_by_engine: WeakKeyDictionary[engine.Engine, Claims] = WeakKeyDictionary()


def current() -> Claims:
    return _by_engine.setdefault(engine.current(), Claims())
