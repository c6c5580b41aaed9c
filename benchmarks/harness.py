"""What a benchmark case is, and inputs that the cases share.

A case is a function in a module of `cases/`, marked with `@case`. It does its set-up and returns
the work to time: a function, or `command(...)` for a whole run of the command line. It may return
`(ours, peer)` to time a peer in the same run. Every case runs in a process of its own, in an
empty working folder. The first call is reported as "first", and the median of the later ones as
"warm". A `cold` case starts with an empty cache and is called once.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

import contrafact as cf
from contrafact.score import Bars, Notes, Score
from contrafact.score.model import common_resolution

DATA = Path(os.environ.get("CONTRAFACT_DATA", Path(__file__).parents[2] / "shared" / "data"))

Work = Callable[[], object]
SetUp = Callable[[], Work | tuple[Work, Work]]


class Case(NamedTuple):
    """`large` cases run only with --large. `repeats` is the most warm calls to make."""

    name: str
    interface: str
    set_up: SetUp
    guide_seconds: float | None
    cold: bool
    large: bool
    repeats: int
    peer: str


CASES: list[Case] = []
#: The process id of each studio that a case has started.
SERVERS: list[int] = []


def case(
    name: str,
    interface: str = "Python",
    *,
    guide_seconds: float | None = None,
    cold: bool = False,
    large: bool = False,
    repeats: int = 5,
    peer: str = "",
) -> Callable[[SetUp], SetUp]:
    """Register a case. `interface` is Python, command or studio, and `peer` names the peer."""

    def register(set_up: SetUp) -> SetUp:
        CASES.append(Case(name, interface, set_up, guide_seconds, cold, large, repeats, peer))
        return set_up

    return register


def command(*arguments: object) -> Work:
    """Work that runs `contrafact` with these arguments in a new process."""
    line = [sys.executable, "-m", "contrafact", *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True)


def long_score(style: str, bars: int) -> Score:
    """A score of this many bars: the style's pieces in its commonest layout, end to end."""
    learned = cf.learn(style)
    pieces = [piece for piece in learned.pieces if piece.metre == next(iter(learned.metres))]
    staves = np.bincount([len(piece.parts) for piece in pieces]).argmax()
    chosen: list[Score] = []
    for piece in pieces:
        full = np.flatnonzero(piece.bars.length == piece.ticks(piece.metre.crotchets))
        regular = len(full) and (np.diff(full) == 1).all() and 48 % piece.resolution == 0
        if regular and len(piece.parts) == staves and sum(len(p.bars) for p in chosen) < bars:
            chosen.append(piece.cut(full[0], full[-1] + 1))
    resolution, now, notes, tables = common_resolution(*chosen), 0, [], []
    while sum(map(len, tables)) < bars:
        piece = chosen[len(tables) % len(chosen)].at_resolution(resolution)
        notes.append(piece.notes.shifted(now))
        tables.append(piece.bars.replace(start=piece.bars.start + now))
        now += piece.end
    whole = Score(Notes.join(notes), Bars.join(tables), resolution, chosen[0].parts, name="long")
    return replace(whole.renumbered().opening(bars), partial=False)


def top_staff(score: Score) -> Score:
    """The score without its other staves."""
    return replace(
        score,
        notes=score.notes[score.notes.part == 0],
        parts=score.parts[:1],
        markings=tuple(mark for mark in score.markings if mark.part == 0),
    )


def score_folder(count: int) -> Path:
    """MusicXML files of keyboard pieces, transposed further each time that they run out."""
    names = ("chopin-mazurkas", "scarlatti-sonatas", "mozart-sonatas")
    pieces = [piece for name in names for piece in cf.learn(name).pieces]
    for index, piece in enumerate(islice(cycle(pieces), count)):
        cf.write(piece.moved_by_fifths(index // len(pieces)), f"scores/{index}.musicxml")
    return Path("scores")
