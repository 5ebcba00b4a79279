import pytest
from argon2 import PasswordHasher

from app.signin import accounts as module
from app.signin.accounts import Accounts, Role


@pytest.fixture
def password():
    return "ring twelve, crown 隧道"


@pytest.fixture
def accounts(workspace, password, monkeypatch):
    """One user of each role, named after it. A hash carries its own cost, so the server checks these quickly too."""
    monkeypatch.setattr(module, "_HASHER", PasswordHasher(time_cost=1, memory_cost=8, parallelism=1))
    accounts = Accounts(workspace)
    for role in Role:
        accounts.add(role.word, role, password)
    return accounts


@pytest.fixture
def server(start, workspace, accounts):
    (workspace.root / "site.toml").write_text("sign_in = true")
    return start("serve", "--only", "dashboard")
