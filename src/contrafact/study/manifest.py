"""A study's folder, and `study.json`, which says what the study is.

    study.json      the `Study` below
    audio/ID.mp3    what listeners hear
    scores/         the stimuli as notation, for the researcher alone
    answers.sqlite  see `storage`

Every later release must open this. Add only fields that have defaults; for anything else, raise
`FORMAT` and go on reading the older layouts.
"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, Field, ValidationError

from contrafact.formats.text import text_of
from contrafact.support.errors import ReadError
from contrafact.support.files import read_bytes

FORMAT = 1
MANIFEST_NAME = "study.json"
HIGHEST_RATING = 7
HIGHEST_CONFIDENCE = 5

type Design = Literal["cat", "original"]
#: A piece of the style itself, any other piece by a person, or a program's.
type Category = Literal["style", "human", "computer"]
type Role = Literal["main", "practice", "example"]
type Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]{0,39}$")]

CATEGORIES: tuple[Category, ...] = get_args(Category.__value__)

_MAX_MANIFEST_BYTES = 32 << 20


class Question(BaseModel):
    """A background question: one of `choices`, or free text if there are none."""

    name: Name
    text: str
    choices: list[str] = []
    required: bool = False


class Stimulus(BaseModel):
    """An excerpt. In the design `original`, those with the same `trial` are heard together.

    `piece` names a real piece, or the template of a composed one.
    """

    id: Name
    role: Role
    source: str
    category: Category
    seconds: float
    trial: str = ""
    piece: str = ""
    method: str = ""
    seed: int | None = None
    notices: list[str] = []
    attributes: dict[str, float] = {}


class Study(BaseModel):
    """Everything that is fixed when a study is made.

    `sound_checks` gives the number of notes in each recording of the sound check. `recipe` and
    `learned_from` are a record for the researcher, and are not read back.
    """

    format: int = FORMAT
    id: str
    made_by: str
    design: Design
    title: str
    genre: str
    consent: str
    instructions: str
    contact: str = ""
    completion_code: str = ""
    questions: list[Question] = []
    group_by: str = ""
    stimuli: list[Stimulus]
    sound_checks: dict[Name, int]
    learned_from: list[str] = []
    recipe: dict[str, Any] = {}

    def in_role(self, role: Role) -> list[Stimulus]:
        """The stimuli of the main task, of the warm-up or of the introduction."""
        return [stimulus for stimulus in self.stimuli if stimulus.role == role]

    def trials(self, role: Role) -> list[list[Stimulus]]:
        """What is heard together on a page, for each page of the main task or the warm-up."""
        pages: dict[str, list[Stimulus]] = {}
        for stimulus in self.in_role(role):
            pages.setdefault(stimulus.trial or stimulus.id, []).append(stimulus)
        return list(pages.values())

    @property
    def categories(self) -> list[Category]:
        """The categories that listeners choose from: those that the main task has."""
        present = {stimulus.category for stimulus in self.in_role("main")}
        return [category for category in CATEGORIES if category in present]


def audio_path(folder: Path, clip: str) -> Path:
    """Where the recording of a stimulus or a sound check is."""
    return folder / "audio" / f"{clip}.mp3"


def score_path(folder: Path, stimulus: str) -> Path:
    """Where a stimulus is in notation."""
    return folder / "scores" / f"{stimulus}.musicxml"


def open_study(folder: Path) -> Study:
    """Read a study's description."""
    path = folder / MANIFEST_NAME
    if not path.is_file():
        raise ReadError(
            f"{folder} is not a study: it has no {MANIFEST_NAME}. "
            "Give the folder that `contrafact study new` made."
        )
    try:
        document = json.loads(text_of(read_bytes(path, _MAX_MANIFEST_BYTES)))
        check_format(document["format"], path)
        return Study.model_validate(document)
    except ValidationError as error:
        raise ReadError(f"{path}: {first_fault(error)}. Restore it from a copy.") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ReadError(f"{path} is damaged ({error}). Restore it from a copy.") from error


def check_format(version: int, path: Path) -> None:
    """Refuse a file from a later release."""
    if version > FORMAT:
        raise ReadError(
            f"{path} is in format {version}, and this release reads up to {FORMAT}. "
            "Upgrade contrafact."
        )


def first_fault(error: ValidationError) -> str:
    """Where a document first departs from its model, counting from 1, and how."""
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place = " ".join(str(step + 1 if isinstance(step, int) else step) for step in fault["loc"])
    text = {
        "extra_forbidden": "there is no such setting; check its spelling",
        "missing": "this is missing; add it",
    }.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return f"{place}: {text}" if place else text
