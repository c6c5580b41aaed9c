"""Inventing a subject that works at every one of its entries.

Subjects are drawn from the model of phrase heads, each heard against its own entries as it grows.
Each in turn is then written in at all the entries, where it must keep the rules with itself in
stretto and with whatever is planned already. The first that fits everywhere stays, as planned notes
for the search to write round.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from contrafact.methods.voices.answers import NEVER, OTHER_LEVEL, ways_of
from contrafact.methods.voices.canons import canon_of
from contrafact.methods.voices.canvas import Canvas, in_scale, step_of
from contrafact.methods.voices.entries import BEND_OF_LEAP, Entry, Point
from contrafact.methods.voices.kernels.fitting import DELAY, LEAST_NOTES, place_subject
from contrafact.methods.voices.kernels.heads import is_refused
from contrafact.methods.voices.kernels.records import ATTACK, BEAT, FREE, LINE, REST
from contrafact.methods.voices.model import Model, Singer, settled_plans
from contrafact.support.arrays import Array, Floats, Ints

#: Subjects are drawn so many at a time. Those of one pool tend to share their first notes.
_POOL = 24
#: For each pool, the price at which a subject is good enough, and how sharply it is drawn.
_POOLS = (*[(OTHER_LEVEL, 1.0)] * 3, *[(0.3, 0.85)] * 3, *[(0.6, 0.7)] * 4, *[(1.0, 0.6)] * 10)
#: After the first, there is a pool for so many of the singer's particles.
_PARTICLES_A_POOL = 7
#: A pitch is given up if nothing fits in so many pools.
_PATIENCE = 7
#: If no subject can start on the planned pitch, the whole point moves by so many steps.
_SHIFTS = (0, -2, 2, -3, 3)
#: A subject may run this far past the length of the one that it replaces.
_SLACK_CELLS = 3 * BEAT
_CONTEXT = 2 * BEAT
#: The prices of leaving an entry out.
_DROPPED, _INNER_DROPPED = 1.0, 0.06


class Statement(NamedTuple):
    """An entry as it was written: its cells, its first pitch, and whether it is a tonal answer."""

    voice: int
    start: int
    stop: int
    pitch: int
    tonal: bool


def _room(
    canvas: Canvas, entry: Entry, cells: int, keeps_rhythm: bool, reserved: Sequence[Entry]
) -> int:
    """The cell before which an entry's last note must start."""
    reach = cells * (1 + keeps_rhythm) + max(entry.delay, 0) + BEAT
    span = slice(entry.cell + 1, entry.cell + reach)
    taken = canvas.pitch[span, entry.voice] != FREE
    if not keeps_rhythm:
        taken |= canvas.attack[span, entry.voice] != FREE
    for other in reserved:
        if other.voice == entry.voice and other.cell > entry.cell:
            taken[other.cell - span.start :] = True
    free = int(taken.argmax()) if taken.any() else len(taken)
    return entry.cell + 1 + max(free - (0 if keeps_rhythm else BEAT // 2 - 1), 0)


class _Stage:
    """The part of a canvas where a subject enters, and the best placing found so far."""

    def __init__(
        self, canvas: Canvas, point: Point, stops: list[int], model: Model, keeps_rhythm: bool
    ) -> None:
        self.canvas, self.point, self.model = canvas, point, model
        entries = point.entries
        self.stops, self.keeps_rhythm = stops, keeps_rhythm
        self.begin = max(min(entry.cell for entry in entries) - _CONTEXT, 0)
        self.part = canvas.part(slice(self.begin, max(self.stops) + _CONTEXT))
        self.table = np.array(
            [
                (
                    entry.voice,
                    entry.cell - self.begin,
                    stop - self.begin,
                    entry.delay,
                    entry.notes,
                    keeps_rhythm,
                )
                for entry, stop in zip(entries, self.stops, strict=True)
            ]
        )
        home = int(canvas.times["home"][entries[0].cell])
        self.steps = step_of(np.arange(128), home)
        self.moves, self.delays, self.prices = self._price_ways(home)
        self.blank = settled_plans(self.part)
        if keeps_rhythm:
            self.blank["attack"][self.part.attack == ATTACK] = ATTACK
        self.plans, self.broken = self.blank.copy(), np.stack([model.broken(self.part)] * 2)
        self.lines, self.spelling = np.zeros(canvas.voices, dtype=LINE), model.spelling(canvas)
        self.ends = np.zeros(len(entries), dtype=np.int64)
        self.price, self.best = _DROPPED * len(entries), (self.blank, self.ends.copy(), 0)

    def _price_ways(self, home: int) -> tuple[Array, Ints, dict[int, Floats]]:
        """Every entry's transpositions and delays; their prices for subjects of each bend."""
        point = self.point
        ways = [ways_of(entry.steps, point.pitch, home) for entry in point.entries]
        shape = len(ways), max(len(one.prices) for one in ways)
        moves, delays = np.zeros((*shape, 2, 128), np.int8), np.zeros(shape, np.int64)
        prices, bends = np.full(shape, NEVER), np.zeros(shape, np.int64)
        for index, one in enumerate(ways):
            row = index, slice(len(one.prices))
            moves[row], delays[row], prices[row], bends[row] = one
        tonal = np.array([[entry.tonal] for entry in point.entries])
        dropped = np.array([[_INNER_DROPPED if e.inner else _DROPPED] for e in point.entries])
        prices[(prices > dropped) | ((delays != 0) & self.keeps_rhythm)] = NEVER
        if point.subject is None:
            prices[0, (bends[0] != 0) | (delays[0] != 0)] = dropped[0] = NEVER
        lists = {
            bend: np.hstack(
                [np.where((bends == 0) | tonal & (bends == bend), prices, NEVER), dropped]
            )
            for bend in (-1, 0, 1)
        }
        return moves, delays + self.table[:, [DELAY]], lists

    def audition(self, subject: Array) -> None:
        """Try a subject, and remember it if it is the best yet."""
        second = subject[subject > REST][1]
        leap = int(self.steps[second] - self.steps[self.point.pitch])
        price = place_subject(
            self.blank, self.plans, self.part.times, subject, self.table, self.moves, self.delays,
            self.prices[BEND_OF_LEAP.get(leap, 0)], self.price, self.spelling,
            self.lines, self.broken, self.ends,
        )  # fmt: skip
        if price < self.price:
            self.price, self.best = price, (self.plans.copy(), self.ends.copy(), leap)

    @property
    def is_taken(self) -> bool:
        """Whether any subject has fitted anywhere."""
        return bool(self.best[1].any())

    def commit(self) -> Iterator[Statement]:
        """Write the best placing on the canvas."""
        plans, ends, leap = self.best
        for entry, end in zip(self.point.entries, ends.tolist(), strict=True):
            if end:
                cells = plans[entry.cell - self.begin : end, entry.voice]
                here = slice(entry.cell, self.begin + end), entry.voice
                self.canvas.pitch[here], self.canvas.attack[here] = cells["pitch"], cells["attack"]
                first, second = cells["pitch"][cells["attack"] == ATTACK][:2].tolist()
                tonal = bool(self.steps[second] - self.steps[first] != leap)
                yield Statement(entry.voice, entry.cell, self.begin + end, first, tonal)


def _pools(stage: _Stage, singer: Singer) -> Iterator[tuple[list[Array], float]]:
    """Pools of distinct new subjects, as the pitch of each attack; and the price to be met."""
    point, leader = stage.point, stage.point.entries[0]
    voice = np.array([leader.voice])
    line = stage.canvas.part(slice(leader.cell, leader.cell + 16 * BEAT + point.cells), voice)
    line.pitch[0], line.attack[0], line.times["cadence"] = point.pitch, ATTACK, 0
    cells = min(stage.stops[0] - leader.cell, point.cells + _SLACK_CELLS + 1)
    local = tuple(entry._replace(cell=entry.cell - stage.begin) for entry in point.entries)
    stops, affinity = [stop - stage.begin for stop in stage.stops], singer.model.tables["affinity"]
    canon = canon_of(
        stage.part, point._replace(entries=local), stops, cells, affinity, stage.keeps_rhythm
    )
    plans = line.plans()

    def is_fresh(subject: Array) -> bool:
        return not is_refused(subject[subject > REST][:LEAST_NOTES], canon.steps, canon.demands)

    for enough, sharpness in _POOLS[: 1 + singer.particles // _PARTICLES_A_POOL]:
        if stage.price < enough:
            return
        soloist = singer._replace(sharpness=sharpness * singer.sharpness)
        pool = soloist.draw(line, plans, slice(cells), _POOL, canon)[..., 0]
        number = np.cumsum(pool > REST, axis=1)
        pool[number > leader.notes] = REST
        distinct = {row.tobytes(): row for row in pool[number[:, -1] >= LEAST_NOTES]}
        yield list(filter(is_fresh, distinct.values())), enough


def _invent(stage: _Stage, singer: Singer) -> None:
    """Audition new subjects until one is good enough, asking less as the pools go by."""
    for drawn, (pool, enough) in enumerate(_pools(stage, singer), 1):
        for subject in pool:
            stage.audition(subject)
            if stage.price < enough:
                return
        if drawn == _PATIENCE and not stage.is_taken:
            return


def _led_by_first(point: Point, canvas: Canvas, shift: int) -> Point:
    """The point `shift` steps higher, reckoned from its first entry, in that voice's range."""
    leader, home = point.entries[0], int(canvas.times["home"][point.entries[0].cell])
    step = step_of(np.array(point.pitch), home) + leader.steps + shift
    moved = int(in_scale(step, home)) if leader.steps + shift else point.pitch
    pitch = canvas.nearest(leader.voice, moved)
    entries = (
        entry._replace(steps=entry.steps - leader.steps, delay=entry.delay - leader.delay)
        for entry in point.entries
    )
    return point._replace(entries=tuple(entries), pitch=pitch)


def state_subject(
    canvas: Canvas,
    point: Point,
    singer: Singer,
    points: Sequence[Point],
    *,
    keeps_rhythm: bool = False,
) -> list[Statement]:
    """Write a point's subject, or a new one, at the entries where it fits.

    It leaves room for the entries of the other `points`.
    """
    entries = tuple(e for e in point.entries if canvas.pitch[e.cell, e.voice] == FREE)
    if len(entries) < 1 + (point.subject is None):
        return []
    point = point._replace(entries=entries)
    others = [*entries, *(e for other in points for e in other.entries if not e.inner)]

    def staged(point: Point, cells: int) -> _Stage:
        stops = [_room(canvas, entry, cells, keeps_rhythm, others) for entry in point.entries]
        return _Stage(canvas, point, stops, singer.model, keeps_rhythm)

    if point.subject is not None:
        stage = staged(point, len(point.subject))
        stage.audition(point.subject)
    else:
        for shift in _SHIFTS:
            stage = staged(_led_by_first(point, canvas, shift), point.cells + _SLACK_CELLS + 1)
            _invent(stage, singer)
            if stage.is_taken:
                break
    statements = list(stage.commit())
    canvas.tie()
    return statements
