"""Imports the SDKs and our package once, and forks a process for each client."""

import atexit
import gc
import marshal
import os
import runpy
import signal
import socket
import sys
import threading
import traceback
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

WARM = (
    *("pulumi.dynamic", "pydantic:TypeAdapter", "yaml", "SoftLayer"),
    *(f"pulumi_openstack:{name}" for name in ("compute.Instance", "networking.Port", "blockstorage.Volume")),
    *("pulumi_gcp:compute.Instance", "pulumi_gcp:container.NodePool"),
    "pulumi_onchange.cli",
)


def warm_up():
    """Gives the file that our package came from."""
    for name in WARM:
        resolve_name(name)
    from pulumi_onchange import catalog
    from pulumi_onchange.component import base, shapes

    for component in filter(lambda one: issubclass(one, base.Component), base.exported_components()):
        catalog.builtin()[component._definition.machine]
        for hint, _ in shapes.members_of(component._definition.shape).values():
            shapes.validator(hint)
    # Importing the package is what makes it watch for the program's end, so each program must do that itself.
    return sys.modules.pop("pulumi_onchange").__file__


def forget_another_copy(ours):
    """A test can put another release, or a changed copy, first on the path."""
    if find_spec("pulumi_onchange").origin != ours:
        for name in [name for name in sys.modules if name.startswith("pulumi_onchange.")]:
            del sys.modules[name]


def next_client(listener):
    """Returns only in the process that is to run the client's program."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        client, _ = listener.accept()
        if os.fork():
            client.close()
            continue
        listener.close()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        if not (runner := os.fork()):
            return client
        try:
            client.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(runner, 0)[1]))
        finally:
            os._exit(0)


def end_with(client):
    client.recv(1)
    os._exit(1)


def run(client, ours):
    for own, theirs in enumerate(socket.recv_fds(client, 1, 3)[1]):
        os.dup2(theirs, own)
        os.close(theirs)
    arguments, folder, environment = marshal.load(client.makefile("rb"))
    threading.Thread(target=end_with, args=(client,), daemon=True).start()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    first, *rest = arguments[1:] if arguments[0] == "-u" else arguments
    start = folder if first == "-m" else str(Path(first).parent)
    sys.path[:1] = [start, *filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))]
    forget_another_copy(ours)
    sys.argv = rest if first == "-m" else [first, *rest]
    (runpy.run_module if first == "-m" else runpy.run_path)(sys.argv[0], run_name="__main__")


def exit_after(work):
    """As Python ends, but without freeing every object, for which the fork would copy every page."""
    status = 0
    try:
        work()
    except SystemExit as ending:
        status = ending.code or 0
        if not isinstance(status, int):
            print(status, file=sys.stderr)
            status = 1
    except BaseException:
        traceback.print_exc()
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    # asyncio reports an error that nobody awaited only when it is freed.
    gc.collect()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    ours = warm_up()
    gc.freeze()
    gc.disable()
    client = next_client(socket.socket(fileno=int(sys.argv[1])))
    exit_after(lambda: run(client, ours))
