"""Listeners and their answers, in SQLite. A call that returns has reached the disk.

The file holds no address and no token, only each token's SHA-256. Times are seconds since 1970.
"""

import hashlib
import json
import secrets
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from contrafact.study.manifest import FORMAT, Study, check_format
from contrafact.study.plans import Page, Plan
from contrafact.support.errors import ReadError, RequestError, WriteError

DATABASE_NAME = "answers.sqlite"

_MOST_LISTENERS = 100_000
_TIMEOUT_SECONDS = 20
_CODE_LETTERS = "ACDEFGHJKMNPQRTUVWXY"
_CODE_LENGTH = 8
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS study (id TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS listeners (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    token_sha256 TEXT NOT NULL UNIQUE,
    code TEXT NOT NULL,
    consented REAL NOT NULL,
    simulated INTEGER NOT NULL,
    plan TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS hearings (
    listener INTEGER NOT NULL REFERENCES listeners ON DELETE CASCADE,
    page INTEGER NOT NULL,
    slot INTEGER NOT NULL,
    fetched REAL NOT NULL,
    PRIMARY KEY (listener, page, slot)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS answers (
    listener INTEGER NOT NULL REFERENCES listeners ON DELETE CASCADE,
    page INTEGER NOT NULL,
    answered REAL NOT NULL,
    answer TEXT NOT NULL,
    PRIMARY KEY (listener, page)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
"""
_LISTENERS = """
SELECT number, code, consented, simulated, plan,
       (SELECT count(*) FROM answers WHERE listener = number)
FROM listeners
"""


class Listener(NamedTuple):
    """Someone who has consented. `page` is the first page of their plan with no answer yet."""

    number: int
    code: str
    consented: float
    simulated: bool
    plan: Plan
    page: int


def _listener(row: tuple[Any, ...]) -> Listener:
    number, code, consented, simulated, text, page = row
    plan = json.loads(text)
    pages = [Page(page["kind"], page["clips"]) for page in plan["pages"]]
    return Listener(number, code, consented, bool(simulated), Plan(pages, plan["order"]), page)


def _fingerprint(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Store:
    """A study's database, open for answers. Threads may share it, and processes the file."""

    def __init__(self, folder: Path, study: Study) -> None:
        self._path = folder / DATABASE_NAME
        self._lock = threading.Lock()
        try:
            self._db = sqlite3.connect(
                self._path, timeout=_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
            )
            check_format(self._db.execute("PRAGMA user_version").fetchone()[0], self._path)
            # A write-ahead log would keep committed answers in a second file, which a
            # researcher who copies answers.sqlite would leave behind.
            self._db.executescript(
                "PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;" + _SCHEMA
            )
            with self._db:
                first = "INSERT INTO study SELECT ? WHERE NOT EXISTS (SELECT * FROM study)"
                self._db.execute(first, [study.id])
                _check_identity(self._db, self._path, study)
        except sqlite3.Error as error:
            raise WriteError(
                f"Cannot keep answers in {self._path}: {error}. "
                "Check the folder's permissions, or restore the file from a copy."
            ) from error

    def close(self) -> None:
        """Let go of the file."""
        with self._lock:
            self._db.close()

    @contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                self._db.execute(f"BEGIN {kind}")
                yield self._db
        except sqlite3.Error as error:
            raise WriteError(f"The study cannot save just now ({error}). Try again.") from error

    def enrol(self, token: str, plan: Callable[[int], Plan], *, simulated: bool = False) -> None:
        """Record consent, with the plan made for the listener's number. Twice is as once."""
        key = _fingerprint(token)
        with self._transaction() as db:
            if db.execute("SELECT 1 FROM listeners WHERE token_sha256 = ?", [key]).fetchone():
                return
            following = db.execute("SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence")
            (number,) = following.fetchone()
            if number > _MOST_LISTENERS:
                raise RequestError("This study is full. Thank you for your interest.")
            pages, order = plan(number)
            text = json.dumps({"pages": [page._asdict() for page in pages], "order": order})
            code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
            row = number, key, code, time.time(), simulated, text
            db.execute("INSERT INTO listeners VALUES (?, ?, ?, ?, ?, ?)", row)

    def find(self, token: str) -> Listener | None:
        """The listener who holds this token."""
        with self._transaction("DEFERRED") as db:
            row = db.execute(f"{_LISTENERS} WHERE token_sha256 = ?", [_fingerprint(token)])
            return next(map(_listener, row.fetchall()), None)

    def withdraw(self, listener: Listener) -> None:
        """Erase a listener and all that they answered."""
        with self._transaction() as db:
            db.execute("DELETE FROM listeners WHERE number = ?", [listener.number])

    def note_fetch(self, listener: Listener, slot: int) -> None:
        """Record when a recording on the listener's page was first sent."""
        with self._transaction() as db:
            row = listener.number, listener.page, slot, time.time()
            db.execute("INSERT OR IGNORE INTO hearings VALUES (?, ?, ?, ?)", row)

    def fetches(self, listener: Listener) -> list[float]:
        """When each recording on the listener's page that has been sent was first sent."""
        with self._transaction("DEFERRED") as db:
            query = "SELECT fetched FROM hearings WHERE listener = ? AND page = ?"
            return [row[0] for row in db.execute(query, (listener.number, listener.page))]

    def record(self, listener: Listener, page: int, answer: dict[str, Any]) -> bool:
        """Keep the first answer to a page, and say whether the one kept is this one."""
        key = listener.number, page
        with self._transaction() as db:
            row = *key, time.time(), json.dumps(answer)
            db.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?)", row)
            kept = db.execute("SELECT answer FROM answers WHERE listener = ? AND page = ?", key)
            return bool(json.loads(kept.fetchall()[0][0]) == answer)


def _check_identity(db: sqlite3.Connection, path: Path, study: Study) -> None:
    if db.execute("SELECT id FROM study").fetchall() != [(study.id,)]:
        raise ReadError(f"{path} belongs to another study. Put it back with its own study.json.")


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One moment's view of the file, which may be taken while the study is being served."""
    try:
        with closing(sqlite3.connect(path, timeout=_TIMEOUT_SECONDS, isolation_level=None)) as db:
            db.execute("BEGIN")
            check_format(db.execute("PRAGMA user_version").fetchone()[0], path)
            yield db
    except sqlite3.Error as error:
        raise ReadError(f"Cannot read {path}: {error}. Restore it from a copy.") from error


def count_listeners(folder: Path) -> int:
    """How many listeners have consented to the study in a folder."""
    if not (folder / DATABASE_NAME).exists():
        return 0
    with _reading(folder / DATABASE_NAME) as db:
        return int(db.execute("SELECT count(*) FROM listeners").fetchone()[0])


def read_sessions(folder: Path, study: Study) -> list[tuple[Listener, list[dict[str, Any]]]]:
    """Each listener with their answers, page by page."""
    path = folder / DATABASE_NAME
    if not path.exists():
        return []
    with _reading(path) as db:
        _check_identity(db, path, study)
        listeners = db.execute(f"{_LISTENERS} ORDER BY number").fetchall()
        rows = db.execute("SELECT listener, answer FROM answers ORDER BY 1, page").fetchall()
    answers: defaultdict[int, list[dict[str, Any]]] = defaultdict(list)
    for number, text in rows:
        answers[number].append(json.loads(text))
    sessions = [(_listener(row), answers[row[0]]) for row in listeners]
    heard = {clip for each, _ in sessions for page in each.plan.pages for clip in page.clips}
    if lost := heard - {*study.sound_checks, *(stimulus.id for stimulus in study.stimuli)}:
        raise ReadError(f"{path} is about {min(lost)}, which study.json lacks. Restore that file.")
    return sessions
