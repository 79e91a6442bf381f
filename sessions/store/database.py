"""A session's SQLite file: opening it safely, transactions, and errors that a user can act on."""

from __future__ import annotations

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from fuzzeval.engine.errors import InputError
from fuzzeval.sessions.store import formats, validation
from fuzzeval.sessions.store.formats import SCHEMA_VERSION

FILE_NAME = "session.db"
APPLICATION_ID = 0x467A4576  # "FzEv"
_OLDEST_SQLITE = (3, 33)  # the first with UPDATE … FROM
_DAMAGED = "It is damaged or cut short. Restore it from a copy, or start a session in another folder."
_BUSY_TIMEOUT_S = 30  # Transactions take milliseconds, but adding a huge source is a single one.

# WAL needs memory shared by all its users, which machines that share a disk do not have.
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "afs", "afp", "lustre", "gpfs", "beegfs", "ceph", "9p", "fuse", "panfs")


class EmptySession(InputError):
    """The session's file has no tables, because a kill or a full disk stopped it from being made."""


@cache
def sqlite_fault() -> str:
    """Why the SQLite that this Python uses cannot hold a session. Empty if it can."""
    fix = "Use a Python that comes with a newer SQLite, such as uv's or conda-forge's."
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        oldest = ".".join(map(str, _OLDEST_SQLITE))
        return f"Sessions need SQLite {oldest} or later, and this Python has {sqlite3.sqlite_version}. {fix}"
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute("SELECT * FROM json_each('[]')")
        except sqlite3.OperationalError:  # Before 3.38, a build has them only if it asks for them.
            return f"Sessions need SQLite's JSON functions, which this Python's {sqlite3.sqlite_version} lacks. {fix}"
    return ""


