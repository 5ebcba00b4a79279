"""Users, their roles and their sessions, in a database of their own that only the workspace's owner can read."""

import hashlib
import secrets
import sqlite3
import time
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from pipelines.errors import InputError
from pipelines.store.workspace import BUSY_TIMEOUT_S, Workspace

ACCOUNTS_FILE = "accounts.sqlite"
FIRST_NAME = "admin"
LONGEST_NAME = 80
SHORTEST_PASSWORD = 12
LONGEST_PASSWORD = 256
# Long, because a wall screen is left open for weeks and shows no alarms once it is signed out.
SESSION_LIFE_S = 30 * 24 * 3600

_TABLES = """
    CREATE TABLE IF NOT EXISTS users (
        key TEXT PRIMARY KEY, name TEXT NOT NULL, role INTEGER NOT NULL, password_hash TEXT NOT NULL
    );
    CREATE TABLE IF NOT EXISTS sessions (
        token_digest TEXT PRIMARY KEY, user TEXT NOT NULL REFERENCES users (key) ON DELETE CASCADE, ends_s REAL NOT NULL
    );
    PRAGMA foreign_keys = ON;
"""
_HASHER = PasswordHasher()


class Role(IntEnum):
    """Each may do all that the ones before it may."""

    VIEWER = 1
    OPERATOR = 2
    ADMINISTRATOR = 3

    @property
    def word(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class User:
    name: str
    role: Role


@dataclass(frozen=True)
class Accounts:
    """Changing a user's role or password, or removing them, ends their sessions."""

    workspace: Workspace

    @property
    def first_password_file(self) -> Path:
        return self.workspace.root / "first-password.txt"

    def make_first_administrator(self) -> None:
        """With a random password, kept for the workspace's owner to read until it is changed."""
        password = secrets.token_urlsafe(18)
        with self.workspace.faults():
            self.first_password_file.touch(mode=0o600)
            self.first_password_file.write_text(f"{password}\n", encoding="utf-8")
        self.add(FIRST_NAME, Role.ADMINISTRATOR, password)

    def has_administrator(self) -> bool:
        return any(user.role == Role.ADMINISTRATOR for user in self.users())

    def users(self) -> list[User]:
        with self._database() as database:
            rows = database.execute("SELECT name, role FROM users ORDER BY key")
            return [User(name, Role(role)) for name, role in rows]

    def add(self, name: str, role: Role, password: str) -> User:
        user, password_hash = User(checked_name(name), role), _new_hash(password, name)
        with self._database(writing=True) as database:
            if database.execute("SELECT 1 FROM users WHERE key = ?", (name_key(name),)).fetchone():
                raise InputError(f"There is already a user called {user.name}. Choose another name.")
            database.execute("INSERT INTO users VALUES (?, ?, ?, ?)", (name_key(name), user.name, role, password_hash))
        return user

    def change(self, name: str, role: Role | None = None, password: str | None = None) -> None:
        """Both or neither. What is None stays as it is."""
        if role is None and password is None:
            return
        statement = (
            "UPDATE users SET role = coalesce(?, role), password_hash = coalesce(?, password_hash) WHERE key = ?"
        )
        self._change(name, statement, role, None if password is None else _new_hash(password, name))
        if password is not None:
            self._forget_first_password(name)

    def remove(self, name: str) -> None:
        self._change(name, "DELETE FROM users WHERE key = ?")
        self._forget_first_password(name)

    def sign_in(self, name: str, password: str) -> str | None:
        """A new session's token, or None. An unknown name takes as long as a wrong password."""
        with self._database() as database:
            row = database.execute("SELECT password_hash FROM users WHERE key = ?", (name_key(name),)).fetchone()
        password_hash, token = row[0] if row else _nobodys_hash(), secrets.token_urlsafe(32)
        try:
            _HASHER.verify(password_hash, _normal(password))
        except VerificationError:
            return None
        with self._database(writing=True) as database:
            database.execute("DELETE FROM sessions WHERE ends_s < ?", (time.time(),))
            # By the hash too: the password may have been changed while it was being checked.
            opened = database.execute(
                "INSERT INTO sessions SELECT ?, key, ? FROM users WHERE key = ? AND password_hash = ?",
                (_digest(token), time.time() + SESSION_LIFE_S, name_key(name), password_hash),
            )
            return token if opened.rowcount else None

    def holder(self, token: str) -> User | None:
        with self._database() as database:
            row = database.execute(
                "SELECT name, role FROM sessions JOIN users ON key = user WHERE token_digest = ? AND ends_s > ?",
                (_digest(token), time.time()),
            ).fetchone()
        return User(row[0], Role(row[1])) if row else None

    def sign_out(self, token: str) -> None:
        with self._database(writing=True) as database:
            database.execute("DELETE FROM sessions WHERE token_digest = ?", (_digest(token),))

    def _forget_first_password(self, name: str) -> None:
        if name_key(name) == FIRST_NAME:
            self.first_password_file.unlink(missing_ok=True)

    def _change(self, name: str, statement: str, *values: object) -> None:
        administrators = f"SELECT count(*) FROM users WHERE role = {Role.ADMINISTRATOR}"
        with self._database(writing=True) as database:
            (before,) = database.execute(administrators).fetchone()
            if not database.execute(statement, (*values, name_key(name))).rowcount:
                raise InputError(f"There is no user called {name}. `tunnelscope users list` shows who there is.")
            if before and database.execute(administrators).fetchone() == (0,):
                raise InputError(f"{name} is the only administrator. Make another one first.")
            database.execute("DELETE FROM sessions WHERE user = ?", (name_key(name),))

    @contextmanager
    def _database(self, writing: bool = False) -> Iterator[sqlite3.Connection]:
        path = self.workspace.root / ACCOUNTS_FILE
        with self.workspace.faults():
            if writing and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)
            target = path if path.exists() else ":memory:"
            with closing(sqlite3.connect(target, timeout=BUSY_TIMEOUT_S, isolation_level=None)) as database, database:
                database.executescript(_TABLES)
                database.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield database


def checked_name(typed: str) -> str:
    """A person's name as it is stored with their decisions."""
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not name:
        raise InputError("A name is needed, so that others can see who did what.")
    if len(name) > LONGEST_NAME or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise InputError(f"A name is up to {LONGEST_NAME} characters of plain text.")
    return name


def name_key(name: str) -> str:
    """The same whatever the case, spacing or keyboard."""
    return " ".join(_normal(name).casefold().split())


def _new_hash(password: str, name: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(f"A password has {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters. A few words will do.")
    if name_key(password) == name_key(name) or len(set(password)) < 4:
        raise InputError("That password is too easy to guess. A few unrelated words will do.")
    return _HASHER.hash(_normal(password))


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _digest(token: str) -> str:
    """So that a copy of the database signs nobody in."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


@cache
def _nobodys_hash() -> str:
    return _HASHER.hash(secrets.token_bytes())
