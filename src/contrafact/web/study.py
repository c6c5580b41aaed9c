"""The server of a listening study.

A listener holds a random token that their browser made. They can fetch only their own current
page and its recordings, by position: no reply carries a stimulus's id, source or file time, and
none carries an answer.
"""

import re
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from random import SystemRandom
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Request, Response

from contrafact.study import plans
from contrafact.study.manifest import audio_path, open_study
from contrafact.study.storage import Listener, Store
from contrafact.support.errors import ReadError, RequestError
from contrafact.web.application import create_app, mount_pages

_PAGES = Path(__file__).with_name("study_pages")
_MAX_BODY_BYTES = 1 << 20
#: The share of the recordings' length that must pass before an answer; clocks differ a little.
_LISTENING_SHARE = 0.9


async def _token(authorization: Annotated[str, Header()] = "") -> str:
    if not re.fullmatch(r"Bearer [0-9a-f]{32}", authorization):
        raise HTTPException(401, "Open the study's first page to begin.")
    return authorization.removeprefix("Bearer ")


async def _body(request: Request) -> bytes:
    return await request.body()


Token = Annotated[str, Depends(_token)]
Body = Annotated[bytes, Depends(_body)]


def study_app(folder: Path, *, names: Collection[str] = (), public: bool = False) -> FastAPI:
    """The application for the study in `folder`. `names` and `public` are as in `create_app`."""
    site = _Site(folder)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        site.store.close()

    routes = APIRouter(prefix="/api", lifespan=lifespan)
    for method, path, route in (
        ("GET", "/study", site.describe),
        ("PUT", "/listener", site.enrol),
        ("DELETE", "/listener", site.withdraw),
        ("GET", "/page", site.page),
        ("GET", "/pages/{page}/audio/{slot}", site.audio),
        ("GET", "/examples/{slot}", site.example),
        ("PUT", "/pages/{page}/answer", site.answer),
    ):
        routes.add_api_route(path, route, methods=[method], response_model=None)
    app = create_app("Listening study", max_body_bytes=_MAX_BODY_BYTES, names=names, public=public)
    app.include_router(routes)
    mount_pages(app, _PAGES)
    return app


class _Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.study = open_study(folder)
        self.seconds = {stimulus.id: stimulus.seconds for stimulus in self.study.stimuli}
        for clip in (*self.seconds, *self.study.sound_checks):
            if not (path := audio_path(folder, clip)).is_file():
                raise ReadError(f"{path} is missing. Restore it from a copy of the study.")
        self.store = Store(folder, self.study)

    def describe(self) -> dict[str, Any]:
        """What anyone may read before consenting."""
        shown = {
            "id",
            "design",
            "title",
            "genre",
            "consent",
            "instructions",
            "contact",
            "questions",
        }
        return self.study.model_dump(include=shown) | {
            "categories": self.study.categories,
            "note_counts": sorted(self.study.sound_checks.values()),
            "most_letters": plans.MOST_LETTERS,
        }

    def enrol(self, token: Token, simulated: bool = False) -> dict[str, Any]:
        """Consent. A program that stands in for a listener says that it is `simulated`."""
        plan = partial(plans.draw_plan, self.study, rng=SystemRandom())
        self.store.enrol(token, plan, simulated=simulated)
        return self.page(token)

    def withdraw(self, token: Token) -> dict[str, Any]:
        """Erase the listener's answers."""
        if listener := self.store.find(token):
            self.store.withdraw(listener)
        return {}

    def page(self, token: Token) -> dict[str, Any]:
        """The page that the listener has reached."""
        return self._view(self._listener(token))

    def audio(self, token: Token, page: int, slot: int) -> Response:
        """A recording on the listener's current page."""
        listener = self._listener(token)
        if page != listener.page or page == len(listener.plan.pages):
            raise HTTPException(409, "You have moved on from this page.")
        reply = self._recording(listener.plan.pages[page].clips, slot)
        self.store.note_fetch(listener, slot)
        return reply

    def example(self, token: Token, slot: int) -> Response:
        """An example that the listener has been introduced to."""
        listener = self._listener(token)
        return self._recording(plans.examples_at(self.study, listener.plan, listener.page), slot)

    def answer(self, token: Token, page: int, body: Body) -> dict[str, Any]:
        """Commit an answer, then give the next page. Sending it again changes nothing."""
        listener = self._listener(token)
        if not 0 <= page <= min(listener.page, len(listener.plan.pages) - 1):
            raise HTTPException(409, "You have not reached that page.")
        answer = plans.checked_answer(self.study, listener.plan.pages[page], body)
        if page == listener.page:
            self._check_listened(listener)
        if not self.store.record(listener, page, answer):
            raise HTTPException(
                409, "You had answered that page already. Your first answer stands."
            )
        return self._view(listener._replace(page=max(listener.page, page + 1)))

    def _listener(self, token: str) -> Listener:
        listener = self.store.find(token)
        if listener is None:
            raise HTTPException(401, "Open the study's first page to begin.")
        return listener

    def _recording(self, clips: list[str], slot: int) -> Response:
        if not 0 <= slot < len(clips):
            raise HTTPException(404, "There is no such recording.")
        return Response(audio_path(self.folder, clips[slot]).read_bytes(), media_type="audio/mpeg")

    def _check_listened(self, listener: Listener) -> None:
        clips = listener.plan.pages[listener.page].clips
        fetches = self.store.fetches(listener)
        needed = _LISTENING_SHARE * sum(self.seconds.get(clip, 0) for clip in clips)
        if len(fetches) < len(clips) or (clips and time.time() - min(fetches) < needed):
            raise RequestError("Listen to the end before you answer.")

    def _view(self, listener: Listener) -> dict[str, Any]:
        pages, at = listener.plan.pages, listener.page
        if at == len(pages):
            return {"kind": "done", "code": self.study.completion_code or listener.code}
        kinds = [page.kind for page in pages]
        view = {
            "page": at,
            "pages": len(pages),
            "kind": kinds[at],
            "number": kinds[: at + 1].count(kinds[at]),
            "of": kinds.count(kinds[at]),
            "clips": len(pages[at].clips),
            "examples": len(plans.examples_at(self.study, listener.plan, at)),
            "order": listener.plan.order,
        }
        if kinds[at] == "briefing" and (real := plans.disclosed(self.study, listener.plan)):
            view["disclosed"] = real[0]
        return view
