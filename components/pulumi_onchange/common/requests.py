"""What a command of ours asks of the program that it has Pulumi run. It goes through the environment, as JSON."""

import json
import os
import socket
import socketserver
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROLL = "ONCHANGE_ROLL"
"""The fields of a `Roll`, which say whose deferred changes are released, and how."""
POOL_IS_MADE = "its new pool is made, and `onchange roll` goes on from here with the old one."
"""The error with which the program keeps the engine from deleting a pool that is not drained yet."""
FIND = "ONCHANGE_FIND"
"""By URN, the `type` and `inputs` of each resource that Pulumi may have lost track of, and its `parent`."""
FOUND = "onchange found in the cloud: "
"""Starts the line with which the program answers that, with the resource's URN and id."""
PACE = "ONCHANGE_PACE"
"""The socket to which each component sends its `Pace`. That can hold secrets, so it is neither logged nor stored."""


def environment(name: str, request: object) -> dict[str, str]:
    return {name: json.dumps(request)}


def received(name: str) -> Any:
    """None where nothing is asked."""
    return json.loads(os.environ.get(name) or "null")


@contextmanager
def listening(name: str) -> Iterator[tuple[dict[str, str], list[Any]]]:
    """Gives the environment that asks, and the list to which the answers come."""
    answers = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            answers.append(json.loads(self.rfile.readline()))

    with tempfile.TemporaryDirectory() as folder:
        address = str(Path(folder, "answers"))
        with socketserver.UnixStreamServer(address, Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            try:
                yield environment(name, address), answers
            finally:
                server.shutdown()


def answer(name: str, value: object) -> None:
    """Returns once the command has it."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(received(name))
        connection.sendall(f"{json.dumps(value)}\n".encode())
        connection.recv(1)
