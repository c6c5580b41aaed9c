"""What the studio does: each action is a call of the API, whose result is stored as a take."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from contrafact.api import reworking, viewing
from contrafact.api.checking import check
from contrafact.api.composing import compose_many
from contrafact.api.describing import describe_style
from contrafact.api.filling import fill_many
from contrafact.api.ideas import Idea, pair_patterns
from contrafact.api.origins import carried_origins, changed_bars, origins_of
from contrafact.api.preparing import make_ready
from contrafact.evaluation.checks import Check
from contrafact.formats.limits import check_limit
from contrafact.formats.notation.xml_notes import xml_text
from contrafact.methods.composition import Composition
from contrafact.methods.outline import MAX_BARS
from contrafact.methods.registry import find_method
from contrafact.score import Score
from contrafact.support.errors import ReadError, RequestError
from contrafact.support.progress import collecting_notices
from contrafact.support.wording import counted, named_bars
from contrafact.web.studio.documents import LaterFormatError, read_document, write_document
from contrafact.web.studio.requests import Choice, Compose, Place, Rework, Session
from contrafact.web.studio.shelf import Shelf
from contrafact.web.studio.steps import Step, command_lines, stated
from contrafact.web.studio.takes import Take, Takes

_TAKES_KEPT_ANALYSED = 16


class Studio:
    """The work in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.shelf = Shelf(self.folder / "shelf")
        self.takes = Takes(self.folder / "takes")
        self.findings = lru_cache(_TAKES_KEPT_ANALYSED)(self._findings)
        self.ideas = lru_cache(_TAKES_KEPT_ANALYSED)(self._ideas)
        self.save_session(self.session())  # A folder that cannot be used is refused at once.

    def session(self) -> Session:
        """Where the page was left. This holds no music, so a lost one starts afresh."""
        try:
            return read_document(self.folder / "studio-session.json", Session)
        except LaterFormatError:
            raise
        except ReadError:
            return Session()

    def save_session(self, session: Session) -> None:
        """Remember where the page is."""
        write_document(self.folder / "studio-session.json", session)

    def learn(self, name: str) -> dict[str, Any]:
        """Make a style ready to compose in, and describe it."""
        style = self.shelf.get(name)
        style.derived("ready", lambda: make_ready(style))
        return {"id": name} | describe_style(style)

    def excerpt(
        self, place: Place, first_bar: int, length: int | None, numbering: int | None
    ) -> Score:
        """Some bars of a piece on the shelf."""
        score = self.shelf.piece(place)
        return _showable(score.excerpt(*viewing.select_bars(score, first_bar, length, numbering)))

    def compose(self, request: Compose) -> list[int]:
        """Compose, and return the number of each new take."""
        style = self.shelf.get(request.style)
        template = self.shelf.piece(request.template) if request.template else None
        longest = max(piece.bar_count for piece in style.pieces)
        options = stated(
            **_extent(request, template, longest),
            **request.model_dump(
                include={"method", "key", "tempo", "voices", "keep", "loop", "adventure"}
            ),
        )
        batch, numbers = request.model_dump(include={"seed", "count"}), []
        for piece in _gathered(lambda: compose_many(style, template, **batch, **options)):
            step = Step(command="compose", style=request.style, score=request.template)
            step.options = options | {"seed": piece.seed}
            frame = None if "form" in options else piece.template
            take = Take(
                title=piece.score.title,
                action=counted(piece.score.bar_count, "new bar"),
                steps=[step],
                template=frame.label if frame else None,
                sources=origins_of(piece, request.style),
                **_credits(piece, request.style),
            )
            numbers.append(self.takes.add(take, piece.score, frame))
        return numbers

    def open(self, place: Place) -> int:
        """Make a take of a piece on the shelf, to be reworked."""
        score = _showable(self.shelf.piece(place))
        step = Step(command="convert", score=place)
        take = Take(title=score.title or score.name, action="Opened", steps=[step])
        take.given = sorted(set(viewing.bar_numbers(score).tolist()))
        return self.takes.add(take, score, None)

    def rework(self, number: int, request: Rework) -> list[int]:
        """Redo, fill, harmonise or continue a take, and return the number of each new one."""
        parent, before = self.takes.get(number), self.takes.score(number)
        name = request.style or parent.style
        if name is None:
            raise RequestError(f"Take {number} has no style yet. Choose one to rework it in.")
        options = _fill_options(request, parent, before, name)
        saved = reworking.as_saved(before, f"take-{number}.musicxml")
        style, batch = self.shelf.get(name), request.model_dump(include={"seed", "count"})
        made = [
            (_successor(parent, before, piece, name, options), piece.score)
            for piece in _gathered(lambda: fill_many(style, saved, **batch, **options))
        ]
        template = self.takes.template(number)
        return [self.takes.add(take, score, template) for take, score in made]

    def lock(self, number: int, locks: Choice) -> None:
        """Set the bars and parts that reworking leaves alone."""
        reworking.check_choice(self.takes.score(number), locks.bars, locks.parts)
        self.takes.update(self.takes.get(number).model_copy(update={"locks": locks}))

    def describe(self, number: int) -> dict[str, Any]:
        """A take, with the commands that make it."""
        take = self.takes.get(number)
        lines = command_lines(take.steps, number, lambda name: xml_text(self.shelf.locate(name)))
        return take.model_dump(mode="json", exclude={"steps"}) | {
            "sources": [origin._asdict() for origin in take.sources],
            "commands": lines,
            "command": " &&\n".join(map(shlex.join, lines)),
        }

    def _findings(self, number: int) -> Check:
        name, score = self.takes.get(number).style, self.takes.score(number)
        if name is None or name not in self.shelf:
            return check(score)
        return check(score, self.shelf.get(name), template=self.takes.template(number))

    def _ideas(self, number: int) -> list[Idea]:
        return pair_patterns(self.takes.score(number), self.takes.template(number))


