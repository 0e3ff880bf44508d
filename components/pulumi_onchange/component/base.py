"""The base of every component: arguments -> checked spec -> plan -> register -> outputs."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any, ClassVar

import pulumi

from .. import catalog
from ..catalog.intents import options_for
from ..common import paths
from ..common.problems import Problem
from ..common.words import Intent
from ..plan import instance_args, limit
from ..rollout.args import check_rollout
from ..runtime import engine, sdks
from .arguments import Rules
from .declaration import Declaration
from .definition import ComponentDefinition

_UNREACHING_OPTIONS = {
    "ignore_changes": "Set on_change to ignore for the aspect instead.",
    "replace_on_changes": "Set on_change to replace for the aspect instead.",
    "replacement_trigger": "Set on_change to replace for the aspect instead.",
    "delete_before_replace": "The component orders each replacement itself, so remove it.",
    "import_": "Give the ids in `existing` instead.",
}


class Component(pulumi.ComponentResource):
    pending: pulumi.Output[dict[str, Any]]
    """Deferred changes, by member and aspect, each with its `current` and `target` value."""

    _definition: ClassVar[ComponentDefinition[Any]]

    def _declare(self, name: str, args: object, opts: pulumi.ResourceOptions | None) -> dict[str, Any]:
        """Checks everything, registers the component and its children, and gives the machines by member."""
        return self._declaration(name, opts).prepare(args)()

    def _declaration(self, name: str, opts: pulumi.ResourceOptions | None, subject: str = "") -> Declaration[Any]:
        definition, options = self._definition, opts or pulumi.ResourceOptions()
        kind = next(cls.__name__ for cls in type(self).__mro__ if Component in cls.__bases__)
        sdks.module_of(catalog.builtin()[definition.machine])
        checks = [*definition.checks, self._check_intents, self._check_passed, self._check_pace]
        checks.append(lambda _: _check_options(options))
        rules = Rules(subject or f"{kind} {name!r}", definition.shape, checks, definition.narrower())
        return Declaration(self, kind, name, options, definition, rules, catalog.builtin())

    def _check_passed(self, spec: Mapping[str, object]) -> Iterator[Problem]:
        if "instance_args" in spec:
            yield from instance_args.problems(
                catalog.builtin()[self._definition.machine], self._definition.owned(spec), spec
            )

    def _check_pace(self, spec: Mapping[str, object]) -> Iterator[Problem]:
        yield from limit.check(spec)
        if "rollout" in spec:
            is_for_a_pool = catalog.builtin()[self._definition.machine].kind == "pool"
            yield from check_rollout(paths.children(spec["rollout"]), is_for_a_pool)
            reason = "to drain a machine before it changes. Upgrade the CLI."
            yield from engine.current().needs_recent("rollout", reason)

    def _check_intents(self, spec: Mapping[str, object]) -> Iterator[Problem]:
        facts = catalog.builtin()[self._definition.machine]
        for aspect, intent in paths.children(spec.get("on_change")).items():
            where, allowed = f"on_change.{aspect}", self._definition.aspects[aspect]
            if intent not in allowed:
                yield Problem(where, f"cannot be {intent} here. Use one of: {', '.join(allowed)}.")
            elif options_for(facts, {aspect: Intent(intent)}).trigger:
                yield from engine.current().needs_recent(
                    where,
                    "to replace a machine for a change that its provider hides. Upgrade the CLI, or use ignore and "
                    "apply the change with `onchange roll`.",
                )


def exported_components() -> tuple[type[pulumi.ComponentResource], ...]:
    package = import_module("..", __package__)
    exported = (getattr(package, name) for name in package.__all__)
    return tuple(one for one in exported if isinstance(one, type) and issubclass(one, pulumi.ComponentResource))


def _check_options(opts: pulumi.ResourceOptions) -> Iterator[Problem]:
    for option, fix in _UNREACHING_OPTIONS.items():
        if getattr(opts, option) not in (None, False, "", []):
            yield Problem(f"opts.{option}", f"does not reach a component's children. {fix}")
