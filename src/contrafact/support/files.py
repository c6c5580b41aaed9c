"""Reading and atomic writing of whole files."""

import contextlib
import os
import secrets
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from contrafact.support.errors import ReadError, WriteError

type PathLike = str | os.PathLike[str]

_TOKEN_BYTES = 8
_TEMPORARY_GLOB = f".{'[0-9a-f]' * 2 * _TOKEN_BYTES}.part"


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    """Read a whole file, refusing one past the limit."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > limit_bytes else file.read((size or limit_bytes) + 1)
    except OSError as error:
        raise ReadError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if max(size, len(data)) > limit_bytes:
        raise ReadError(f"{path} is over the limit of {limit_bytes >> 20} MB. Split it up.")
    return data


def output_path(path: PathLike) -> Path:
    """The file that a user names to be written, with `~` expanded."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise WriteError(f"{path!r} is not the name of a file.")
    return Path(os.path.expanduser(path))


def resolve_parent(path: Path) -> Path:
    """Return the canonical path of a directory entry. A link stays distinct from its target."""
    return path.parent.resolve() / path.name


def check_distinct(paths: Iterable[Path]) -> None:
    """Refuse outputs of which one would replace another."""
    seen = set()
    for path in paths:
        if (place := os.path.realpath(path)) in seen:
            raise WriteError(f"{path} is named twice. Give each file once.")
        seen.add(place)


def check_writable(path: Path, *, force: bool) -> None:
    """Refuse, before any work is done, a path that should not or cannot be written."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        mode = None
    except OSError as error:
        raise WriteError(f"Cannot write {path}: {error.strerror}. Choose another name.") from error
    if mode is not None and not stat.S_ISREG(mode):
        kind = "a folder" if stat.S_ISDIR(mode) else "not an ordinary file"
        raise WriteError(f"{path} is {kind}. Name a file.")
    if mode is not None and not force:
        raise WriteError(f"{path} exists. Choose another name, or replace it with --force.")
    folder = next(filter(os.path.exists, Path(os.path.realpath(path)).parents), Path())
    if not os.access(folder, os.W_OK | os.X_OK):
        raise WriteError(f"Cannot write {path}: {folder} is read-only. Choose another folder.")


def write_atomically(path: Path, data: bytes, *, force: bool = True, sync: bool = False) -> None:
    """Write `data` to `path` so that an interruption leaves the old file intact.

    With `sync`, the data is on the disk before the old file is replaced.
    """
    check_writable(path, force=force)
    path = Path(os.path.realpath(path))
    remove_temporary_files(path.parent)
    try:
        while not _try_replace_file(path, data, sync=sync):
            pass
    except OSError as error:
        raise WriteError(f"Cannot write {path}: {error.strerror}. Check the disk.") from error


@cache
def remove_temporary_files(directory: Path) -> None:
    """Delete the temporary files that killed writers left in `directory`, once per process.

    No lock is needed: a live writer that loses its temporary file writes another.
    """
    for path in directory.glob(_TEMPORARY_GLOB):
        with contextlib.suppress(OSError):
            path.unlink()


def _try_replace_file(path: Path, data: bytes, *, sync: bool) -> bool:
    """Write a temporary file and rename it to `path`. Return False if it was deleted meanwhile."""
    temporary_path = path.with_name(f".{secrets.token_hex(_TOKEN_BYTES)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary_path.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                temporary_path.chmod(path.stat().st_mode)
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        try:
            temporary_path.replace(path)
        except FileNotFoundError:
            if temporary_path.exists():
                raise
            return False
        return True
    finally:
        with contextlib.suppress(OSError):
            temporary_path.unlink()


def remove_file(path: Path) -> bool:
    """Delete `path`, and return whether it existed."""
    try:
        path.unlink()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise WriteError(f"Cannot remove {path}: {error.strerror}.") from error
    return True
