"""The built-in styles, and the user's own styles and scores, by id.

An upload is stored as a saved style named after its content, so the command line can use it too.
An id is only ever looked up among those that exist.
"""

import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from starlette.exceptions import HTTPException

from contrafact.api.describing import built_in_styles
from contrafact.api.loading import learn
from contrafact.api.preparing import STARTER_CREDIT, STARTER_NAME, starter_style
from contrafact.api.uploads import learn_from_bytes, tidied_style
from contrafact.corpus.built_in import BUILT_IN, is_available_offline
from contrafact.methods.style import Style
from contrafact.methods.style_file import load_style, save_style
from contrafact.score import Score
from contrafact.score.packing import digest
from contrafact.support.errors import ReadError, RequestError
from contrafact.web.studio.requests import Place

type Kind = Literal["style", "score"]
type Files = Sequence[tuple[str, bytes]]

SUFFIX = ".style"
_ID_LETTERS = 12
#: Offered first once it has been downloaded, by when it has usually been learned as well.
_FAVOURITE = "chopin-mazurkas"
_STARTER = {
    "id": "starter",
    "name": STARTER_NAME,
    "description": "A few of the fiddle tunes, which are quick to learn",
    "credit": STARTER_CREDIT,
}


class Shelf:
    """Loads each collection once, and keeps it with all that it has learned."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._loaded: dict[str, Style] = {}
        self._locks: dict[str, threading.Lock] = {}

    def __contains__(self, name: str) -> bool:
        return name in (*BUILT_IN, _STARTER["id"], *self._stored())

    def get(self, name: str) -> Style:
        """The style or the uploaded score with this id."""
        if name not in self:
            raise HTTPException(
                404, f"There is no style or score {name!r} here. It may have been removed."
            )
        with self._locks.setdefault(name, threading.Lock()):
            if name == _STARTER["id"] and not Path(self.locate(name)).exists():
                save_style(starter_style(), self.locate(name), force=True)
            if name not in self._loaded:
                self._loaded[name] = learn(self.locate(name))
        return self._loaded[name]

    def piece(self, place: Place) -> Score:
        """One piece of a collection."""
        return self.get(place.collection).piece(place.piece)

    def locate(self, name: str) -> str:
        """What the command line calls a collection."""
        return name if name in BUILT_IN else str(self._folder / f"{name}{SUFFIX}")

    def add(self, kind: Kind, name: str, files: Files, metre: str | None) -> str:
        """Read and store uploaded files, or one saved style. The result is the new id."""
        if len(files) == 1 and files[0][0].lower().endswith(SUFFIX):
            saved = _opened(*files[0])
            style = replace(tidied_style(name, saved.pieces, ()), credit=saved.credit)
        else:
            style = learn_from_bytes(name, files, metre)
        stored = f"{kind}-{digest(style.digest.encode(), style.name.encode())[:_ID_LETTERS]}"
        save_style(style, self.locate(stored), force=True)
        self._loaded[stored] = style  # Unlike the file, it lists the skipped uploads.
        return stored

    def remove(self, name: str) -> None:
        """Delete an upload. Takes keep their notes, but can no longer be traced to it."""
        if name not in self._stored():
            raise RequestError(f"{name!r} is not one of your own styles or scores.")
        Path(self.locate(name)).unlink(missing_ok=True)
        self._loaded.pop(name, None)

    def listing(self) -> tuple[dict[str, Any], list[str]]:
        """The styles and scores, and a message for each that cannot be read."""
        built_in = [_STARTER | {"offline": True}, *built_in_styles()]
        styles = [{"id": style["name"], "own": False} | style for style in built_in]
        scores, problems = [], []
        for name in self._stored():
            try:
                found = self.get(name)
            except ReadError as error:
                problems.append(str(error))
                continue
            entry = {"id": name, "name": found.name}
            if name.startswith("style"):
                about = {"description": "Your own style", "credit": found.credit, "offline": True}
                styles.append(entry | about | {"own": True})
            else:
                scores.append(entry | {"pieces": [piece.name for piece in found.pieces]})
        return {"styles": styles, "scores": scores, "default_style": default_style()}, problems

    def _stored(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob(f"s*-*{SUFFIX}"))


def default_style() -> str:
    """The id of the style that a new user meets."""
    return _FAVOURITE if is_available_offline(_FAVOURITE) else _STARTER["id"]


def _opened(filename: str, data: bytes) -> Style:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        path.write_bytes(data)
        try:
            return load_style(path)
        except ReadError as error:
            raise ReadError(str(error).replace(str(path), filename)) from error
