"""The pages that one listener goes through, and what counts as an answer to each."""

from random import Random
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from contrafact.study.manifest import (
    HIGHEST_CONFIDENCE,
    HIGHEST_RATING,
    Category,
    Study,
    first_fault,
)
from contrafact.support.errors import RequestError

type Kind = Literal["sound", "background", "examples", "practice", "briefing", "main"]

MOST_LETTERS = 5000
#: The three orders of Collins et al., which listeners get in turn.
QUESTION_ORDERS = (
    ("judged", "style", "pleasure"),
    ("style", "judged", "pleasure"),
    ("pleasure", "judged", "style"),
)

type _Text = Annotated[str, Field(max_length=MOST_LETTERS)]
type _Rating = Annotated[int, Field(ge=1, le=HIGHEST_RATING)]
type _Seconds = Annotated[float, Field(ge=0, le=1e9)]


class Page(NamedTuple):
    """A step, and the ids of the recordings on it. Listeners know those only by position."""

    kind: Kind
    clips: list[str]


class Plan(NamedTuple):
    """A listener's pages, and the order of their questions."""

    pages: list[Page]
    order: list[str]


def draw_plan(study: Study, number: int, rng: Random) -> Plan:
    """The plan of listener `number`: trials, and the pieces within them, in an order of its own."""

    def trials(role: Literal["practice", "main"]) -> list[Page]:
        pages = [Page(role, [each.id for each in trial]) for trial in study.trials(role)]
        for page in pages:
            rng.shuffle(page.clips)
        rng.shuffle(pages)
        return pages

    pages = [Page("sound", [rng.choice(list(study.sound_checks))])]
    if study.questions:
        pages.append(Page("background", []))
    pages.append(Page("examples", [stimulus.id for stimulus in study.in_role("example")]))
    if practice := trials("practice"):
        pages += [*practice, Page("briefing", [])]
    order = QUESTION_ORDERS[(number - 1) % len(QUESTION_ORDERS)] if study.design == "cat" else ()
    return Plan(pages + trials("main"), list(order))


def disclosed(study: Study, plan: Plan) -> tuple[int, str] | None:
    """The place, from 1, and the id of the warm-up excerpt that listeners are told is real."""
    real = {each.id for each in study.in_role("practice") if each.category == "style"}
    clips = [page.clips[0] for page in plan.pages if page.kind == "practice"]
    found = [(place, clip) for place, clip in enumerate(clips, 1) if clip in real]
    return found[0] if found and study.design == "cat" else None


def examples_at(study: Study, plan: Plan, page: int) -> list[str]:
    """The examples that a listener may replay once they have reached a page."""
    reached = {step.kind for step in plan.pages[: page + 1]}
    clips = [each.id for each in study.in_role("example")] if "examples" in reached else []
    if "briefing" in reached and (real := disclosed(study, plan)):
        clips.append(real[1])
    return clips


class _Answer(BaseModel):
    """`seconds` runs from the showing of the page to the answer, on the listener's clock."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
    seconds: _Seconds


class _Sound(_Answer):
    notes: int


class _Background(_Answer):
    background: dict[str, _Text]


class _Trial(_Answer):
    """`deciding_seconds` runs from the end of the required listening."""

    deciding_seconds: _Seconds
    plays: Annotated[int, Field(ge=1, le=100_000)]
    heard_before: bool
    comment: _Text = ""


class _Rated(_Trial):
    judged: Category
    style: _Rating
    pleasure: _Rating
    style_comment: _Text = ""


class _Chosen(_Trial):
    choice: Annotated[int, Field(ge=0)]
    confidence: Annotated[int, Field(ge=1, le=HIGHEST_CONFIDENCE)]


def checked_answer(study: Study, page: Page, body: bytes) -> dict[str, Any]:
    """An answer to a page, from JSON. One that is incomplete or out of range is refused."""
    models: dict[str, type[_Answer]] = {"sound": _Sound, "background": _Background}
    if page.kind in ("practice", "main"):
        models[page.kind] = _Rated if study.design == "cat" else _Chosen
    try:
        answer = models.get(page.kind, _Answer).model_validate_json(body)
    except ValidationError as error:
        raise RequestError(f"That answer cannot be taken. {first_fault(error)}.") from error
    if isinstance(answer, _Sound) and answer.notes != study.sound_checks[page.clips[0]]:
        raise RequestError("That is not the number of notes. Check your volume and listen again.")
    if isinstance(answer, _Background):
        _check_background(study, answer.background)
    if isinstance(answer, _Rated) and answer.judged not in study.categories:
        raise RequestError("Choose one of the categories on the page.")
    if isinstance(answer, _Chosen) and answer.choice >= len(page.clips):
        raise RequestError("Choose one of the pieces on the page.")
    return answer.model_dump()


def _check_background(study: Study, given: dict[str, str]) -> None:
    if given.keys() - {question.name for question in study.questions}:
        raise RequestError("Answer only the questions on the page.")
    for question in study.questions:
        text = given.get(question.name, "")
        unlisted = text and question.choices and text not in question.choices
        if unlisted or (question.required and not text.strip()):
            raise RequestError(f"Please answer: {question.text}")
