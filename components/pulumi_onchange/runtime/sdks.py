"""Finds a type's class in its cloud's SDK, which is imported only by the component that uses it."""

from collections.abc import Callable
from functools import cache, reduce
from importlib import import_module
from types import ModuleType
from typing import Any, cast

import pulumi

from ..catalog.model import ResourceType
from . import sdk_versions
from .sdk_patches import debug_lines, sdk_internals


def require(module: str, install: str) -> ModuleType:
    sdk_internals.collect_garbage_less_often()
    debug_lines.send_in_batches()
    sdk_versions.check(module)
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        raise pulumi.RunError(f"{module} is not installed. {install}") from None


def module_of(facts: ResourceType) -> ModuleType:
    if not facts.sdk:
        raise pulumi.RunError(f"The catalog names no SDK for {facts.token}.")
    return require(facts.sdk.module, facts.sdk.install)


def member_of(facts: ResourceType, dotted: str) -> Any:
    return reduce(getattr, dotted.split("."), module_of(facts))


@cache
def class_of(facts: ResourceType) -> Callable[..., pulumi.CustomResource]:
    """`gcp:compute/disk:Disk` is `compute.Disk`, and a type of the module `index` is at the top."""
    if facts.python_class:
        module, _, name = facts.python_class.partition(":")
        found = getattr(import_module(module), name)
    else:
        _, path, name = facts.token.split(":")
        found = member_of(facts, f"{path.partition('/')[0]}.{name}".removeprefix("index."))
    return cast(Callable[..., pulumi.CustomResource], found)
