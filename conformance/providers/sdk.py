"""What an installed Pulumi SDK has: its resource types, and the inputs of each."""

import json
import re
import sys
import typing
from collections.abc import Iterator, Sequence
from functools import reduce
from importlib import import_module
from importlib.resources import files
from typing import Any

import pulumi
from pulumi._types import input_type_py_to_pulumi_names

from pulumi_onchange.common.paths import Path


def tokens(package: str) -> set[str]:
    """From the table that the SDK registers with Pulumi."""
    source = (files(f"pulumi_{package}") / "__init__.py").read_text()
    [modules] = re.findall(r'resource_modules="""(.*?)"""', source, re.DOTALL)
    return {token for module in json.loads(modules) for token in module["classes"]}


def inputs(token: str) -> list[Path]:
    package, module, name = token.split(":")
    classes = reduce(getattr, [module.partition("/")[0]], import_module(f"pulumi_{package}"))
    # The arguments take the longer name where a nested type has the usual one.
    return list(_leaves(getattr(classes, f"{name}InitArgs", None) or getattr(classes, f"{name}Args"), ()))


def _leaves(hint: Any, at: Path) -> Iterator[Path]:
    while typing.get_origin(hint) is typing.Union:
        hint = typing.get_args(hint)[0]
    if typing.get_origin(hint) is Sequence:
        below = list(_leaves(typing.get_args(hint)[0], (*at, "*")))
        yield from [at] if below == [(*at, "*")] else below
    elif getattr(hint, "__name__", "").endswith("Args") and (members := _members(hint)):
        wire_names = input_type_py_to_pulumi_names(hint)
        for key, member in members.items():
            yield from _leaves(member, (*at, wire_names[key]))
    else:
        yield at


def _members(args_class: Any) -> dict[str, Any]:
    # pulumi.Input holds the forward reference "Output[T]". Without a local scope, `typing` would remember what a
    # name meant in another module, and both compute and database have an InstanceNetworkArgs.
    scope = vars(sys.modules[args_class.__module__])
    return typing.get_type_hints(args_class.__init__, scope, {"Output": pulumi.Output, "T": Any})
