"""Takes: every piece that the studio has made or opened, numbered from 1.

Each has a folder. Its `take.json` is written last, so a take is there whole or not at all. The
folder of a removed take stays, empty, and so its number is never given out again.
"""

import contextlib
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from contrafact.api.origins import Origin
from contrafact.score import Score
from contrafact.score.packing import pack, unpack
from contrafact.support.errors import ReadError, WriteError
from contrafact.support.files import read_bytes, remove_temporary_files, write_atomically
from contrafact.web.studio.documents import MAX_STORED_BYTES, read_document, write_document
from contrafact.web.studio.requests import Choice
from contrafact.web.studio.steps import Step

_RECORD, _SCORE, _TEMPLATE = "take.json", "score", "template"


class Summary(BaseModel):
    """What a list of takes shows. An upload has no style, method or seed until it is reworked."""

    number: int = 0
    made: datetime = Field(default_factory=lambda: datetime.now(UTC))
    title: str
    action: str
    parent: int | None = None
    style: str | None = None
    method: str | None = None
    seed: int | None = None


class Take(Summary):
    """All about a take but its notes. Only its locks ever change."""

    steps: list[Step]
    template: str | None = None
    sources: list[Origin] = []
    changed: list[int] = []  # The bars that differ from its parent.
    given: list[int] = []  # The bars that are still as they were uploaded.
    notices: list[str] = []
    locks: Choice = Choice()


class Takes:
    """The takes in a folder. Threads, and other studios, may use it at the same time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._summaries: dict[int, dict[str, Any]] = {}
        for number in self._numbers():  # No later write visits the directory of an aborted take.
            remove_temporary_files(folder / str(number))

    def add(self, take: Take, score: Score, template: Score | None) -> int:
        """Store a take under the next number."""
        number = self._claim()
        for name, content in ((_SCORE, score), (_TEMPLATE, template)):
            if content is not None:
                write_atomically(self._path(number, name), pack(content), sync=True)
        self.update(take.model_copy(update={"number": number}))
        return number

    def update(self, take: Take) -> None:
        """Store a take's record."""
        write_document(self._path(take.number, _RECORD), take)

    def get(self, number: int) -> Take:
        """The record of a take."""
        return read_document(self._existing(number, _RECORD), Take)

    def score(self, number: int) -> Score:
        """The music of a take."""
        return unpack(read_bytes(self._existing(number, _SCORE), MAX_STORED_BYTES))

    def template(self, number: int) -> Score | None:
        """The bars whose form a take has, if it has a template."""
        path = self._existing(number, _TEMPLATE)
        return unpack(read_bytes(path, MAX_STORED_BYTES)) if path.exists() else None

    def remove(self, number: int) -> None:
        """Delete a take. Those made from it keep their own notes and commands."""
        self._existing(number, _RECORD)
        for name in (_RECORD, _SCORE, _TEMPLATE):
            self._path(number, name).unlink(missing_ok=True)

    def listing(self) -> tuple[list[dict[str, Any]], list[str]]:
        """The summaries, newest first, and a message for each take that cannot be read."""
        listed, problems = [], []
        for number in sorted(self._numbers(), reverse=True):
            path = self._path(number, _RECORD)
            if not path.exists():
                continue
            try:
                if number not in self._summaries:
                    self._summaries[number] = read_document(path, Summary).model_dump(mode="json")
                listed.append(self._summaries[number])
            except ReadError as error:
                problems.append(str(error))
        return listed, problems

    def _numbers(self) -> list[int]:
        return [int(path.name) for path in self._folder.glob("*") if path.name.isdecimal()]

    def _claim(self) -> int:
        number = max(self._numbers(), default=0)
        try:
            while True:
                number += 1
                with contextlib.suppress(FileExistsError):
                    (self._folder / str(number)).mkdir(parents=True)
                    return number
        except OSError as error:
            raise WriteError(f"Cannot save in {self._folder}: {error.strerror}.") from error

    def _path(self, number: int, name: str) -> Path:
        return self._folder / str(number) / name

    def _existing(self, number: int, name: str) -> Path:
        if not (0 < number < 2**63 and self._path(number, _RECORD).exists()):
            raise HTTPException(404, f"There is no take {number}. It may have been removed.")
        return self._path(number, name)
