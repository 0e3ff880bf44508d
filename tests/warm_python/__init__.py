"""A Python for the engine that has the SDKs and our modules imported already, since that is most of a short run.

Each program still gets a fresh process, forked before any component is declared.
"""

import os
import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

_HERE = Path(__file__).parent
_SCRIPT = """\
#!/bin/sh
case "$*" in
  *pulumi-language-python-exec*|*pulumi.dynamic*|*/bin/onchange\\ *) exec {python} -I -S {client} {folder} "$@" ;;
  "-m pip list"*) echo "[]"; exit ;;
esac
exec {python} "$@"
"""


@contextmanager
def serve():
    """Gives a value for PULUMI_PYTHON_CMD."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # Two hash seeds, so that a result which depends on the order of a set still differs between runs.
        for seed in ("0", "1"):
            with socket.create_server(str(folder / seed), family=socket.AF_UNIX) as listener:
                command = [sys.executable, "-u", _HERE / "server.py", str(listener.fileno())]
                env = os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": ""}
                # Python finds out once whether its output can seek, and a client's cannot.
                server = subprocess.Popen(command, pass_fds=[listener.fileno()], env=env, stdout=subprocess.PIPE)
            stack.enter_context(server)
            stack.callback(server.kill)
        words = {"python": sys.executable, "client": _HERE / "client.py", "folder": folder}
        script = folder / "python"
        script.write_text(_SCRIPT.format_map({key: shlex.quote(str(word)) for key, word in words.items()}))
        script.chmod(0o755)
        yield str(script)
