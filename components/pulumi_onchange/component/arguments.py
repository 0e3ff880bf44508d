"""Checks a component's arguments against their TypedDict and its own rules, and reports every problem at once."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar, cast

import pydantic
from pydantic_core import ErrorDetails

from ..common import paths
from ..common.problems import Problem
from ..runtime import values
from ..runtime.errors import ArgumentError
from .shapes import Hint, instead_of, is_deferred, members_of, validator

Args = TypeVar("Args", bound=Mapping[str, object])
Check = Callable[[Args], Iterable[Problem]]


@dataclass(frozen=True)
class Rules(Generic[Args]):
    subject: str
    shape: type[Args]
    checks: Iterable[Check[Args]] = ()
    narrower: Mapping[str, Hint] = field(default_factory=dict)
    """Annotations to use in place of the shape's."""

    def spec(self, args: object, secrets: Mapping[paths.Path, object] = {}) -> Args:
        """A clean copy of the arguments. Those that are None are left out, and each Output becomes a Given."""
        if not isinstance(args, Mapping):
            raise ArgumentError(self.subject, [Problem("args", "must be a dict of arguments.")])
        members = members_of(self.shape)
        problems = [Problem(str(k), f"is not an argument. {instead_of(k, members)}") for k in args if k not in members]
        clean = {}
        for name, (hint, is_required) in members.items():
            value = args.get(name)
            if value is None:
                problems += [Problem(name, "is required.")] if is_required else []
            elif is_required and isinstance(value, str) and not value.strip():
                problems.append(Problem(name, "is empty. Give it a value."))
            else:
                try:
                    clean[name] = values.marked(validator(self.narrower.get(name, hint))(value))
                except pydantic.ValidationError as error:
                    problems += [_problem(name, detail) for detail in error.errors()]
        spec = cast(Args, clean)
        problems += self._broken_rules(spec, missing=members.keys() - clean.keys() if problems else ())
        if problems:
            raise ArgumentError(self.subject, [_without(secrets, problem) for problem in problems])
        return spec

    def _broken_rules(self, spec: Args, missing: Iterable[str]) -> list[Problem]:
        problems: list[Problem] = []
        for check in self.checks:
            try:
                for problem in check(spec):
                    problems.append(problem)
            except KeyError as error:
                # A check that needs an argument which is already reported has nothing more to add.
                if error.args[0] not in missing:
                    raise
        return problems


def _without(secrets: values.Secrets, problem: Problem) -> Problem:
    """A check sees plain values, and may name a key of a secret map, or quote a part of a secret."""
    argument, reason = problem
    for place, secret in secrets.items():
        if paths.contains(place, paths.parse(argument)):
            argument = paths.show(place)
            words = {word for path, leaf in paths.leaves(secret) for word in (*path, leaf) if isinstance(word, str)}
            for word in sorted(filter(None, words), key=len, reverse=True):
                reason = re.sub(rf"(?<![\w-]){re.escape(word)}(?![\w-])", paths.SECRET, reason)
    return Problem(argument, reason)


def _problem(name: str, detail: ErrorDetails) -> Problem:
    reason = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if detail["type"] == "missing":
        reason = "is required"
    elif detail["type"] == "string_type" and isinstance(detail["input"], int | float):
        reason = "must be text. In YAML, put it in quotes"
    elif is_deferred(detail["input"]) and detail["type"] == "dict_type":
        reason = "must be a plain dict, not an Output. Put the Outputs in its values"
    elif is_deferred(detail["input"]):
        reason = "decides which resources exist, so it must be a plain value, not an Output"
    return Problem(paths.show((name, *detail["loc"])), reason if reason.endswith((".", "?")) else f"{reason}.")
