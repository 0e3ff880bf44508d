"""Runs Pulumi for a roll, beside other people's updates and after a roll that was killed."""

import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace

from ...common import notes
from ...common.processes import is_running
from ...pulumi_io import ReadError, repair
from ...pulumi_io.failure import cause_in
from ...rollout.controller import StackIsBusy
from .. import recovery, refresh
from ..fleet import Fleet, Member
from ..update import Update

_BUSY = "Another update of the stack is running, or was killed. If none is running, run `onchange apply`."


def read_fleet(update: Update) -> Fleet:
    return Fleet.of(update.state(), update.settings.catalog, is_live=True)


def check_no_update_is_running(update: Update) -> None:
    state = update.state()
    _check_own_update_has_ended(state.stack)
    # An update that waits in a hook may have no operation in the state.
    if state.interrupted or notes.read_activities(state.stack):
        raise StackIsBusy(_BUSY)


def _check_own_update_has_ended(stack: str) -> None:
    if any(is_running(int(pid)) for pid in notes.read(stack, notes.ROLL_UPDATE).values()):
        raise StackIsBusy("The last update of an earlier roll is still running.")


def at_rest(update: Update, is_confirmed: bool = True) -> Fleet:
    """Raises StackIsBusy while the state shows an update, unless that is one of a roll's own which was killed."""
    state = update.state()
    _check_own_update_has_ended(state.stack)
    if was_stopped := bool(notes.read(state.stack, notes.ROLL_UPDATE)):
        # It may have ended only after the state was read.
        state = update.state()
    # Even a targeted refresh makes Pulumi forget what it was doing to any member when it was killed.
    if state.interrupted and not was_stopped:
        raise StackIsBusy(_BUSY)
    if state.interrupted:
        try:
            recovery.run(update, is_confirmed)
        except repair.LockedError:
            raise StackIsBusy(_BUSY) from None
        state = update.state()
    notes.clear(state.stack, notes.ROLL_UPDATE)
    return Fleet.of(state, update.settings.catalog, is_live=True)


def refreshed(update: Update, fleet: Fleet, members: Sequence[Member]) -> tuple[Fleet, list[Member]]:
    """The members as the cloud has them, since something else, such as Slurm, may have rebuilt one."""
    try:
        fleet = read_fleet(update) if refresh.run(update, members) else fleet
    except repair.LockedError:
        raise StackIsBusy(_BUSY) from None
    return fleet, same_members(fleet, members)


def same_members(fleet: Fleet, members: Sequence[Member]) -> list[Member]:
    now = {member.identity: member for member in fleet.members}
    return [now.get(member.identity) or replace(member, stored=None, parts=()) for member in members]


def up(update: Update, stack: str) -> None:
    status, output = _up(update, stack)
    try:
        if status and repair.release_dead_lock(output, update.stack_flags):
            status, output = _up(update, stack)
    except repair.LockedError:
        raise StackIsBusy(_BUSY) from None
    if status:
        message = "The update failed. `onchange status` shows where each member stands. To go on, run the roll again."
        raise ReadError(message, cause_in(output), output)


def _up(update: Update, stack: str) -> tuple[int, str]:
    """In a session of its own and with no pipe, it runs to its end whatever stops the roll."""
    command = [*update.command, "--non-interactive", "--color=never", "--suppress-outputs", "--suppress-progress"]
    with tempfile.TemporaryFile() as log:
        pulumi = subprocess.Popen(
            command, env=update.whole_env, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
        notes.write(stack, notes.ROLL_UPDATE, "pid", str(pulumi.pid))
        if (status := pulumi.wait()) >= 0:
            notes.clear(stack, notes.ROLL_UPDATE)
        log.seek(0)
        return status, log.read().decode(errors="replace")
