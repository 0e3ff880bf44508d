"""`python -m real.lab COMMAND...` runs a command, as the member `demo`, in a lab that lasts as long as it does."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from pulumi_onchange.common.errors import ToolError

from .. import toolchain
from . import install
from .running import FOLDER_VARIABLE, open_lab


def main(command: list[str]) -> int:
    path = os.pathsep.join([str(toolchain.bin_folder()), os.environ["PATH"]])
    client = f"{install.venv()}/bin/python -m openstackclient.shell"
    with tempfile.TemporaryDirectory(prefix="onchange-lab-") as folder, open_lab(Path(folder)) as lab:
        print(f"The lab's logs are in {folder}. Its client is: {client}", file=sys.stderr)
        env = {name: value for name, value in os.environ.items() if not name.startswith("OS_")}
        env |= lab.env("demo") | {"PATH": path, FOLDER_VARIABLE: folder, "PULUMI_SKIP_UPDATE_CHECK": "true"}
        process = subprocess.Popen(command, env=env)
        # The terminal sends Ctrl-C to the command too, which decides what it means.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        return process.wait()


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]) if sys.argv[1:] else __doc__)
    except ToolError as error:
        sys.exit(str(error))
