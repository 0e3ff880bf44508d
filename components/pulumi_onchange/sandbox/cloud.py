"""The stand-in clouds' operations, with the faults, delays and drift that a user can ask for."""

import copy
import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..catalog import Catalog
from ..common import paths
from ..common.words import Effect, worst
from . import planning, providers, reading
from .outlines import outline
from .placeholders import placeholder
from .planning import Change
from .stand_in import StandIn
from .store import CloudError, Record, State, Store
from .timeline import Timeline

FAULTS = (
    *("create", "update", "delete", "unready", "timeout", "hang", "hang-after"),
    *(fault for cloud in providers.by_package().values() for fault in cloud.faults),
)
_ISSUED_ID = re.compile(r"sbx-\d{6}")


class Unfinished(CloudError):
    """A failure after which Pulumi keeps the resource in its state, marked with the error."""

    def __init__(self, reason: str, id: str, state: State) -> None:
        super().__init__(reason)
        self.id, self.state = id, state


class Cloud:
    def __init__(self, folder: Path, catalog: Catalog) -> None:
        self.store, self.catalog = Store(folder), catalog
        self.faults: set[tuple[str, str]] = set()
        """Pairs of a fault and a resource name."""
        self.delays: dict[str, float] = {}
        """The seconds that each create, update and delete takes, by resource name. `*` is every other name."""
        self.timeline = Timeline()
        self.hanging = threading.Event()
        self.released = threading.Event()
        self._stand_ins: dict[str, StandIn] = {}

    def stand_in(self, token: str) -> StandIn:
        if token not in self._stand_ins:
            self._stand_ins[token] = StandIn.of(token, self.catalog)
        return self._stand_ins[token]

    def guessed_types(self) -> list[str]:
        """Those met so far for which nothing says which changes replace them."""
        return sorted(token for token, stand_in in self._stand_ins.items() if stand_in.is_guess)

    def is_asked(self, fault: str, name: str) -> bool:
        return (fault, name) in self.faults

    def create(self, token: str, name: str, inputs: State) -> tuple[str, State]:
        stand_in = self.stand_in(token)
        behaviour, asked = stand_in.behaviour, planning.as_state(stand_in, inputs)
        with self._operation("create", token, name):
            self._fail_if_asked("create", name)
            self._hang_if_asked("hang", name)
            with self.store.transaction():
                serial = self.store.serial()
                record = Record(
                    behaviour.id_prefix + behaviour.identify(asked, serial), token, name, copy.deepcopy(asked)
                )
                if behaviour.id_is_name and self.store.get(record.id):
                    raise CloudError(f"{record.id} already exists")
                if self.is_asked("unready", name):
                    record.fail()
                self._settle(record, serial)
                self.store.note("create", record)
                seen = reading.view(stand_in, record, asked, self.store)
            self._hang_if_asked("hang-after", name)
            if record.failed or self.is_asked("timeout", name):
                reason = f"error waiting for {name} to become ready: {'it failed' if record.failed else 'timeout'}"
                raise _failure(reason, seen["id"], behaviour.after_failed_create(asked, seen))
        return seen["id"], seen

    def update(self, token: str, id: str, name: str, olds: State, news: State, changes: list[Change]) -> State:
        stand_in = self.stand_in(token)
        planned = planning.apply(olds, ((change.path, change.new) for change in changes))
        try:
            with self._operation(worst(change.effect for change in changes), token, name):
                if self.is_asked("update", name):
                    self._leave_half_changed(stand_in, id, changes)
                self._fail_if_asked("update", name)
                with self.store.transaction():
                    record = self._change(stand_in.behaviour.id_prefix + id, name, planned, news, changes)
                    seen = reading.view(stand_in, record, planned, self.store)
        except CloudError as error:
            raise _failure(str(error), id, stand_in.behaviour.after_failed_update(olds, planned)) from None
        return planning.apply(seen, ((change.path, change.new) for change in changes if _is_unsent(stand_in, change)))

    def _leave_half_changed(self, stand_in: StandIn, id: str, changes: list[Change]) -> None:
        with self.store.transaction():
            if record := self.store.get(stand_in.behaviour.id_prefix + id):
                stand_in.behaviour.fail_update(record, {change.path: change.effect for change in changes})
                self.store.save(record)

    def _change(self, id: str, name: str, planned: State, news: State, changes: list[Change]) -> Record:
        if not (record := self.store.get(id)):
            raise CloudError(f"{name} ({id}) was not found")
        record.name, stand_in = name, self.stand_in(record.type)
        effects = {change.path: change.effect for change in changes}
        stand_in.behaviour.check_update(record, effects, news, self.store)
        if not stand_in.behaviour.modelled and (refusals := [change.refusal for change in changes if change.refusal]):
            raise CloudError(refusals[0])
        # A provider sends a changed input whole, so what others added to it since the last read goes.
        sent = {str(change.path[0]) for change in changes if not _is_unsent(stand_in, change)}
        real = planning.without_placeholders(planned, news)
        record.state = planning.apply(record.state, (((key,), real.get(key)) for key in sent))
        self._settle(record, self.store.serial())
        if (effect := worst(effects.values())) is not Effect.NONE:
            self.store.note(effect, record)
        return record

    def discover(self, token: str, id: str) -> None:
        with self.store.transaction():
            if not self.store.get(id):
                self.stand_in(token).behaviour.discover(id, self.store)

    def read(self, id: str, held: State) -> State | None:
        with self.store.transaction():
            record = self.store.get(id)
            return reading.view(self.stand_in(record.type), record, held, self.store) if record else None

    def delete(self, id: str, name: str) -> None:
        with self.store.transaction():
            if not (record := self.store.get(id)):
                return
            has_successor = any(r.type == record.type and r.id != id for r in self.store.find("name", name))
        record.name = name
        with self._operation("retire" if has_successor else "delete", record.type, name):
            self._fail_if_asked("delete", name)
            with self.store.transaction():
                # It may have gone with another resource in the meantime.
                if self.store.get(id):
                    self._remove(record)

    def _remove(self, record: Record) -> None:
        stand_in = self.stand_in(record.type)
        flags = stand_in.facts.protected_by if stand_in.facts else ()
        if any(is_on for flag in flags for _, is_on in flag.find(record.state)):
            raise CloudError(f"cannot delete {record.name}: deletion protection is enabled")
        stand_in.behaviour.before_delete(record, self.store)
        self.store.remove(record)

    def look_up(self, token: str, args: State) -> State:
        found = {"id": f"found-{args.get('name', 'by-lookup')}", **args}
        if lookup := providers.of(token).lookups.get(token):
            with self.store.transaction():
                found |= lookup(args, self.store)
        query = json.dumps(args, sort_keys=True)
        shapes = ((key, shape) for key, shape in outline(token).outputs.items() if not shape.optional)
        return {key: placeholder(key, shape, query, depth=3) for key, shape in shapes} | found

    def broken(self) -> list[str]:
        """The names of the resources that exist but never became ready."""
        with self.store.transaction():
            return sorted(record.name for record in self.store.everything() if record.failed)

    def drift(self, name: str, path: str, value: Any) -> None:
        """Changes a resource behind Pulumi's back. The journal does not record it."""
        top = paths.parse(path)[:1]
        with self.store.transaction():
            records = self.store.find("name", name)
            if len(records) > 1:
                records = [record for record in records if self.stand_in(record.type).is_input(top)]
            if len(records) != 1:
                raise CloudError(f"{len(records)} resources in the sandbox have that name")
            records[0].state = planning.apply(records[0].state, [(paths.parse(path), value)])
            self.store.save(records[0])

    @contextmanager
    def _operation(self, action: str, token: str, name: str) -> Iterator[None]:
        with self.timeline.during(action, token, name):
            self.released.wait(self.delays.get(name, self.delays.get("*", 0)))
            yield

    def _settle(self, record: Record, serial: int) -> None:
        for _, value in paths.leaves(record.state):
            if _ISSUED_ID.fullmatch(str(value)) and not self.store.get(value):
                raise CloudError(f"{value} was not found")
        behaviour = self.stand_in(record.type).behaviour
        behaviour.complete(record, serial, self.store)
        self.store.claim(record.id, behaviour.claims(record))
        self.store.save(record)

    def _fail_if_asked(self, action: str, name: str) -> None:
        if self.is_asked(action, name):
            raise CloudError(f"the sandbox was asked to fail the {action} of {name}")

    def _hang_if_asked(self, fault: str, name: str) -> None:
        if self.is_asked(fault, name):
            self.hanging.set()
            self.released.wait()
            raise CloudError(f"the create of {name} was interrupted")


def _failure(reason: str, id: str, state: State | None) -> CloudError:
    return CloudError(reason) if state is None else Unfinished(reason, id, state | {"id": id})


def _is_unsent(stand_in: StandIn, change: Change) -> bool:
    leaf = stand_in.facts.field_at(change.path) if stand_in.facts else None
    return bool(leaf and leaf.dropped == "unsent")
