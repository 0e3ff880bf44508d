"""Reads what Pulumi writes into typed previews and states. Nothing outside this package sees Pulumi's JSON."""

from .files import STDIN, read_preview, read_state
from .model import Notice, Preview, ReadError, Resource, State, Step, Violation
from .run import can_exclude, export_state, flag_values, read_cloud, refresh_state, run_preview, stack_flags
from .values import SECRET

__all__ = [
    "SECRET",
    "STDIN",
    "Notice",
    "Preview",
    "ReadError",
    "Resource",
    "State",
    "Step",
    "Violation",
    "can_exclude",
    "export_state",
    "flag_values",
    "read_cloud",
    "read_preview",
    "read_state",
    "refresh_state",
    "run_preview",
    "stack_flags",
]
