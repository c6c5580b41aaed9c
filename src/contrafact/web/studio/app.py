"""The studio's HTTP API, as docs/http.md describes it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Query, Request
from starlette.datastructures import UploadFile

from contrafact import __version__
from contrafact.formats.limits import MAX_FILE_BYTES
from contrafact.formats.notation.xml_notes import xml_text
from contrafact.formats.reading import READABLE_SUFFIXES
from contrafact.methods.registry import METHOD_NAMES
from contrafact.support.errors import RequestError
from contrafact.web.application import create_app, mount_pages
from contrafact.web.studio.actions import Studio
from contrafact.web.studio.jobs import Job, Jobs
from contrafact.web.studio.requests import Choice, Compose, Place, Rework, Session
from contrafact.web.studio.scores import file_routes, view_routes
from contrafact.web.studio.shelf import SUFFIX, Kind, default_style
from contrafact.web.studio.sound import Synthesiser

MAX_UPLOAD_FILES = 5000
_LONGEST_WAIT_SECONDS = 30

Json = dict[str, Any]
Wait = Annotated[float, Query(ge=0, le=_LONGEST_WAIT_SECONDS)]


def studio_app(folder: Path, processes: int | None = None, *, warm: bool = False) -> FastAPI:
    """The studio for the work in a folder. Long work may use this many `processes`.

    If `warm`, it begins at once to learn the style that the page will ask for.
    """
    studio, jobs = Studio(folder), Jobs(processes)
    synthesiser = Synthesiser(apart=processes != 1)

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        synthesiser.start()
        if warm:
            _learning(studio, jobs, studio.session().settings.get("style") or default_style())
        yield
        jobs.stop()
        synthesiser.stop()

    app = create_app("contrafact studio", max_body_bytes=MAX_FILE_BYTES)
    for router in (
        APIRouter(lifespan=lifespan),
        _overview_routes(studio, jobs),
        _shelf_routes(studio, jobs),
        _take_routes(studio, jobs),
        view_routes(studio),
        file_routes(studio, synthesiser),
    ):
        app.include_router(router, prefix="/api")
    mount_pages(app, Path(__file__).with_name("pages"))
    return app


def _learning(studio: Studio, jobs: Jobs, name: str) -> Job:
    return jobs.start("learn", name, lambda: studio.learn(name), shared=True)


def _overview_routes(studio: Studio, jobs: Jobs) -> APIRouter:
    router = APIRouter()

    @router.get("/studio")
    def overview() -> Json:
        (shelf, unread), (takes, damaged) = studio.shelf.listing(), studio.takes.listing()
        return shelf | {
            "version": __version__,
            "folder": xml_text(studio.folder),
            "methods": METHOD_NAMES,
            "upload": {"suffixes": [*READABLE_SUFFIXES, SUFFIX], "max_bytes": MAX_FILE_BYTES},
            "takes": takes,
            "jobs": [job.report() for job in jobs.running()],
            "session": studio.session(),
            "problems": unread + damaged,
        }

    @router.put("/session", status_code=204)
    def save_session(session: Session) -> None:
        studio.save_session(session)

    @router.get("/jobs/{name}")
    def follow_job(name: str, wait: Wait = 0) -> Json:
        return jobs.get(name).report(wait)

    @router.delete("/jobs/{name}")
    def cancel_job(name: str) -> Json:
        job = jobs.get(name)
        job.end("cancelled")
        return job.report()

    return router


def _shelf_routes(studio: Studio, jobs: Jobs) -> APIRouter:
    router = APIRouter()

    @router.post("/shelf", status_code=202)
    async def upload(request: Request, kind: Kind, name: str, metre: str | None = None) -> Json:
        async with request.form(max_files=MAX_UPLOAD_FILES) as form:
            parts = [part for part in form.getlist("files") if isinstance(part, UploadFile)]
            files = [(part.filename or "", await part.read()) for part in parts]
        if not files:
            raise RequestError("Send one score or more, as the multipart field `files`.")

        def work() -> Json:
            stored = studio.shelf.add(kind, name, files, metre or None)
            return {"id": stored, "pieces": [p.name for p in studio.shelf.get(stored).pieces]}

        return jobs.start("upload", kind, work).report()

    @router.post("/shelf/{name}/learn", status_code=202)
    def learn(name: str, wait: Wait = 0) -> Json:
        return _learning(studio, jobs, name).report(wait)

    @router.delete("/shelf/{name}", status_code=204)
    def remove_upload(name: str) -> None:
        studio.shelf.remove(name)

    return router


def _take_routes(studio: Studio, jobs: Jobs) -> APIRouter:
    router = APIRouter()

    @router.post("/compose", status_code=202)
    def compose(request: Compose, wait: Wait = 0) -> Json:
        job = jobs.start("compose", request.style, lambda: {"takes": studio.compose(request)})
        return job.report(wait)

    @router.post("/takes", status_code=201)
    def open_score(place: Place) -> Json:
        return studio.describe(studio.open(place))

    @router.get("/takes/{number}")
    def describe(number: int) -> Json:
        return studio.describe(number)

    @router.delete("/takes/{number}", status_code=204)
    def remove_take(number: int) -> None:
        studio.takes.remove(number)

    @router.put("/takes/{number}/locks", status_code=204)
    def lock(number: int, locks: Choice) -> None:
        studio.lock(number, locks)

    @router.post("/takes/{number}/rework", status_code=202)
    def rework(number: int, request: Rework, wait: Wait = 0) -> Json:
        job = jobs.start("rework", str(number), lambda: {"takes": studio.rework(number, request)})
        return job.report(wait)

    @router.post("/takes/{number}/check", status_code=202)
    def check(number: int, wait: Wait = 0) -> Json:
        studio.takes.get(number)
        job = jobs.start(
            "check", str(number), lambda: studio.findings(number).to_dict(), shared=True
        )
        return job.report(wait)

    return router
