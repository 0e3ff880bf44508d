"""Turns the annotations of a component's arguments into pydantic validators."""

import inspect
import sys
import typing
from collections.abc import Awaitable, Callable, Collection, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, NotRequired, Union

import pulumi
import pydantic
from pydantic_core import InitErrorDetails
from typing_extensions import TypedDict

from ..common import paths
from ..common.problems import suggest
from ..plan.lazy import Lazy

MAX_MEMBERS = 10_000
Hint = Any
"""A type annotation, as a value."""
Validator = Callable[[object], object]


class Key(NamedTuple):
    hint: Hint
    is_required: bool


def is_deferred(value: object) -> bool:
    return isinstance(value, pulumi.Output | Awaitable | Lazy)


@cache
def members_of(shape: Hint) -> dict[str, Key]:
    """The keys of a TypedDict, or of an SDK's args class."""
    # pulumi.Input holds the forward reference "Output[T]". With no local scope, typing would reuse what a name
    # meant in another module.
    scope = vars(sys.modules[shape.__module__]) | {"Output": pulumi.Output, "T": Any}
    if typing.is_typeddict(shape):
        hints = typing.get_type_hints(shape, scope, {})
        return {key: Key(hint, key in shape.__required_keys__) for key, hint in hints.items()}
    parameters = inspect.signature(shape).parameters
    hints = typing.get_type_hints(shape.__init__, scope, {})
    return {key: Key(hint, parameters[key].default is inspect.Parameter.empty) for key, hint in hints.items()}


@cache
def validator(hint: Hint) -> Validator:
    return pydantic.TypeAdapter(_for_pydantic(hint)).validate_python


@cache
def _for_pydantic(hint: Hint) -> Hint:
    origin: Hint = typing.get_origin(hint)
    parts = typing.get_args(hint)
    if origin in (Union, UnionType):
        return _union(parts)
    if origin and issubclass(origin, Mapping):
        return _mapping(parts[1])
    if origin:
        return Annotated[list[_for_pydantic(parts[0])], pydantic.Field(max_length=MAX_MEMBERS)]  # type: ignore[misc]
    if typing.is_typeddict(hint) or getattr(hint, "__name__", "").endswith("Args"):
        return _object(hint)
    return Annotated[hint, pydantic.BeforeValidator(_not_a_flag)] if hint in (int, float) else hint


def _union(parts: tuple[Hint, ...]) -> Hint:
    """An Input is checked as its plain type, and lets an Output through to be checked once it is known."""
    plain = [part for part in parts if not _is_deferred_hint(part)]
    checked = _for_pydantic(next(part for part in plain if part is not NoneType))
    if NoneType in plain:
        checked = checked | None
    return checked if len(plain) == len(parts) else Annotated[checked, pydantic.WrapValidator(_unless_deferred)]


def _mapping(entry: Hint) -> Hint:
    checked = dict[str, _for_pydantic(entry)]  # type: ignore[misc,valid-type]
    # Where an entry can be an Output it can turn out null, which is the same as leaving it out.
    is_input = any(map(_is_deferred_hint, typing.get_args(entry)))
    return Annotated[checked, pydantic.BeforeValidator(_without_nulls)] if is_input else checked


def _object(shape: Hint) -> Hint:
    fields = {
        name: _for_pydantic(hint) if is_required else NotRequired[_for_pydantic(hint)]
        for name, (hint, is_required) in members_of(shape).items()
    }

    def check(value: object, check_fields: Validator) -> object:
        if not typing.is_typeddict(shape) and isinstance(value, shape):
            value = vars(value)
        if not isinstance(value, Mapping):
            return check_fields(value)
        entries, errors = _in_our_spelling(shape, value)
        try:
            clean = check_fields(entries)
        except pydantic.ValidationError as error:
            errors += typing.cast(list[InitErrorDetails], error.errors())
        if errors:
            raise pydantic.ValidationError.from_exception_data(shape.__name__, errors)
        return clean

    return Annotated[TypedDict(shape.__name__, fields), pydantic.WrapValidator(check)]  # type: ignore[operator]


def _in_our_spelling(shape: Hint, value: Mapping[str, object]) -> tuple[dict[str, object], list[InitErrorDetails]]:
    """Keys may be in camelCase. None means absent, unless one of our own annotations gives it a meaning."""
    members, entries, errors = members_of(shape), {}, []
    spelling = {paths.camel(name): name for name in members}
    for key, entry in value.items():
        name = spelling.get(key, key)
        if name not in members:
            errors.append(_error(key, f"is not a known key. {instead_of(key, members)}"))
        elif name != key and name in value:
            errors.append(_error(key, f"is given as {name} too. Keep one"))
        elif entry is not None or (typing.is_typeddict(shape) and NoneType in typing.get_args(members[name].hint)):
            entries[name] = entry
    return entries, errors


def _error(key: object, reason: str) -> InitErrorDetails:
    return {"type": "value_error", "loc": (str(key),), "input": None, "ctx": {"error": reason}}


def _is_deferred_hint(hint: Hint) -> bool:
    origin: Hint = typing.get_origin(hint)
    return origin in (Awaitable, pulumi.Output)


def _unless_deferred(value: object, check: Validator) -> object:
    return value if is_deferred(value) else check(value)


def _without_nulls(value: object) -> object:
    return {key: entry for key, entry in value.items() if entry is not None} if isinstance(value, Mapping) else value


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number, not true or false")
    return value


def instead_of(key: object, valid: Collection[str]) -> str:
    """What to write in place of a key that the shape lacks."""
    if "existing" in valid and paths.snake(str(key)) in ("import_ids", "import_id", "adopted"):
        return "Remove it, and give the ids of adopted machines in `existing`."
    return suggest(key, valid)
