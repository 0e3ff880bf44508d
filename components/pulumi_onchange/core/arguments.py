"""Checks a component's arguments against their TypedDict, and reports every problem at once."""

import difflib
import inspect
import re
import sys
import typing
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from functools import cache
from ipaddress import ip_address
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, NotRequired, TypeVar, Union, cast

import pulumi
import pydantic
from typing_extensions import TypedDict

from ..catalog import paths
from .inputs import is_deferred

Args = TypeVar("Args", bound=Mapping[str, Any])
MAX_MEMBERS = 10_000
_MAX_SHOWN = 30


class Problem(NamedTuple):
    argument: str
    reason: str
    """The cause and the fix. It never quotes a value that could be a secret."""


class ArgumentError(pulumi.RunError):
    """Bad arguments. Pulumi prints a RunError without a traceback."""

    def __init__(self, subject: str, problems: Iterable[Problem]) -> None:
        self.problems = list(dict.fromkeys(problems))
        lines = [f"  - {argument}: {reason}" for argument, reason in self.problems[:_MAX_SHOWN]]
        if len(self.problems) > _MAX_SHOWN:
            lines.append(f"  - and {len(self.problems) - _MAX_SHOWN} more")
        super().__init__("\n".join([f"{subject} cannot use its arguments:", *lines]))


Check = Callable[[Args], Iterable[Problem]]


def validate(
    subject: str,
    shape: type[Args],
    args: object,
    checks: Iterable[Check[Args]] = (),
    types: Mapping[str, Any] | None = None,
) -> Args:
    """A clean copy of the arguments, without those that are None. `types` narrows some annotations."""
    if not isinstance(args, Mapping):
        raise ArgumentError(subject, [Problem("args", "must be a dict of arguments.")])
    members, clean = members_of(shape), {}
    problems = [Problem(str(k), f"is not an argument. {suggest(k, members)}") for k in args if k not in members]
    for key, (hint, required) in members.items():
        if args.get(key) is None:
            problems += [Problem(key, "is required.")] if required else []
            continue
        if required and isinstance(args[key], str) and not args[key].strip():
            problems.append(Problem(key, "is empty. Give it a value."))
            continue
        try:
            clean[key] = _adapter((types or {}).get(key, hint)).validate_python(args[key])
        except pydantic.ValidationError as error:
            problems += [_problem(key, detail) for detail in error.errors()]
    for check in checks:
        try:
            problems += check(cast(Args, clean))
        except KeyError as error:
            # A check that needs an argument which is already reported has nothing to add.
            if not problems or error.args[0] not in members:
                raise
    if problems:
        raise ArgumentError(subject, problems)
    return cast(Args, clean)


def suggest(word: object, valid: Iterable[str]) -> str:
    names = list(valid)
    if close := difflib.get_close_matches(paths.snake(str(word)), names, n=1):
        return f"Did you mean {close[0]}?"
    return f"Use one of: {', '.join(names[:_MAX_SHOWN])}." if names else "There is none to choose from."


def check_names(argument: str, names: Iterable[str], pattern: str, rule: str) -> Iterator[Problem]:
    for name, count in Counter(iter(names)).items():
        if count > 1:
            yield Problem(argument, f"{name!r} comes up {count} times. Each name must be unique.")
        if not re.fullmatch(pattern, name):
            yield Problem(argument, f"{name[:80]!r} is not a valid name. Use {rule}.")


def check_keys(argument: str, keys: Iterable[str], valid: Iterable[str], noun: str) -> Iterator[Problem]:
    known = dict.fromkeys(valid)
    for key in [key for key in keys if key not in known][:_MAX_SHOWN]:
        yield Problem(argument, f"{key!r} names no {noun}. {suggest(key, known)}")


def check_range(argument: str, value: object, least: float, most: float | None = None) -> Iterator[Problem]:
    if isinstance(value, int | float) and not least <= value <= (most or value):
        yield Problem(argument, f"must be from {least} to {most}." if most else f"must be at least {least}.")


def check_addresses(argument: str, addresses: Mapping[str, object]) -> Iterator[Problem]:
    holders: dict[str, str] = {}
    for member, address in addresses.items():
        if not isinstance(address, str):
            continue
        try:
            ip_address(address)
        except ValueError:
            yield Problem(argument, f"the value for {member} is not an IP address.")
        if holders.setdefault(address, member) != member:
            yield Problem(argument, f"{holders[address]} and {member} have the same address. Give each its own.")


