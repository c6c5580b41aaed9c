"""The cache: entries with a checksum, of which the least recently used go when it is full.

Only parsed scores, fitted tables and compiled kernels are evicted, since they can be recomputed.
Downloads and the journals of unfinished batches stay. An evicted entry is a cache miss.
"""

import contextlib
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from contrafact.support.errors import WriteError
from contrafact.support.files import write_atomically

LIMIT_BYTES = 2 << 30
#: A process looks over the cache at its first write, and whenever it has written this share more.
_SHARE_BETWEEN_LOOKS = 1 / 32
_CHECKSUM_BYTES = 4
#: The names that `score_entry` and `model_entry` give.
_READER, _SCORE, _MODEL = map(re.compile, ("[0-9a-f]{12}", "[0-9a-f]{32}", r"[0-9a-f]{32}-.+\.npz"))
_KERNEL = re.compile("[0-9a-f]{32}")

#: For each cache folder, the bytes that this process may write before it looks again.
_unchecked: dict[Path, float] = {}


def cache_folder() -> Path:
    """Where results that can be made again are kept. `CONTRAFACT_CACHE` moves it."""
    folder = os.environ.get("CONTRAFACT_CACHE") or platformdirs.user_cache_dir("contrafact")
    return Path(os.path.expanduser(folder))


def score_entry(reader: str, content: str) -> Path:
    """The place of a parsed file, given the digests of the reader's code and of the file."""
    return cache_folder() / "scores" / reader[:12] / content


def model_entry(pieces: str, key: str) -> Path:
    """The place of some fitted tables, given the digest of the pieces."""
    return cache_folder() / "models" / f"{pieces}-{key}.npz"


def get_kernel_directory() -> Path:
    """Return the directory of compiled kernels. `NUMBA_CACHE_DIR` moves it out of the cache."""
    numba_directory = os.environ.get("NUMBA_CACHE_DIR")
    return Path(numba_directory, "contrafact") if numba_directory else cache_folder() / "kernels"


def recall(path: Path) -> bytes | None:
    """A cache entry, or None if it is not there or is damaged."""
    data = _content(path)
    if data is not None:
        with contextlib.suppress(OSError):
            os.utime(path)
    return data


def remember(path: Path, data: bytes) -> None:
    """Store a cache entry. A cache that cannot be written only costs time."""
    folder = cache_folder()
    _unchecked[folder] = _unchecked.get(folder, 0) - len(data)
    if _unchecked[folder] < 0:
        _unchecked[folder] = LIMIT_BYTES * _SHARE_BETWEEN_LOOKS
        _evict(folder, int(LIMIT_BYTES - _unchecked[folder] - len(data)))
    with contextlib.suppress(WriteError):
        write_atomically(path, data + _checksum(data))


def _content(path: Path) -> bytes | None:
    try:
        entry = path.read_bytes()
    except OSError:
        return None
    data = entry[:-_CHECKSUM_BYTES]
    return data if entry[-_CHECKSUM_BYTES:] == _checksum(data) else None


def _checksum(data: bytes) -> bytes:
    """It does not start from 0, or a run of zeros would pass as an entry."""
    return zlib.crc32(data, 1).to_bytes(_CHECKSUM_BYTES, "little")


def _evict(folder: Path, room_bytes: int) -> None:
    """Delete the oldest entries until the rest fit. The checksum shows that a file is ours."""
    entries = sorted(_evictable(folder))
    excess = sum(size for _, size, _ in entries) - room_bytes
    for _, size, name in entries:
        if excess <= 0:
            break
        excess -= size
        with contextlib.suppress(OSError):
            if _content(Path(name)) is not None:
                os.unlink(name)


def _evictable(folder: Path) -> Iterator[tuple[float, int, str]]:
    """Yield the last-use time, size and path of each score, table and kernel entry."""
    found = _named(folder / "models", _MODEL) + _named(folder / "kernels", _KERNEL)
    for reader in _named(folder / "scores", _READER):
        found += _named(Path(reader), _SCORE)
    for entry in found:
        with contextlib.suppress(OSError):
            if entry.is_file():
                yield entry.stat().st_mtime, entry.stat().st_size, entry.path


def _named(folder: Path, pattern: re.Pattern[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return [e for e in entries if pattern.fullmatch(e.name) and not e.is_symlink()]
    except OSError:
        return []
