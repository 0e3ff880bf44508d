"""Whether the process that left a note or a lock is still there."""

import os
from contextlib import suppress
from pathlib import Path


def is_running(pid: int) -> bool:
    """One that has ended counts as gone even while nothing has collected it, as in a container with no init."""
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1] != b"Z"
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
