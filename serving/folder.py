"""The folder through which a running TorchServe is found: its addresses, its keys, and why it failed."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import FileLock


@dataclass(frozen=True)
class Key:
    """Its repr leaves out the secret, so that no traceback holds it."""

    secret: str
    expires_at: datetime | None

    def __repr__(self) -> str:
        return f"Key(expires_at={self.expires_at})"

    def header(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.secret}"}


@dataclass(frozen=True)
class ServerFolder:
    """Reading raises OSError, ValueError or KeyError while the server is down, or is rewriting its keys."""

    path: Path

    @property
    def addresses_file(self) -> Path:
        """There only while every worker has been ready."""
        return self.path / "addresses.json"

    @property
    def keys_file(self) -> Path:
        return self.path / "key_file.json"

    @property
    def fault_file(self) -> Path:
        return self.path / "fault.txt"

    @property
    def log_file(self) -> Path:
        return self.path / "torchserve.log"

    def lock(self) -> FileLock:
        """Held by the one launcher for as long as it lives."""
        return FileLock(self.path / "launcher.lock")

    def address(self, api: str) -> str:
        """`api` is `inference` or `management`."""
        return str(json.loads(self.addresses_file.read_bytes())[api])

    def key(self, api: str) -> Key:
        """`api` is `inference`, `management`, or `API` for the key that renews those."""
        entry = json.loads(self.keys_file.read_bytes())[api]
        expiry = entry.get("expiration time")
        return Key(entry["key"], datetime.fromisoformat(expiry) if expiry else None)

    def fault(self) -> str | None:
        """Why the last start failed, until one succeeds."""
        try:
            return self.fault_file.read_text(encoding="utf-8") or None
        except OSError:
            return None
