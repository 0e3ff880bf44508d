"""The parts of a Pulumi URN."""

from typing import NamedTuple

PREFIX = "urn:pulumi:"
COMPONENT_PREFIX = "onchange:index:"


class Urn(NamedTuple):
    stack: str
    project: str
    parent_type: str
    type: str
    name: str


def parse(urn: str) -> Urn:
    stack, project, types, name = urn.removeprefix(PREFIX).split("::", 3)
    *_, parent_type, own_type = "", *types.split("$")
    return Urn(stack, project, parent_type, own_type, name)


def of_child(parent: str, type_token: str, name: str) -> str:
    stack, project, types, _ = parent.split("::", 3)
    return f"{stack}::{project}::{types}${type_token}::{name}"


def is_component(type_token: str) -> bool:
    """Whether it is one of ours."""
    return type_token.startswith(COMPONENT_PREFIX)
