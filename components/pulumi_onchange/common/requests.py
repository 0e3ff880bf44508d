"""What a command of ours asks of the program that it has Pulumi run. It goes through the environment, as JSON."""

import json
import os
from typing import Any

ROLL = "ONCHANGE_ROLL"
"""The `machines` whose deferred changes are released, and the `intents` in place of ignore."""
FIND = "ONCHANGE_FIND"
"""By URN, the `type` and `inputs` of each resource that Pulumi may have lost track of, and its `parent`."""
FOUND = "onchange found in the cloud: "
"""Starts the line with which the program answers that, with the resource's URN and id."""


def environment(name: str, request: object) -> dict[str, str]:
    return {name: json.dumps(request)}


def received(name: str) -> Any:
    """None where nothing is asked."""
    return json.loads(os.environ.get(name) or "null")
