"""Whether a preview ran to its end, and if not, why."""

import re

from .model import Preview, ReadError

_MAX_LINES = 20
_FRAMES = re.compile(
    r"^\s*(Traceback \(most recent|During handling of|The above exception|at .*:\d+).*\n?"
    r'|^(\s*)File ".*", line \d+.*\n?(\2 +.*\n?)*',
    re.MULTILINE,
)


def check_whole(preview: Preview) -> None:
    """A mandatory violation fails a preview that ran to its end. Any other failure leaves steps unknown."""
    blocked = any(violation.level == "mandatory" for violation in preview.violations)
    errors = [notice.message.strip() for notice in preview.notices if notice.severity == "error"]
    causes = [error for error in errors if not error.endswith("preview failed")]
    if causes or not (blocked or (preview.finished and not errors)):
        log = "\n".join(notice.message.strip() for notice in preview.notices if "err" in notice.severity)
        happened = "failed" if log else "failed or was cut short"
        message = f"The preview {happened}, so what it would change is not known."
        raise ReadError(message, cause_in("\n".join(dict.fromkeys(causes)) or log), log)


def cause_in(log: str) -> str:
    """The end of a log without its stack frames, which quote the program's source."""
    lines = [line for line in _FRAMES.sub("", log).splitlines() if line.strip()]
    return "\n".join(lines[-_MAX_LINES:])
