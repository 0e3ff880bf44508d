"""What the stand-in clouds hold, kept in the sandbox's folder, and the journal of what they did."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

State = dict[str, Any]

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS resources (id TEXT PRIMARY KEY, type TEXT, name TEXT, state TEXT);
CREATE TABLE IF NOT EXISTS claims (thing TEXT PRIMARY KEY, owner TEXT);
CREATE TABLE IF NOT EXISTS serials (serial INTEGER PRIMARY KEY);
"""


class CloudError(Exception):
    """A request that the cloud or its provider refuses."""


@dataclass
class Record:
    id: str
    type: str
    name: str
    state: State
    """Keys that start with an underscore are the cloud's own, and never reach Pulumi."""

    @property
    def failed(self) -> bool:
        """It exists, but never became ready."""
        return "_failed" in self.state

    def fail(self) -> None:
        self.state["_failed"] = True

    def mend(self) -> None:
        self.state.pop("_failed", None)


class Store:
    def __init__(self, folder: Path) -> None:
        self.journal = folder / "journal.jsonl"
        self.journal.touch()
        self._lock = threading.RLock()
        self._db = sqlite3.connect(folder / "cloud.db", timeout=60, check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Every other method runs inside one, so that a refused request leaves nothing behind."""
        with self._lock, self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def serial(self) -> int:
        return self._db.execute("INSERT INTO serials DEFAULT VALUES").lastrowid or 0

    def find(self, column: str, value: str) -> list[Record]:
        return _records(self._db.execute(f"SELECT * FROM resources WHERE {column} = ?", (value,)))

    def everything(self) -> list[Record]:
        return _records(self._db.execute("SELECT * FROM resources"))

    def get(self, id: str) -> Record | None:
        return next(iter(self.find("id", id)), None)

    def save(self, record: Record) -> None:
        row = (record.id, record.type, record.name, json.dumps(record.state))
        self._db.execute("INSERT OR REPLACE INTO resources VALUES (?, ?, ?, ?)", row)

    def claim(self, owner: str, things: Mapping[str, str]) -> None:
        """Makes these the only things that the owner holds. Each comes with its refusal if taken."""
        self._db.execute("DELETE FROM claims WHERE owner = ?", (owner,))
        for thing, refusal in things.items():
            if self.is_claimed(thing):
                raise CloudError(refusal)
            self._db.execute("INSERT INTO claims VALUES (?, ?)", (thing, owner))

    def is_claimed(self, thing: str) -> bool:
        return self.holder(thing) is not None

    def holder(self, thing: str) -> str | None:
        """The id of the resource that has claimed it."""
        rows = self._db.execute("SELECT owner FROM claims WHERE thing = ?", (thing,))
        return next((owner for (owner,) in rows), None)

    def remove(self, record: Record) -> None:
        self.claim(record.id, {})
        self._db.execute("DELETE FROM resources WHERE id = ?", (record.id,))
        self.note("delete", record)

    def note(self, action: str, record: Record) -> None:
        with self.journal.open("a") as journal:
            print(json.dumps({"action": action, "type": record.type, "name": record.name}), file=journal)


def _records(rows: sqlite3.Cursor) -> list[Record]:
    return [Record(id, type, name, json.loads(state)) for id, type, name, state in rows]
