"""The files that a request names: checked before any work, and written once all are made."""

from collections.abc import Collection, Iterable
from pathlib import Path

from contrafact.support.errors import WriteError
from contrafact.support.files import (
    PathLike,
    check_distinct,
    check_writable,
    output_path,
    write_atomically,
)

PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
#: The formats that show colours and labels on the notes.
MARKED_SUFFIXES = (*PICTURE_SUFFIXES, ".musicxml", ".xml", ".mxl")


def known_suffix(suffix: str, known: Collection[str], path: Path | None = None) -> str:
    """A suffix in lower case and with its dot, refused unless it is among the `known`."""
    plain = "." + suffix.lower().removeprefix(".")
    if plain not in known:
        choice = "one of " * (len(known) > 1) + " ".join(known)
        raise WriteError(f"Cannot write {path or plain + ' files'}. End the name in {choice}.")
    return plain


def checked_paths(paths: Iterable[PathLike], known: Collection[str], *, force: bool) -> list[Path]:
    """Paths that have `known` suffixes, can be written, and do not replace one another."""
    targets = [output_path(path) for path in paths]
    for path in targets:
        known_suffix(path.suffix, known, path)
        check_writable(path, force=force)
    check_distinct(targets)
    return targets


def write_files(paths: Iterable[Path], files: Iterable[bytes], *, force: bool) -> None:
    """Write each file to its path. If one cannot be made, none is written."""
    for path, data in list(zip(paths, files, strict=True)):
        write_atomically(path, data, force=force)
