"""Where a stage is made: one folder for each, held under a lock, whose finished pieces outlast a kill."""

import errno
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pipelines.errors import InputError, TunnelscopeError
from pipelines.store.workspace import Workspace
from serving.catalogue import ModelError

FOLDER = "drafts"
OUT, WORK, ROOM = "out", "work", "room"
# Given back when a run ends, so that decisions can still be stored on a disk that its kept work has filled.
ROOM_BYTES = 4 << 20
# Long enough for a holiday. Whatever has not been taken up by then is only in the way.
STALE_AFTER_S = 14 * 24 * 3600
ASK_AGAIN_S = 0.25
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Cancelled(BaseException):
    """Someone called the work off. It is no Exception, so that nothing on the way takes it for a bad input."""


def work_folder(out: Path) -> Path:
    """For a `make` that `cache.build` gave `out`: the folder that holds what an interrupted run of its stage left.

    Write each finished piece through `atomic.replacing`. The folder is on the same disk as `out`.
    """
    folder = out.with_name(WORK)
    folder.mkdir(exist_ok=True)
    if not out.with_name(ROOM).exists():
        out.with_name(ROOM).write_bytes(bytes(ROOM_BYTES))
    return folder


@contextmanager
def drafting(workspace: Workspace, name: str, waiting: Callable[[], object]) -> Iterator[Path]:
    """An empty folder, once no other run makes `name`. Until then `waiting` is called, several times a second."""
    home = workspace.root / FOLDER / name
    with workspace.faults():
        home.parent.mkdir(parents=True, exist_ok=True)
        with _holding(home, waiting):
            _trim(home)
            (home / OUT).mkdir(parents=True)
            try:
                yield home / OUT
            except BaseException as fault:
                _trim(home, keep_work=is_interruption(fault))
                raise
            _trim(home, keep_work=False)


def has_work(out: Path) -> bool:
    return out.with_name(WORK).is_dir()


def is_interruption(fault: BaseException) -> bool:
    """Whether the fault casts no doubt on the work that was finished, and that work is still wanted."""
    if isinstance(fault, InputError | Cancelled):
        return False
    if isinstance(fault, OSError):
        return fault.errno in DISK_FULL
    return not isinstance(fault, Exception) or isinstance(fault, TunnelscopeError | ModelError | MemoryError)


def sweep(workspace: Workspace) -> None:
    """Remove what killed runs left, except recent work that can be taken up."""

    def in_use() -> None:
        raise Timeout("")

    with workspace.faults():
        for home in workspace.root.glob(f"{FOLDER}/*/"):
            with suppress(Timeout, FileNotFoundError), _holding(home, in_use):
                work = home / WORK
                _trim(home, keep_work=work.is_dir() and time.time() - _last_used_s(work) < STALE_AFTER_S)


def _last_used_s(work: Path) -> float:
    return max(path.stat().st_mtime for path in (work, *work.iterdir()))


def _trim(home: Path, keep_work: bool = True) -> None:
    (home / ROOM).unlink(missing_ok=True)
    if not keep_work and (home / WORK).exists():
        # In one step, so that a kill never leaves half of the work to be taken up.
        shutil.rmtree(home / "dropped", ignore_errors=True)
        (home / WORK).rename(home / "dropped")
    for left in home.glob("*"):
        if left.name != WORK:
            shutil.rmtree(left, ignore_errors=True)
    with suppress(OSError):
        home.rmdir()


@contextmanager
def _holding(home: Path, waiting: Callable[[], object]) -> Iterator[None]:
    """The system frees the lock however its process ends."""
    lock = FileLock(home.with_suffix(".lock"), blocking=False)
    while not lock.is_locked:
        try:
            lock.acquire()
        except Timeout:
            waiting()
            time.sleep(ASK_AGAIN_S)
    try:
        yield
    finally:
        with suppress(OSError):  # Windows keeps an open file, and filelock removes it there
            Path(lock.lock_file).unlink()
        lock.release()
