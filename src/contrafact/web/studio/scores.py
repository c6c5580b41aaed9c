"""The routes that show and export music: a take, its template, or some bars from the shelf."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from contrafact.api import viewing
from contrafact.api.checking import marks_of
from contrafact.api.ideas import idea_marks, pattern_places
from contrafact.api.writing import encode
from contrafact.render.engraving import USUAL_WIDTH, engrave
from contrafact.render.marks import Mark
from contrafact.score import Score
from contrafact.support.errors import RequestError
from contrafact.web.studio.actions import Studio
from contrafact.web.studio.requests import BarNumber, Length, Place
from contrafact.web.studio.sound import Synthesiser

_SOUND_TYPES = {"wav": "audio/wav", "flac": "audio/flac", "ogg": "audio/ogg", "mp3": "audio/mpeg"}
MEDIA_TYPES = {
    "musicxml": "application/vnd.recordare.musicxml+xml",
    "mxl": "application/vnd.recordare.musicxml",
    "mid": "audio/midi",
    "pdf": "application/pdf",
    "png": "image/png",
    "svg": "image/svg+xml",
    "csv": "text/csv",
    **_SOUND_TYPES,
}


class _Excerpt(Place):
    first_bar: BarNumber = 1
    numbering: BarNumber | None = None
    length: Length | None = None
    width: int = USUAL_WIDTH


def view_routes(studio: Studio) -> APIRouter:
    """Engraved scores, with what a page needs to follow them."""
    router = APIRouter()

    @router.get("/takes/{number}/view")
    def view_take(
        number: int, width: int = USUAL_WIDTH, marks: Literal["patterns", "check"] | None = None
    ) -> Response:
        score, drawn = studio.takes.score(number), []
        if marks == "patterns":
            drawn = idea_marks(score, studio.ideas(number), of_template=False)
        elif marks == "check":
            drawn = marks_of(studio.findings(number))
        return _view(score, width, drawn)

    @router.get("/takes/{number}/template/view")
    def view_template(
        number: int, width: int = USUAL_WIDTH, marks: Literal["patterns"] | None = None
    ) -> Response:
        template, ideas = _template(studio, number), studio.ideas(number) if marks else []
        return _view(template, width, idea_marks(template, ideas, of_template=True))

    @router.get("/takes/{number}/patterns")
    def list_patterns(number: int) -> list[dict[str, Any]]:
        score, template = studio.takes.score(number), studio.takes.template(number)
        return [
            {
                "label": idea.label,
                "colour": idea.colour,
                "template": pattern_places(template, idea.in_template),
                "piece": pattern_places(score, idea.in_piece),
            }
            for idea in studio.ideas(number)
        ]

    @router.get("/excerpt")
    def describe_excerpt(asked: Annotated[_Excerpt, Query()]) -> Response:
        return JSONResponse(viewing.describe_score(_excerpt(studio, asked)))

    @router.get("/excerpt/view")
    def view_excerpt(asked: Annotated[_Excerpt, Query()]) -> Response:
        return _view(_excerpt(studio, asked), asked.width, [])

    return router


def file_routes(studio: Studio, synthesiser: Synthesiser) -> APIRouter:
    """Scores as files, sound among them."""
    router = APIRouter()

    async def file(find: Callable[[], Score], stem: str, suffix: str, request: Request) -> Response:
        if suffix not in MEDIA_TYPES:
            raise HTTPException(404, f"That is not a format. Choose from {', '.join(MEDIA_TYPES)}.")
        score = await run_in_threadpool(find)
        if suffix in _SOUND_TYPES:
            data = await synthesiser.encode(score, suffix, request)
        else:
            data = await run_in_threadpool(encode, score, suffix)
        headers = {"Content-Disposition": f'attachment; filename="{stem}.{suffix}"'}
        return Response(data, media_type=MEDIA_TYPES[suffix], headers=headers)

    @router.get("/takes/{number}/file.{suffix}")
    async def export_take(
        number: int, suffix: str, request: Request, begin: int = 0, stop: int | None = None
    ) -> Response:
        def find() -> Score:
            return _stretch(studio.takes.score(number), begin, stop)

        return await file(find, f"take-{number}", suffix, request)

    @router.get("/takes/{number}/template/file.{suffix}")
    async def export_template(number: int, suffix: str, request: Request) -> Response:
        return await file(lambda: _template(studio, number), "template", suffix, request)

    @router.get("/excerpt/file.{suffix}")
    async def export_excerpt(
        asked: Annotated[_Excerpt, Query()], suffix: str, request: Request
    ) -> Response:
        return await file(lambda: _excerpt(studio, asked), "excerpt", suffix, request)

    return router


def _template(studio: Studio, number: int) -> Score:
    if (template := studio.takes.template(number)) is None:
        raise HTTPException(404, f"Take {number} has no template.")
    return template


def _stretch(score: Score, begin: int, stop: int | None) -> Score:
    count = len(score.bars)
    stop = count if stop is None else stop
    if not 0 <= begin < stop <= count:
        raise RequestError(f"begin and stop must rise from 0 to {count}, not {begin} to {stop}.")
    return score if stop - begin == count else score.cut(begin, stop)


def _excerpt(studio: Studio, asked: _Excerpt) -> Score:
    return studio.excerpt(asked, asked.first_bar, asked.length, asked.numbering)


def _view(score: Score, width: int, marks: list[Mark]) -> Response:
    pages = engrave(score, marks, width=width, heading=False)
    return JSONResponse(viewing.describe_score(score) | {"pages": pages})
