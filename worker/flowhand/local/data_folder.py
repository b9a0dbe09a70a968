"""The folder in which `up` keeps its servers' data, and the ports and passwords that it gave them."""

import errno
import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydantic import BaseModel

from flowhand.errors import SetupError
from flowhand.local.private_files import write_private
from flowhand.userjson import read_file

_LOCK = "up.lock"


class _Remembered(BaseModel):
    ports: dict[str, int] = {}
    passwords: dict[str, str] = {}


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._file = self.path / "stack.json"
        self._remembered = read_file(self._file, _Remembered) if self._file.exists() else _Remembered()

    def folder(self, server: str) -> Path:
        (self.path / server).mkdir(mode=0o700, exist_ok=True)
        return self.path / server

    def log(self, server: str) -> Path:
        return self.folder("logs") / f"{server}.log"

    def password(self, login: str) -> str:
        if login not in self._remembered.passwords:
            self._remembered.passwords[login] = secrets.token_hex(16)
            self._save()
        return self._remembered.passwords[login]

    def port(self, server: str, default: int) -> int:
        return self._remembered.ports.get(server, default)

    def keep_port(self, server: str, port: int) -> None:
        self._remembered.ports[server] = port
        self._save()

    def _save(self) -> None:
        write_private(self._file, self._remembered.model_dump_json(indent=2))


@contextmanager
def claim(path: Path) -> Iterator[DataFolder]:
    """One `up` at a time, since two Redis servers on one folder would ruin its data."""
    with ExitStack() as cleanup:
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = cleanup.enter_context((path / _LOCK).open("a+"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError(
                f"`flowhand up` is already running on {path} (process {(path / _LOCK).read_text()}). "
                "Use `flowhand ask`, stop that one, or give another --data-dir."
            ) from None
        except OSError as error:
            raise SetupError(f"Cannot write to {path}: {error.strerror}. Give another --data-dir.") from None
        lock.truncate(0)
        lock.write(str(os.getpid()))
        lock.flush()
        try:
            yield DataFolder(path)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
                raise
            raise SetupError(
                f"Cannot use {error.filename or path}: {error.strerror}. "
                "Mend that, or give another --data-dir."
            ) from None


def is_claimed(path: Path) -> bool:
    try:
        with (path / _LOCK).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
