"""The TOML file from which a study is made, and the wording that it gets by default."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from contrafact.formats.text import text_of
from contrafact.study.manifest import Category, Design, Question, first_fault
from contrafact.support.errors import ReadError
from contrafact.support.files import read_bytes

MOST_STIMULI = 500
LONGEST_SECONDS = 900

_MAX_RECIPE_BYTES = 1 << 20
_USUAL_COUNT: dict[Design, int] = {"cat": 6, "original": 3}
type _Words = Annotated[str, Field(min_length=1)]
type _Count = Annotated[int, Field(ge=1, le=MOST_STIMULI)]

_CONSENT = """You will hear short pieces of music and answer questions about them.

The study keeps your answers and how long you took over them. It does not keep your network \
address, or anything else about you that you do not type in yourself.

Taking part is up to you. You may stop at any time, and the link Withdraw at the foot of each \
page deletes all your answers."""

_KINDS: dict[Category, str] = {
    "style": "Some are real examples of the style ({genre}).",
    "human": "Some are other music, composed by people.",
    "computer": "Some come from computer programs that learn from the style, and these are not "
    "all equally obvious.",
}
_RATING_TASK = """You will hear short excerpts, all played in the same mechanical way. {kinds}

For each, say which category you think it is from. Then rate, from 1 to 7, its stylistic \
success (how well it fits the style) and the pleasure that it gives you."""
_CHOOSING_TASK = """In each round you will hear a few pieces, all played in the same mechanical \
way. One is an original ({genre}), and the others are imitations.

Listen to them all, choose the one that you take for the original, and say how sure you are."""

_QUESTIONS = [
    {
        "name": "training",
        "text": "For how long have you played an instrument or sung?",
        "choices": ["Never", "Up to five years", "More than five years"],
    },
    {
        "name": "listening",
        "text": "How often do you listen to classical music?",
        "choices": ["Seldom or never", "Now and then", "Most weeks"],
    },
]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)


class _Question(Question, _Table):
    pass


class Sound(_Table):
    """How every stimulus is played. Lengths are in crotchets; what is left out suits the style."""

    length: Annotated[float, Field(ge=1)] | None = None
    fade: Annotated[float, Field(ge=0)] | None = None
    tempo: Annotated[float, Field(ge=10, le=600)] | None = None
    instrument: Annotated[int, Field(ge=1, le=128)] = 1
    soundfont: _Words | None = None


class Source(_Table):
    """Where some stimuli come from: named `scores`, a `method`, or else the style, at random."""

    name: _Words
    category: Category | None = None
    scores: list[_Words] = []
    count: _Count | None = None
    method: _Words | None = None
    templates: list[_Words] = []
    parameters: dict[str, Any] = {}
    adventure: float | None = None
    voices: int | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.scores and (self.method or self.count):
            raise ValueError("give either scores, or a method or a count")
        if self.scores and self.category is None:
            raise ValueError('add the category of these scores: "style", "human" or "computer"')
        composing = self.model_fields_set & {"templates", "parameters", "adventure", "voices"}
        if composing and not self.method:
            raise ValueError(f"{min(composing)} needs a method")
        if self.templates and self.count not in (None, len(self.templates)):
            raise ValueError("one piece is made on each template, so leave out count")
        implied: Category = "computer" if self.method else "style"
        if not self.scores and self.category not in (None, implied):
            raise ValueError(f"list its scores, or leave out category, which is then {implied}")
        self.category = self.category or implied
        return self


class Recipe(_Table):
    """A study as its researcher describes it. The manual gives the meaning of each setting."""

    design: Design
    style: _Words
    title: _Words = "A listening study"
    genre: _Words | None = None
    seed: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    metre: _Words | None = None
    consent: _Words = _CONSENT
    instructions: _Words | None = None
    contact: str = ""
    completion_code: str = ""
    examples: list[_Words] | None = None
    warm_up: bool | _Words = True
    sound: Sound = Sound()
    sources: list[Source] = []
    questions: list[_Question] = [_Question.model_validate(each) for each in _QUESTIONS]
    group_by: str = ""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        questions = [question.name for question in self.questions]
        for what, names in (("questions", questions), ("sources", [s.name for s in self.sources])):
            if len({name.casefold() for name in names}) < len(names):
                raise ValueError(f"give each of the {what} a name of its own")
        if self.group_by and self.group_by not in questions:
            raise ValueError(f"group_by must name a question: {', '.join(questions)}")
        categories = [source.category for source in self.sources]
        if self.sources and ("style" not in categories or len(set(categories)) < 2):
            raise ValueError("the sources need real pieces of the style, and something else")
        if self.design == "original" and categories.count("style") > 1:
            raise ValueError("this design takes its originals from one source; join them")
        if self.design == "original" and any(source.templates for source in self.sources):
            raise ValueError("in this design the originals are the templates; leave those out")
        return self

    def count_of(self, source: Source) -> int:
        """How many stimuli a source gives; for imitations of originals, how many in a round."""
        if self.design == "original" and source.category != "style":
            return source.count or 1
        return len(source.scores or source.templates) or source.count or _USUAL_COUNT[self.design]

    def wording(self, genre: str) -> str:
        """The instructions: the researcher's own, or those of the design."""
        present = {source.category for source in self.sources}
        kinds = " ".join(
            text.format(genre=genre) for name, text in _KINDS.items() if name in present
        )
        task = _RATING_TASK if self.design == "cat" else _CHOOSING_TASK
        return self.instructions or task.format(genre=genre, kinds=kinds)


def read_recipe(path: Path) -> Recipe:
    """Read and check a study's TOML file."""
    try:
        return Recipe.model_validate(tomllib.loads(text_of(read_bytes(path, _MAX_RECIPE_BYTES))))
    except ValidationError as error:
        raise ReadError(f"{path}: {first_fault(error)}.") from error
    except (ValueError, RecursionError) as error:
        raise ReadError(
            f"{path} is not valid TOML: {error}. Put text in straight quotes, "
            "and write paths with forward slashes."
        ) from error
