"""Runs one preview, or reads a saved one.

A saved preview is the output of `pulumi preview --json`, with one more key, `onchange`, for what that
output leaves out and only the engine's events have: policy violations and deferred changes.
"""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .. import toolchain
from ..catalog import paths
from ..catalog.urns import is_component

Preview = dict[str, Any]
MAX_BYTES = 1_000_000_000
_COLOUR = re.compile(r"<\{%.*?%\}>|\x1b\[[0-9;]*m")


class PreviewError(Exception):
    """There is no whole preview to review. The message is safe to publish; `details` may not be."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details


def run(arguments: Sequence[str]) -> Preview:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "events.jsonl")
        # Unchanged steps hold the edits that a provider hides, and replacement steps give the order.
        flags = ["--json", "--show-sames", "--show-replacement-steps", "--non-interactive", "--color=never"]
        done = subprocess.run(
            [str(toolchain.users_pulumi()), "preview", *flags, f"--event-log={log}", *arguments],
            env=os.environ | {"PULUMI_DEBUG_COMMANDS": "true"},
            capture_output=True,
            encoding="utf-8",
        )
        # The CLI may print a notice on either side of the document.
        start = re.search(r"^\{$", done.stdout, re.MULTILINE)
        if not start or not log.exists():
            raise PreviewError("Pulumi could not start the preview.", done.stdout + done.stderr)
        preview: Preview = json.JSONDecoder().raw_decode(done.stdout, start.start())[0]
        with log.open("rb") as lines:
            wanted = (line for line in lines if b'"policyEvent"' in line or b'"pending"' in line)
            preview["onchange"] = _from_events(map(json.loads, wanted))
    preview["onchange"]["exit"] = done.returncode
    if done.returncode and done.stderr.strip():
        preview.setdefault("diagnostics", []).append({"severity": "info#err", "message": done.stderr})
    return preview


def _from_events(events: Iterable[Any]) -> dict[str, Any]:
    violations, pending = [], {}
    for event in events:
        if policy := event.get("policyEvent"):
            # The first line is the rule's description, where there is more than that.
            lines = _COLOUR.sub("", policy["message"]).strip().split("\n")
            violations.append(
                {
                    "rule": policy["policyName"],
                    "urn": policy.get("resourceUrn", ""),
                    "level": policy["enforcementLevel"],
                    "message": "\n".join(lines[1:] or lines),
                }
            )
        step = paths.get(event, ("resOutputsEvent", "metadata"))
        if step and is_component(step["type"]) and step["op"] != "refresh":
            pending[step["urn"]] = paths.get(step, ("new", "outputs", "pending")) or {}
    return {"violations": violations, "pending": pending}


def load(file: Path) -> Preview:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise PreviewError(f"The saved preview is over {MAX_BYTES:,} bytes.")
        preview = json.loads(file.read_bytes())
    except OSError as error:
        raise PreviewError(f"The saved preview cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise PreviewError("The saved preview is not one whole JSON document.", str(error)) from None
    if not isinstance(preview, dict) or not preview.keys() & {"steps", "diagnostics", "changeSummary"}:
        raise PreviewError("The file is not from `onchange review --save` or `pulumi preview --json`.")
    return preview


def check_whole(preview: Preview) -> None:
    """A mandatory violation fails a preview that ran to its end. Any other failure leaves steps unknown."""
    ours = preview.get("onchange", {})
    blocked = any(violation["level"] == "mandatory" for violation in ours.get("violations", ()))
    notices = [notice for notice in preview.get("diagnostics") or () if "err" in notice.get("severity", "")]
    errors = [notice["message"].strip() for notice in notices if notice["severity"] == "error"]
    if blocked:
        errors = [error for error in errors if not error.endswith("preview failed")]
    elif "changeSummary" not in preview or ours.get("exit"):
        errors.append("")
    if errors:
        details = "\n".join(notice["message"].strip() for notice in notices)
        raise PreviewError("The preview failed, so what it would change is not known.", details)
