"""What clients send. No field is ever used as a path."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from contrafact.methods.outline import MAX_BARS

MAX_ALTERNATIVES = 8
USUAL_BARS = 16

Text = Annotated[str, Field(max_length=2000)]
Length = Annotated[int, Field(ge=1, le=MAX_BARS)]
BarNumber = Annotated[int, Field(ge=1, le=10**9)]


class Body(BaseModel):
    """A misspelt field is an error, so that it is not silently ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Place(Body):
    """A piece of a style or of an uploaded score, by their id and its name."""

    collection: Text
    piece: Text


class _Making(Body):
    method: Text | None = None
    voices: int | None = None
    adventure: float | None = None
    keep: list[Literal["harmony", "rhythm"]] = []
    seed: Annotated[int, Field(ge=0, le=2**53 - MAX_ALTERNATIVES)] | None = None  # Exact in JSON.
    count: Annotated[int, Field(ge=1, le=MAX_ALTERNATIVES)] = 1


class Compose(_Making):
    """A new piece. A `length` of None takes the template to its end."""

    style: Text
    template: Place | None = None
    first_bar: BarNumber = 1
    numbering: BarNumber | None = None
    length: Length | None = USUAL_BARS
    form: Text | None = None
    key: Text | None = None
    tempo: float | None = None
    loop: bool = False


class Choice(Body):
    """Printed bars, and parts such as `2` or `1.2`."""

    bars: list[BarNumber] = []
    parts: list[Text] = []


class Rework(_Making):
    """A new take from an old one. With no `redo`, what is empty in it is filled."""

    style: Text | None = None
    redo: Choice | None = None
    numbering: BarNumber | None = None
    redo_repeats: bool = False
    given: Text | None = None
    extend: Annotated[int, Field(ge=0, le=MAX_BARS)] = 0


class Visit(Body):
    """One step of undo: the take on show, and those that it is being compared with."""

    take: int
    alternatives: list[int] = []


class Session(Body):
    """Where the page was left."""

    settings: dict[Text, Text] = {}
    history: list[Visit] = []
    position: int = -1