class Database:
    """One connection to a session's file, which threads use one at a time."""

    def __init__(
        self, folder: Path, *, create_with: tuple[str, str] | None = None, choose_journal: bool = True
    ) -> None:
        """`create_with` is the settings and the checks of a new session, to be made if the folder holds none."""
        if fault := sqlite_fault():
            raise InputError(fault)
        self.path = folder / FILE_NAME
        self._turn = threading.RLock()
        self._is_migrated = False
        self.writable = os.access(folder, os.W_OK) and (not self.path.exists() or os.access(self.path, os.W_OK))
        validation.refuse_special_files(folder)
        self._link_out = validation.link_out(folder)
        self.writable &= self._link_out is None
        if create_with is not None:
            self.require_writable()
        with self._explained():
            self._connection = sqlite3.connect(
                self._address(), uri=True, timeout=_BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
            )
        self._connection.row_factory = sqlite3.Row
        try:
            self.execute("PRAGMA trusted_schema = OFF")
            if create_with is not None:
                self._create(*create_with)
            with self.transaction(write=False):
                self._check_format()
                for view in formats.views(self.version):
                    self.execute(view)
            if create_with is not None or self.version == SCHEMA_VERSION:
                self.migrate()
            if self.writable:
                if choose_journal:
                    self._choose_journal()
                self._relax_syncing()
        except BaseException:
            self._connection.close()
            raise

    def _address(self) -> str:
        address = self.path.absolute().as_uri()
        if self.writable:
            return address
        # A reader of a WAL database makes side files unless they exist. When they do not, nobody is writing.
        return (
            f"{address}?mode=ro" if os.path.exists(f"{os.path.realpath(self.path)}-wal") else f"{address}?immutable=1"
        )

    def _create(self, settings: str, checks: str) -> None:
        with self.transaction():
            if not self.query("SELECT 1 FROM sqlite_master"):
                self.migrate()
                self.execute("INSERT INTO session (settings, checks) VALUES (?, ?)", settings, checks)
                self.execute(f"PRAGMA application_id = {APPLICATION_ID}")

    def migrate(self) -> None:
        """Bring the session to the current format. Call it before using a table that an earlier format lacks."""
        if self._is_migrated:
            return
        if self.version == SCHEMA_VERSION:
            self._drop_views()  # Another process may have migrated it.
            self._is_migrated = not self._connection.in_transaction  # A rollback would undo either step.
            return
        with self.transaction():
            self._drop_views()
            # `executescript` would commit, and leave half a session behind after a crash.
            for statement in formats.migration(self.version):
                try:
                    self.execute(statement)
                except sqlite3.OperationalError as error:  # A user's own view is broken, or has one of the new names.
                    raise InputError(
                        f"Cannot move {self.path} to format {SCHEMA_VERSION}: {error}. Drop or rename it."
                    ) from error

    def _views(self) -> list[str]:
        """Those through which an older format is being read."""
        return [name for (name,) in self._connection.execute("SELECT name FROM sqlite_temp_master")]

    def _drop_views(self) -> None:
        for name in self._views():
            self.execute(f"DROP VIEW temp.{name}")

    @property
    def version(self) -> int:
        """A session that is only read keeps its format, so that the release which made it can still open it."""
        return int(self.query("PRAGMA user_version")[0][0])

    def _check_format(self) -> None:
        if not self.query("SELECT 1 FROM sqlite_master"):
            raise EmptySession(f"{self.path} is empty. Restore it from a copy, or fuzz again with `fuzzeval-tui run`.")
        if self.query("PRAGMA application_id")[0][0] != APPLICATION_ID:
            raise InputError(f"{self.path} is another program's database. Choose another folder for the session.")
        if (found := self.version) > SCHEMA_VERSION:
            raise InputError(
                f"{self.path} uses session format {found}, but this version reads up to {SCHEMA_VERSION}. "
                "Upgrade fuzzeval-tui to open it."
            )
        formats.check_schema(self.path, found, self.query("SELECT type, name, sql FROM sqlite_master"))
        if not self.query("SELECT 1 FROM session"):
            raise InputError(f"Cannot use {self.path}. {_DAMAGED}")

    def _choose_journal(self) -> None:
        mode = "delete" if on_network(self.path) else "wal"
        # The mode cannot change while another process has the file open, and then that process has chosen it.
        with suppress(sqlite3.OperationalError):
            self._connection.execute(f"PRAGMA journal_mode = {mode}").fetchall()

    def _relax_syncing(self) -> None:
        if self.query("PRAGMA journal_mode")[0][0] == "wal":
            self.execute("PRAGMA synchronous = NORMAL")  # A power cut may lose the last tasks, but never half of one.

    def require_writable(self) -> None:
        if self._link_out:
            raise validation.refuse_link(self._link_out)
        if not self.writable:
            raise InputError(
                f"The session {self.path.parent} is read-only. Make it writable, or copy it to a folder of your own."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            self._explain(error)
            raise

    def _explain(self, error: sqlite3.DatabaseError) -> None:
        """Raises InputError if the user can do something about it."""
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            fix = _DAMAGED
        elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            fix = "Check the folder's permissions and free space, then try again. Finished tasks are kept."
        elif code == sqlite3.SQLITE_BUSY:
            fix = "Close the other program that is writing to it."
        else:
            return
        raise InputError(f"Cannot use {self.path}: {error}. {fix}") from error

    def _run(self, sql: str, values: Sequence[object]) -> sqlite3.Cursor:
        try:
            return self._connection.execute(sql, values)
        except UnicodeEncodeError:  # JSON and file names can hold lone surrogates, which SQLite refuses.
            return self._run(_storable(sql), [_storable(one) if isinstance(one, str) else one for one in values])
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_ERROR or not self._views():
                raise
        # An older format's views cannot be written to, and cannot be read once another process has migrated it.
        self.migrate()
        return self._connection.execute(sql, values)

    def query(self, sql: str, *values: object) -> list[Any]:
        try:  # `_explained` would cost as much as a small query does.
            with self._turn:
                return self._run(sql, values).fetchall()
        except sqlite3.DatabaseError as error:
            self._explain(error)
            raise

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None if there is no row."""
        rows = self.query(sql, *values)
        return rows[0][0] if rows else None

    def execute(self, sql: str, *values: object) -> None:
        self.query(sql, *values)

    def insert(self, sql: str, *values: object) -> int:
        """Returns the new row's id."""
        with self._turn, self._explained():
            return self._run(sql, values).lastrowid or 0

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing for a writer, one moment in time for a reader. An inner one joins the outer."""
        if write:
            self.require_writable()
        with self._turn:
            if self._connection.in_transaction:
                yield
                return
            try:
                self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
                self.execute("COMMIT")
            finally:
                self._connection.rollback()

    def close(self) -> None:
        with self._turn:
            self._connection.close()


def _storable(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def on_network(path: Path) -> bool:
    import psutil

    real = path.resolve()
    mounts = [mount for mount in psutil.disk_partitions(all=True) if real.is_relative_to(mount.mountpoint)]
    innermost = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return innermost is not None and innermost.fstype.startswith(_NETWORK_FILE_SYSTEMS)


def from_nearer_end(column: str, total: int, offset: int, limit: int) -> str:
    """The clauses that pick a page of `total` rows, in either order. Skipping rows costs as much as reading them."""
    taken = max(0, min(limit, total - offset))
    if 2 * offset > total:
        return f"ORDER BY {column} DESC LIMIT {taken:d} OFFSET {max(0, total - offset - taken):d}"
    return f"ORDER BY {column} LIMIT {taken:d} OFFSET {offset:d}"
