"""The output of `pulumi stack export`, and the checkpoint files of a self-managed backend."""

from . import parts
from .model import State
from .parts import Json


def matches(document: Json) -> bool:
    return isinstance(document, dict) and bool(document.keys() & {"deployment", "checkpoint"})


def read(document: Json) -> State:
    is_checkpoint = "checkpoint" in document
    deployment = (document["checkpoint"].get("latest") if is_checkpoint else document["deployment"]) or {}
    operations = deployment.get("pending_operations") or ()
    return State(
        [parts.resource(state) for state in deployment.get("resources") or ()],
        [(operation["type"], parts.resource(operation["resource"])) for operation in operations],
    )
