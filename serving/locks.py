"""Whether a process lives, told by a lock that it holds. The system frees a lock however its process ends."""

from pathlib import Path

from filelock import FileLock, Timeout


def is_held(lock_file: Path | str) -> bool:
    try:
        # One asker at a time, or each would take the other's brief hold on the lock for its owner's.
        with FileLock(Path(lock_file).with_name("asking.lock")), FileLock(lock_file, blocking=False):
            return False
    except Timeout:
        return True
