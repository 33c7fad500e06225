"""The folder in which `stoker up` keeps everything. Only its owner can read it, and only one process uses it."""

import contextlib
import fcntl
import os
import secrets
from collections.abc import Iterator
from pathlib import Path


def default_folder(cloud: str) -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "stoker" / cloud


@contextlib.contextmanager
def claim(folder: Path) -> Iterator[Path]:
    """Make the folder if need be, and hold its lock, which the system releases however the process ends."""
    from stoker.cli.process import CannotStart  # which is slow to import for a client that only looks in the folder

    folder = folder.expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "lock").open("a")
    except OSError as error:
        raise CannotStart(f"cannot use {folder}: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CannotStart(f"another `stoker up` is using {folder}; stop it, or give --data-dir") from None
        yield folder


def running_at(folder: Path) -> str | None:
    """The URL of the `stoker up` that holds this folder now."""
    try:
        with (folder / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return (folder / "url").read_text() if (folder / "url").exists() else None
    except OSError:
        pass
    return None


def write_private(file: Path, text: str) -> None:
    """Write a file that only its owner can read. After a crash it is either whole or as it was."""
    draft = file.with_name(file.name + ".new")
    with open(draft, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.write(text)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)


def kept_secret(file: Path) -> str:
    """Made at the first call, and the same ever after."""
    if not file.exists():
        write_private(file, secrets.token_hex(32))
    return file.read_text().strip()
