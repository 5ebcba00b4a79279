import subprocess
import time

import pytest

from app.signin import attempts
from app.signin.accounts import ACCOUNTS_FILE, SESSION_LIFE_S, Accounts, Role, User
from app.signin.attempts import TooManyAttempts, attempt
from pipelines.errors import InputError


def test_a_session_lasts_until_its_user_changes_or_it_runs_out(accounts, password, monkeypatch):
    assert accounts.sign_in("operator", password + " ") is None
    assert accounts.sign_in("nobody", password) is None
    endings = [
        accounts.sign_out,
        lambda _: accounts.change("operator", role=Role.OPERATOR),
        lambda _: accounts.change("operator", password=password),
        lambda _: accounts.remove("operator"),
    ]
    other = accounts.sign_in("viewer", password)
    for end in endings:
        token = accounts.sign_in(" OPERATOR ", password)
        assert accounts.holder(token) == User("operator", Role.OPERATOR)
        end(token)
        assert accounts.holder(token) is None
    accounts.add("operator", Role.ADMINISTRATOR, password)
    assert accounts.holder(token) is None
    assert accounts.holder(other)
    later_s = time.time() + SESSION_LIFE_S + 1
    monkeypatch.setattr(time, "time", lambda: later_s)
    assert accounts.holder(other) is None


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda a: a.add("Viewer", Role.VIEWER, "a long enough password"), "already a user"),
        (lambda a: a.add(" ", Role.VIEWER, "a long enough password"), "name is needed"),
        (lambda a: a.add("a\x1b[2J", Role.VIEWER, "a long enough password"), "plain text"),
        (lambda a: a.add("new", Role.VIEWER, "short"), "12 to 256 characters"),
        (lambda a: a.add("night shift one", Role.VIEWER, "Night Shift One"), "too easy"),
        (lambda a: a.change("viewer", Role.OPERATOR, "short"), "12 to 256 characters"),
        (lambda a: a.change("administrator", Role.VIEWER), "only administrator"),
        (lambda a: a.remove("administrator"), "only administrator"),
        (lambda a: a.remove("nobody"), "no user called nobody"),
    ],
)
def test_a_refused_change_changes_nothing(accounts, change, words):
    before = accounts.users()
    with pytest.raises(InputError, match=words):
        change(accounts)
    assert accounts.users() == before


def test_guesses_are_throttled_and_one_address_cannot_lock_a_user_out(accounts, password, monkeypatch):
    attempts._failures.storage.reset()

    def refusals(tries):
        kinds = []
        for name, address in tries:
            with pytest.raises(InputError) as fault:
                attempt(accounts, name, "a wrong guess", address)
            kinds.append(fault.type)
        return kinds.count(InputError), kinds.count(TooManyAttempts)

    assert refusals([("operator", "a"), ("OPERATOR ", "a")] * 60) == (5, 115)
    with pytest.raises(TooManyAttempts, match="5 min"):
        attempt(accounts, "operator", password, "a")
    assert attempt(accounts, "operator", password, "b")
    assert refusals((f"name {number}", "c") for number in range(31)) == (30, 1)
    assert refusals(("viewer", f"address {number}") for number in range(101)) == (100, 1)
    later_s = time.time() + 301
    monkeypatch.setattr(time, "time", lambda: later_s)
    assert attempt(accounts, "operator", password, "a")


def test_the_command_manages_users_and_stores_no_secret(command, tunnelscope, workspace, password):
    saved_on_windows = f"\ufeff{password}\r\n".encode()
    for arguments in (["值班 1", "--role", "Administrator"], ["guest"]):
        subprocess.run([command, "users", "add", *arguments, "--password-stdin"], input=saved_on_windows, check=True)
    assert tunnelscope("users", "role", "guest", "operator").returncode == 0
    assert tunnelscope("users", "list").stdout == "operator       guest\nadministrator  值班 1\n"
    assert "only administrator" in tunnelscope("users", "remove", "值班 1").stderr
    token, stored = Accounts(workspace).sign_in("guest", password), workspace.root / ACCOUNTS_FILE
    assert stored.stat().st_mode & 0o077 == 0
    assert b"$argon2id$" in stored.read_bytes()
    assert not any(secret.encode() in stored.read_bytes() for secret in (token, password))
