"""Trying a password, no faster than a person would."""

import math
import threading
import time

from limits import parse
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from app.signin.accounts import Accounts, name_key
from pipelines.errors import InputError

# Of failures. One address stays below the limit for a name, so it cannot lock an operator out of the control room.
FOR_A_NAME_AT_AN_ADDRESS = parse("5 per 5 minutes")
FOR_AN_ADDRESS = parse("30 per 5 minutes")
FOR_A_NAME = parse("100 per hour")

_failures = MovingWindowRateLimiter(MemoryStorage())
# One at a time: guesses sent together would all pass the count, and each hash takes 64 MB.
_trying = threading.Lock()


class TooManyAttempts(InputError):
    """Not even the right password is tried."""

    def __init__(self, wait_s: float) -> None:
        self.wait_s = max(1, math.ceil(wait_s))
        super().__init__(f"Too many wrong passwords. Try again in {math.ceil(self.wait_s / 60)} min.")


def attempt(accounts: Accounts, name: str, password: str, address: str) -> str:
    """A new session's token."""
    key = name_key(name)
    counts = ((FOR_A_NAME_AT_AN_ADDRESS, f"{address} {key}"), (FOR_AN_ADDRESS, address), (FOR_A_NAME, key))
    with _trying:
        if spent := [_failures.get_window_stats(*count).reset_time for count in counts if not _failures.test(*count)]:
            raise TooManyAttempts(max(spent) - time.time())
        if token := accounts.sign_in(name, password):
            _failures.clear(*counts[0])
            return token
        for count in counts:
            _failures.hit(*count)
    raise InputError("The name or the password is wrong.")
