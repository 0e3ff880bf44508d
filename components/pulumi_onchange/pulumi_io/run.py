"""Runs the user's Pulumi CLI for a preview, a refresh or a state."""

import codecs
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from .. import toolchain
from . import digest, events, export, parts, stack_config
from .failure import cause_in
from .files import reading
from .model import Notice, Preview, ReadError, State, Step
from .values import SECRET

# Unchanged steps hold the edits that a provider hides, and replacement steps give the order.
_FLAGS = ("--json", "--show-sames", "--show-replacement-steps", "--color=never")
_ENV = {
    "PULUMI_DEBUG_COMMANDS": "true",
    "PULUMI_ENABLE_STREAMING_JSON_PREVIEW": "false",
    # A preview writes no state, but CLI 3.277 still builds one after each step, which is quadratic in a large stack.
    "PULUMI_SKIP_CHECKPOINTS": "true",
}
_HALF_WRITTEN = "failed to load checkpoint: EOF"
_PAUSES_SECONDS = (0, 0.1, 0.5, 1)
_WANTED_EVENTS = re.compile(r'"policyEvent"|"type":"onchange:|"op":"import')


def run_preview(flags: Sequence[str], env: Mapping[str, str]) -> Preview:
    """One preview, with `env` on top of this process's environment. A preview that fails is returned too."""
    _check_policy_configs(flags)
    with tempfile.TemporaryDirectory() as folder, reading("The preview"):
        log = Path(folder, "events.jsonl")
        done = pulumi(["preview", *_FLAGS, f"--event-log={log}", *flags], {**env, **_ENV})
        # The CLI may print a notice on either side of the document.
        start = re.search(r"^\{$", done.stdout, re.MULTILINE)
        if not start or not log.exists():
            said = done.stdout + done.stderr
            raise ReadError("Pulumi could not start the preview.", cause_in(said), said)
        listed = digest.read(next(parts.documents(done.stdout[start.start() :])))
        with log.open(encoding="utf-8") as lines:
            logged = events.read(parts.documents("".join(filter(_WANTED_EVENTS.search, lines))))
    # The document has options and dependencies, which events lack, but it describes an import before it is read.
    imports = {(step.op, step.urn): step for step in logged.steps if step.op.startswith("import")}
    complaints = [Notice("info#err", "", done.stderr)] if done.returncode and done.stderr.strip() else []
    config_file = next(reversed(flag_values(flags, "--config-file")), None)
    return replace(
        logged,
        steps=[imports.get((step.op, step.urn), step) for step in listed.steps],
        notices=[*listed.notices, *complaints],
        finished=listed.finished and not done.returncode,
        flags=list(_without_config_values(flags)),
        secrets=stack_config.digest_of_secrets(listed.stack.partition("/")[2], config_file),
    )


def can_exclude() -> bool:
    """Whether the CLI can leave resources out of an update."""
    return "--exclude " in pulumi(["up", "--help"], {}).stdout


def export_state(flags: Sequence[str]) -> State:
    """The state of the stack that the flags name, or of the selected one."""
    text = exported_text(flags)
    with reading("The stack's state"):
        return export.read(next(parts.documents(text)))


def exported_text(flags: Sequence[str]) -> str:
    """A self-managed backend can be caught in the middle of a write, or have been killed in one."""
    for pause in _PAUSES_SECONDS:
        time.sleep(pause)
        if _HALF_WRITTEN not in (done := pulumi(["stack", "export", *flags], {})).stderr:
            break
    else:
        raise ReadError(
            "Pulumi could not export the stack, as if it had been killed while saving it. If the backend's folder "
            ".pulumi/stacks has an empty file that ends in .attrs, delete that file. It holds no state.",
            cause_in(done.stderr),
            done.stderr,
        )
    start = re.search(r"^\{", done.stdout, re.MULTILINE)
    if done.returncode or not start:
        raise ReadError("Pulumi could not export the stack.", cause_in(done.stderr), done.stderr)
    return done.stdout[start.start() :]


def read_cloud(flags: Sequence[str]) -> list[Step]:
    """What a refresh would find. It writes nothing."""
    with tempfile.TemporaryDirectory() as folder, reading("The refresh"):
        log = Path(folder, "events.jsonl")
        # Pulumi refuses --preview-only where it is also told yes.
        _refresh(["--preview-only", f"--event-log={log}", *flags], {**_ENV, "PULUMI_SKIP_CONFIRMATIONS": "false"})
        return events.refreshed(parts.documents(log.read_text(encoding="utf-8")))


def refresh_state(flags: Sequence[str]) -> None:
    """Stores what the cloud has. It changes nothing there."""
    _refresh(["--yes", "--skip-preview", *flags], {})


def stack_flags(flags: Sequence[str], naming: Sequence[str] = ("--stack", "--config-file")) -> Iterator[str]:
    """Those among the flags of an update that say which stack it is and where its config is."""
    for previous, flag in zip(["", *flags], flags, strict=False):
        if previous in naming or flag.partition("=")[0] in naming:
            yield flag


def flag_values(flags: Sequence[str], *names: str) -> list[str]:
    """What a flag is given, under any of its names."""
    pairs = zip(flags, [*flags[1:], ""], strict=False)
    return [own.partition("=")[2] if "=" in own else after for own, after in pairs if own.partition("=")[0] in names]


def _refresh(flags: Sequence[str], env: Mapping[str, str]) -> None:
    done = pulumi(["refresh", "--color=never", "--suppress-outputs", *flags], env)
    if done.returncode:
        said = done.stdout + done.stderr
        raise ReadError("Pulumi could not read the cloud's state.", cause_in(said), said)


def pulumi(arguments: Sequence[str], env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [str(toolchain.users_pulumi()), "--non-interactive", *arguments],
        env={**os.environ, **env},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def _check_policy_configs(flags: Sequence[str]) -> None:
    """Pulumi's own message for such a file blames its JSON."""
    marks = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    for flag, following in zip(flags, [*flags[1:], ""], strict=False):
        name, _, value = flag.partition("=")
        file = Path(value or following)
        if name == "--policy-pack-config" and file.is_file() and file.read_bytes().startswith(marks):
            raise ReadError(f"{file} starts with a byte order mark, which Pulumi cannot read. Save it as plain UTF-8.")


def _without_config_values(flags: Sequence[str]) -> Iterator[str]:
    """The flags are published with the report, and a config value may be private."""
    for previous, flag in zip(["", *flags], flags, strict=False):
        setting = re.match(r"[^=]*=" if previous in ("--config", "-c") else r"(--config=|-c=?)[^=]+=", flag)
        yield setting[0] + SECRET if setting else flag