def _showable(score: Score) -> Score:
    check_limit(len(score.bars), MAX_BARS, "bars", score.label)
    return score


def _extent(request: Compose, template: Score | None, longest: int) -> dict[str, str]:
    """The `bars` or the `form` that gives the piece its length."""
    if request.form and request.form.strip():
        return {"form": " ".join(request.form.split())}
    if template is not None:
        bars = viewing.select_bars(template, request.first_bar, request.length, request.numbering)
        return {"bars": str(bars)}
    if request.length is None:
        return {}
    return (
        {"bars": f"1-{request.length}"}
        if request.length <= longest
        else {"form": f"A{request.length}"}
    )


def _fill_options(request: Rework, parent: Take, score: Score, style: str) -> dict[str, Any]:
    locks, bars, parts = parent.locks, None, None
    if request.redo is not None:
        redo = request.redo
        bars, parts = reworking.unlocked(
            score, redo.bars, redo.parts, locks.bars, locks.parts, request.numbering
        )
    inherited = parent.method and parent.style == style and find_method(parent.method).complete
    return stated(
        redo_bars=bars,
        redo_parts=parts,
        redo_repeats=request.redo_repeats,
        extend=request.extend or None,
        voices=request.voices,
        given=request.given,
        keep=request.keep,
        method=request.method or (parent.method if inherited else None),
        adventure=request.adventure,
    )


def _successor(
    parent: Take, before: Score, piece: Composition, style: str, options: dict[str, Any]
) -> Take:
    """The record of a reworking, which inherits all that it did not change."""
    after, locks = piece.score, parent.locks
    changed = changed_bars(before, after)
    if broken := set(changed).intersection(locks.bars):
        raise RequestError(
            f"That would change bar {min(broken)}, which is locked. Unlock it first."
        )
    same_parts = len(before.parts) == len(after.parts)
    parts = [part["id"] for part in viewing.list_parts(after) if same_parts]
    origins = origins_of(piece, style)
    step = Step(command="fill", style=style, options=options | {"seed": piece.seed})
    return Take(
        title=parent.title,
        action=_describe(options),
        parent=parent.number,
        steps=[*parent.steps, step],
        template=parent.template,
        sources=carried_origins(before, parent.sources, after, origins),
        changed=changed,
        given=sorted(set(parent.given).difference(changed)),
        locks=Choice(bars=locks.bars, parts=[part for part in locks.parts if part in parts]),
        **_credits(piece, style),
    )


def _describe(options: dict[str, Any]) -> str:
    phrases: dict[str, Callable[[Any], str]] = {
        "redo_bars": lambda bars: f"{named_bars(bars)} redone",
        "redo_parts": "in part {}".format,
        "voices": "set in {} voices".format,
        "extend": lambda count: f"{counted(count, 'bar')} added",
    }
    done = [phrase(options[name]) for name, phrase in phrases.items() if name in options]
    return ", ".join(done).capitalize() or "Filled"


def _gathered(make: Callable[[], Iterable[Composition]]) -> list[Composition]:
    """The pieces, each with its own notices and those about them all. Cancelling keeps none."""
    with collecting_notices() as notices:
        pieces = list(make())
    shared = [text for text in notices if not any(text in piece.notices for piece in pieces)]
    return [replace(piece, notices=(*shared, *piece.notices)) for piece in pieces]


def _credits(piece: Composition, style: str) -> dict[str, Any]:
    return {"style": style, "method": piece.method, "seed": piece.seed, "notices": piece.notices}
