"""The built-in styles. No scores ship in the package: they come from music21 or are downloaded."""

import os
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from contrafact.corpus.folders import score_files
from contrafact.support.cache import cache_folder
from contrafact.support.errors import ReadError
from contrafact.support.files import check_writable, write_atomically
from contrafact.support.progress import notify, track
lazy from contrafact.corpus.download import DownloadError, create_session, fetch_content

_HOST = "https://raw.githubusercontent.com"
_CHECKSUMS = Path(__file__).with_name("checksums")


class BuiltIn(NamedTuple):
    """A style with a name.

    `title` heads the pieces composed in it. `source` is a folder of music21's corpus, or with
    `commit` a GitHub repository. If `parts` is set, only the pieces with that many belong.
    """

    description: str
    title: str
    credit: str
    source: str
    suffixes: tuple[str, ...] = (".krn",)
    commit: str | None = None
    parts: int | None = None


_SAPP = "Encoded by Craig Stuart Sapp; "
BUILT_IN = {
    "palestrina": BuiltIn(
        "Palestrina's masses, in three to eight voices",
        "After Palestrina",
        "Encoded by John Miller, who reserves the rights to derived formats; read from music21.",
        "palestrina",
    ),
    "bach-chorales": BuiltIn(
        "J. S. Bach's four-part chorales",
        "Chorale after Bach",
        "Encoded by Margaret Greentree; read from music21, under the terms of its corpus.",
        "bach",
        (".mxl", ".xml"),
        parts=4,
    ),
    "fiddle-tunes": BuiltIn(
        "Reels, jigs and hornpipes from Ryan's Mammoth Collection (1883)",
        "Fiddle tune",
        "Transcribers are named in each file; read from music21, under the terms of its corpus.",
        "ryansMammoth",
        (".abc",),
    ),
    "chopin-mazurkas": BuiltIn(
        "Chopin's mazurkas",
        "Mazurka after Chopin",
        _SAPP + "no licence is stated.",
        "craigsapp/chopin-mazurkas",
        commit="fc3a8fb6cba7fdad2183fee67853789bbfadb3a0",
    ),
    "scarlatti-sonatas": BuiltIn(
        "65 of Domenico Scarlatti's keyboard sonatas",
        "After Scarlatti",
        _SAPP + "CC BY-NC-SA 4.0.",
        "craigsapp/scarlatti-keyboard-sonatas",
        commit="8f5e5a3fb7257caa51c37038a86d1bf0e6d40738",
    ),
    "mozart-sonatas": BuiltIn(
        "Mozart's piano sonatas",
        "After Mozart",
        _SAPP + "CC BY-NC-SA 4.0.",
        "craigsapp/mozart-piano-sonatas",
        commit="0f1f49d914494f8461709b2a2642153bb240c6da",
    ),
}


def built_in_files(name: str) -> list[Path]:
    """The files of a built-in style, downloaded if they are not here yet."""
    style = BUILT_IN[name]
    folder = _local_folder(name)
    if folder is None:
        return _download_style(name)
    return [path for path in score_files(folder) if path.suffix.lower() in style.suffixes]


def is_available_offline(name: str) -> bool:
    """Whether a built-in style can be used with no download."""
    return _local_folder(name) is not None or not _missing(name)


def _local_folder(name: str) -> Path | None:
    """`CONTRAFACT_DATA` names a folder in which a subfolder stands in for the style of its name."""
    data = os.path.expanduser(os.environ.get("CONTRAFACT_DATA", ""))
    if data and os.path.isdir(Path(data, name)):
        return Path(data, name)
    if BUILT_IN[name].commit:
        return None
    music21 = find_spec("music21")  # Found, not imported: importing it takes over a second.
    if music21 is None or music21.origin is None:
        raise ReadError(f"The style {name} is read from music21. Install that package.")
    return Path(music21.origin).parent / "corpus" / BUILT_IN[name].source


def _download_folder(name: str) -> Path:
    return cache_folder() / "downloads" / f"{name}-{BUILT_IN[name].commit}"


def _checksums(name: str) -> dict[str, str]:
    lines = (_CHECKSUMS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return {file: checksum for checksum, file in map(str.split, lines)}


def _missing(name: str) -> list[str]:
    """The files that have not been downloaded, or have been damaged since."""
    folder = _download_folder(name)
    return [file for file, right in _checksums(name).items() if _checksum(folder / file) != right]


def _checksum(path: Path) -> str | None:
    try:
        return sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None


def _download_style(name: str) -> list[Path]:
    """Download the missing files of style `name`. Each is stored on arrival, so a rerun resumes."""
    style, directory, checksums = BUILT_IN[name], _download_folder(name), _checksums(name)
    if missing := _missing(name):
        host = (os.environ.get("CONTRAFACT_MIRROR") or _HOST).rstrip("/")
        check_writable(directory / missing[0], force=True)
        notify(f"Downloading {name} from {host}/{style.source}. {style.credit}")
        with create_session() as session:
            for file in track(missing, f"Downloading {name}", len(missing)):
                url = f"{host}/{style.source}/{style.commit}/kern/{file}"
                try:
                    write_atomically(directory / file, fetch_content(session, url, checksums[file]))
                except DownloadError as error:
                    raise ReadError(
                        f"Cannot download {url}: {error}. {len(_missing(name))} of "
                        f"{len(checksums)} files are missing; run the command again to resume, or "
                        f"put the scores in a directory named {name} and set CONTRAFACT_DATA to "
                        "its parent."
                    ) from error
    return [directory / file for file in sorted(checksums)]