def _problem(key: str, detail: Any) -> Problem:
    where, reason = paths.show((key, *detail["loc"])), detail["msg"].removeprefix("Value error, ")
    if detail["type"] == "missing":
        reason = "is required"
    elif detail["type"] == "string_type" and isinstance(detail["input"], int | float):
        reason = "must be text. In YAML, put it in quotes"
    elif is_deferred(detail["input"]):
        reason = "decides which resources exist, so it must be a plain value, not an Output"
        if detail["type"] == "dict_type":
            reason = "must be a plain dict, not an Output. Put the Outputs in its values"
    return Problem(where, reason.replace("Input should", "should").rstrip(".") + "." * (reason[-1] != "?"))


@cache
def members_of(shape: Any) -> dict[str, tuple[Any, bool]]:
    """The keys of a TypedDict, or of an SDK's args class: the type of each, and whether it is required."""
    # pulumi.Input holds the forward reference "Output[T]".
    scope = vars(sys.modules[shape.__module__]) | {"Output": pulumi.Output, "T": Any}
    if typing.is_typeddict(shape):
        hints = typing.get_type_hints(shape, scope)
        return {key: (hint, key in shape.__required_keys__) for key, hint in hints.items()}
    defaults = inspect.signature(shape).parameters
    hints = typing.get_type_hints(shape.__init__, scope)
    return {key: (hint, defaults[key].default is inspect.Parameter.empty) for key, hint in hints.items()}


@cache
def _adapter(hint: Any) -> pydantic.TypeAdapter[Any]:
    return pydantic.TypeAdapter(_model(hint))


@cache
def _model(hint: Any) -> Any:
    """The annotation as pydantic should see it: an Input is its plain type, or an Output let through."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin in (Union, UnionType):
        plain = [part for part in parts if typing.get_origin(part) not in (Awaitable, pulumi.Output)]
        model = _model(next(part for part in plain if part is not NoneType))
        model = model | None if NoneType in plain else model
        return model if len(plain) == len(parts) else Annotated[model, pydantic.WrapValidator(_or_deferred)]
    if origin and issubclass(origin, Mapping):
        return dict[str, _model(parts[1])]  # type: ignore[misc]
    if origin:
        return Annotated[list[_model(parts[0])], pydantic.Field(max_length=MAX_MEMBERS)]  # type: ignore[misc]
    if typing.is_typeddict(hint) or getattr(hint, "__name__", "").endswith("Args"):
        return _object(hint)
    return Annotated[hint, pydantic.BeforeValidator(_not_a_flag)] if hint in (int, float) else hint


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def _or_deferred(value: Any, check: Callable[[Any], Any]) -> Any:
    return pulumi.Output.from_input(value) if is_deferred(value) else check(value)


def _error(key: object, reason: str) -> Any:
    return {"type": "value_error", "loc": (str(key),), "input": None, "ctx": {"error": reason}}


def _object(shape: Any) -> Any:
    members = members_of(shape)
    fields = {k: _model(hint) if required else NotRequired[_model(hint)] for k, (hint, required) in members.items()}
    spelling = {paths.camel(key): key for key in members}

    def check(value: Any, inner: Callable[[Any], Any]) -> Any:
        value = vars(value) if not typing.is_typeddict(shape) and isinstance(value, shape) else value
        if not isinstance(value, Mapping):
            return inner(value)
        twice = [key for key in value if spelling.get(key, key) != key and spelling[key] in value]
        errors = [_error(key, f"is given as {spelling[key]} too. Keep one") for key in twice]
        value = {spelling.get(key, key): member for key, member in value.items()}
        errors += [_error(key, f"is not a known key. {suggest(key, members)}") for key in value if key not in members]
        # None means absent, except where the annotation gives it a meaning of its own.
        nullable = {key for key, (hint, _) in members.items() if NoneType in typing.get_args(hint)}
        kept = nullable if typing.is_typeddict(shape) else ()
        try:
            clean = inner({key: member for key, member in value.items() if member is not None or key in kept})
        except pydantic.ValidationError as error:
            errors += error.errors()
        if errors:
            raise pydantic.ValidationError.from_exception_data(shape.__name__, errors)
        return clean

    return Annotated[TypedDict(shape.__name__, fields), pydantic.WrapValidator(check)]  # type: ignore[operator]
