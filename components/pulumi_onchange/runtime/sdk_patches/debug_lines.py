"""Sends the SDK's own debug lines in batches.

It writes four for each resource, and each is a round trip that blocks the event loop. No line is lost, and a user's
own log calls are not touched.
"""

import asyncio
from functools import cache
from typing import Any

import pulumi
from pulumi.runtime import resource, rpc_manager, settings, stack

_DELAY_SECONDS = 0.05
_MAX_LINES = 500
_CHATTY = (resource, rpc_manager)
_KNOWN_DEBUG = ("get_engine", "_log", "engine_pb2", "DEBUG")
"""The names that `pulumi.log.debug` uses in the SDKs that this was written for."""


class _Log:
    """Stands in for `pulumi.log` in one of the SDK's modules."""

    def __getattr__(self, name: str) -> Any:
        return getattr(pulumi.log, name)


class Batching(_Log):
    def __init__(self) -> None:
        self._waiting: dict[object, list[str]] = {}
        """By engine, since one process can run many programs."""

    def debug(self, message: str, *more: Any, **options: Any) -> None:
        loop = asyncio._get_running_loop()
        if more or options or not loop:
            pulumi.log.debug(message, *more, **options)
            return
        lines = self._waiting.setdefault(settings.get_engine(), [])
        lines.append(message)
        if len(lines) == 1:
            loop.call_later(_DELAY_SECONDS, self.flush)
        elif len(lines) >= _MAX_LINES:
            self.flush()

    def flush(self) -> None:
        if lines := self._waiting.pop(settings.get_engine(), None):
            pulumi.log.debug("\n".join(lines))


class _Flushing(_Log):
    """For the module that writes a program's last line."""

    def __init__(self, batching: Batching) -> None:
        self._batching = batching

    def debug(self, *arguments: Any, **options: Any) -> None:
        self._batching.flush()
        pulumi.log.debug(*arguments, **options)


def is_known_sdk() -> bool:
    code = getattr(pulumi.log.debug, "__code__", None)
    shares_the_log = all(vars(module).get("log") is pulumi.log for module in (*_CHATTY, stack))
    return shares_the_log and bool(code and code.co_names == _KNOWN_DEBUG) and hasattr(stack, "run_pulumi_func")


@cache
def send_in_batches() -> None:
    if is_known_sdk():
        batching = Batching()
        for module in _CHATTY:
            vars(module)["log"] = batching
        vars(stack)["log"] = _Flushing(batching)
