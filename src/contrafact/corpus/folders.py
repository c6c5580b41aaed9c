"""Reading many score files, in parallel and through a cache keyed by content."""

import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from contrafact.formats.limits import MAX_FILE_BYTES
from contrafact.formats.reading import READABLE_SUFFIXES, parse_scores
from contrafact.score import Metre, Score
from contrafact.score.packing import digest, pack, unpack
from contrafact.support.cache import recall, remember, score_entry
from contrafact.support.errors import ReadError
from contrafact.support.files import read_bytes
from contrafact.support.parallel import parallel_map
from contrafact.support.progress import collecting_notices, notify

_READER_PACKAGES = ("formats", "score", "analysis")
#: Scores that cannot be read as they are, which a user would not want passed over in silence.
_FOREIGN_SUFFIXES = (".mscz", ".mscx", ".sib", ".mus", ".musx", ".dorico", ".capx", ".mei", ".ly")


class LoadResult(NamedTuple):
    """The `scores`, the file of each in `paths`, and the error for each unreadable file."""

    scores: list[Score]
    paths: list[Path]
    failures: dict[Path, str]


class DirectoryListing(NamedTuple):
    """The score files, and the error for each unlistable subdirectory or unsupported score."""

    paths: list[Path]
    failures: dict[Path, str]


def score_files(directory: Path) -> list[Path]:
    """Return the paths of `scan_directory`."""
    return scan_directory(directory).paths


def scan_directory(directory: Path) -> DirectoryListing:
    """List `directory` recursively, in a platform-independent order, ignoring hidden files."""
    failures: dict[Path, str] = {}

    def record_failure(error: OSError) -> None:
        message = f"Cannot read the folder {error.filename}: {error.strerror}."
        failures[Path(error.filename)] = message
        notify(f"Skipped: {message}")

    found, visited = [], set()
    for parent, folders, names in os.walk(directory, onerror=record_failure, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        if (place := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(place)
        found += [Path(parent, name) for name in names if not name.startswith((".", "~$"))]
    scores = [path for path in found if path.suffix.lower() in READABLE_SUFFIXES]
    scores.sort(key=lambda path: unicodedata.normalize("NFC", path.as_posix()))
    failures |= _report_unsupported(found, {path.stem for path in scores})
    return DirectoryListing(scores, failures)


def _report_unsupported(paths: Sequence[Path], exported: set[str]) -> dict[Path, str]:
    """Report the scores in unsupported formats whose stem is not in `exported`."""
    foreign = [p for p in paths if p.suffix.lower() in _FOREIGN_SUFFIXES and p.stem not in exported]
    if foreign:
        others = f" and {len(foreign) - 1} more" if len(foreign) > 1 else ""
        notify(f"Passed over {min(foreign)}{others}. Export such files as MusicXML.")
    return {path: f"{path} is in an unsupported format. Export it as MusicXML." for path in foreign}


def read_files(paths: Sequence[Path], metre: Metre | None = None) -> LoadResult:
    """Read the files that can be read, giving every score a distinct name."""
    results: dict[Path, list[Score] | str] = {}
    places: dict[Path, Path] = {}

    def opened(path: Path) -> bytes:
        data = read_bytes(path, MAX_FILE_BYTES)
        content = digest(data, os.fsencode(path.name), str(metre).encode())
        places[path] = score_entry(_reader_version(), content)
        return data

    for path in paths:
        try:
            opened(path)
        except ReadError as error:
            results[path] = str(error)
            continue
        if entry := recall(places[path]):
            results[path] = _load(entry)
    missing = [path for path in places if path not in results]
    files = ((path.name, opened(path)) for path in missing)  # Again, so as not to hold them all.
    parsed = parallel_map(partial(_parse, metre), files, "Reading scores", total=len(missing))
    for path, outcome in zip(missing, parsed, strict=True):
        if isinstance(outcome, bytes):
            remember(places[path], outcome)
            results[path] = _load(outcome)
        else:
            results[path] = outcome.replace(path.name, str(path), 1)  # Names recur in subfolders.
    loaded = LoadResult([], [], {})
    for path in paths:
        if isinstance(result := results[path], str):
            loaded.failures[path] = result
        else:
            loaded.scores.extend(result)
            loaded.paths.extend([path] * len(result))
    return loaded._replace(scores=distinctly_named(loaded.scores))


def distinctly_named(scores: Sequence[Score]) -> list[Score]:
    """The scores with composed accents in their names, and `-2`, `-3` after repeated ones."""
    names = [unicodedata.normalize("NFC", score.name or "piece") for score in scores]
    names = [re.sub(r"[/\\\0]", "_", name) for name in names]  # They become parts of file names.
    taken, seen, named = set(names), Counter[str](), []
    for score, name in zip(scores, names, strict=True):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}-{seen[name]}" in taken:
                seen[name] += 1
            name = f"{name}-{seen[name]}"
            taken.add(name)
        named.append(score if name == score.name else replace(score, name=name))
    return named


@cache
def _reader_version() -> str:
    """A name for the code that reads scores, so that a changed reader never meets old entries."""
    root = Path(__file__).parent.parent
    sources = sorted(path for package in _READER_PACKAGES for path in (root / package).glob("*.py"))
    return digest(*(path.read_bytes() for path in [*sources, Path(__file__)]))


def _parse(metre: Metre | None, file: tuple[str, bytes]) -> bytes | str:
    """The cache entry for a (name, content), or why it cannot be read."""
    name, data = file
    try:
        with collecting_notices() as notices:
            scores = parse_scores(data, name, metre)
    except ReadError as error:
        return str(error)
    chunks = [pack(score) for score in scores]
    return b"".join([json.dumps([notices, list(map(len, chunks))]).encode(), b"\n", *chunks])


def _load(entry: bytes) -> list[Score]:
    """An entry is a line with the reader's notices and some lengths, then the packed scores."""
    start = entry.index(b"\n") + 1
    notices, lengths = json.loads(entry[:start])
    for notice in notices:
        notify(notice)
    return [unpack(entry[a:b]) for a, b in pairwise(accumulate(lengths, initial=start))]
