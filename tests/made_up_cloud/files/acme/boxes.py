"""BoxSet: machines whose firmware the provider changes by wiping them."""

from typing import NotRequired, TypedDict

import pulumi

from pulumi_onchange.common.words import Intent
from pulumi_onchange.component.base import Component
from pulumi_onchange.component.definition import ComponentDefinition
from pulumi_onchange.plan.layout import Child, Layout, Member, Site

BOX = "acme:index/box:Box"


class BoxSetOnChange(TypedDict):
    firmware: NotRequired[Intent]


class BoxSetArgs(TypedDict):
    boxes: list[str]
    firmware: pulumi.Input[str]
    rack: pulumi.Input[str]
    on_change: NotRequired[BoxSetOnChange]


def _layout(site: Site, args: BoxSetArgs) -> Layout:
    shared = {"firmware": args["firmware"], "rack": args["rack"]}
    boxes = {key: Child(BOX, f"{site.name}-{key}", {"name": key, **shared}) for key in args["boxes"]}
    members = [Member(key, [box]) for key, box in boxes.items()]
    return Layout(members, {"instance_ids": {key: box.output() for key, box in boxes.items()}})


class BoxSet(Component):
    _definition = ComponentDefinition(BOX, {"firmware": tuple(Intent)}, BoxSetArgs, [], _layout)

    def __init__(self, name: str, args: BoxSetArgs, opts: pulumi.ResourceOptions | None = None) -> None:
        self.boxes = self._declare(name, args, opts)
