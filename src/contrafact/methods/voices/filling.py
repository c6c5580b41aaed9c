"""Filling a plan: subjects first, then the free notes, then a second look at any fault."""

from collections.abc import Sequence

import numpy as np

from contrafact.methods.voices.canvas import Canvas
from contrafact.methods.voices.echoes import sing_echo
from contrafact.methods.voices.exposition import state_subjects
from contrafact.methods.voices.kernels.fitting import LEAST_NOTES
from contrafact.methods.voices.kernels.records import ATTACK, BEAT, FREE, REST
from contrafact.methods.voices.model import Singer
from contrafact.methods.voices.plan import Plan
from contrafact.methods.voices.subjects import Statement

#: What a second search keeps: all that was planned; only the heads of the entries; all of those but
#: one; or only what is firm.
_ALL, _HEADS, _MOST_HEADS, _FIRM = range(4)
#: Each attempt at mending a fault: the beats before it to redo, how many times the particles, and
#: what it keeps.
_MENDINGS = (
    (3, 2, _ALL), (5, 4, _ALL), (4, 2, _HEADS), (7, 4, _HEADS),
    (3, 2, _MOST_HEADS), (4, 2, _MOST_HEADS), (6, 4, _FIRM), (9, 6, _FIRM),
)  # fmt: skip
_MOST_FAULTS_MENDED = 60
#: What a passage keeps each time that it is redone.
_REDOINGS = (_ALL, _HEADS, _HEADS, _HEADS, _HEADS, _MOST_HEADS, _FIRM)
_CONTEXT = 12 * BEAT


def _reopen(canvas: Canvas, plan: Canvas, start: int, stop: int) -> None:
    """Put the notes that begin in some cells back as they are in the plan."""
    onsets = canvas.onsets()
    undone = (onsets >= start) & (onsets < stop) & (canvas.pitch != REST)
    canvas.take(plan, undone)
    canvas.tie()


class Draft:
    """A plan, filled. Its `canvas` may be changed by `redo`."""

    def __init__(self, plan: Plan, singer: Singer) -> None:
        self._plan, self._singer = plan, singer
        self._begin()

    def _begin(self) -> None:
        plan, singer = self._plan, self._singer
        self.canvas = canvas = plan.canvas.part()
        self._stated = state_subjects(canvas, plan.points, singer, keeps_rhythm=plan.keeps_rhythm)
        self._planned, self._firm = canvas.part(), plan.firm.part()
        self._redone = np.zeros(len(canvas), dtype=np.int64)
        for echo in plan.echoes:
            sing_echo(canvas, echo, singer)
        singer.settle(canvas)
        for each in (self._planned, self._firm):
            each.take(canvas, (slice(len(plan.given), None), slice(None)))
        self._mend()

    def _head(self, entry: Statement) -> slice:
        """The cells of an entry, up to the attack of the last note that makes it one."""
        attacks = np.flatnonzero(
            self._planned.attack[entry.start : entry.stop, entry.voice] == ATTACK
        )
        return slice(entry.start, entry.start + int(attacks[:LEAST_NOTES][-1]) + 1)

    def _kept(self, level: int, cells: slice, fault: int) -> Canvas:
        """Some cells of the plan, with as much as is kept at a level round the cell of a fault."""
        plan = (self._planned if level == _ALL else self._firm).part(cells)
        entries = [entry for entries in self._stated for entry in entries]
        entries = [one for one in entries if one.start < cells.stop and one.stop > cells.start]
        if level == _MOST_HEADS:
            near = [
                one for one in entries if one.start - BEAT <= fault < self._head(one).stop + BEAT
            ]
            if near:
                entries.remove(near[int(self._singer.rng.integers(len(near)))])
        if level in (_HEADS, _MOST_HEADS):
            heads = np.zeros(plan.pitch.shape, dtype=bool)
            for entry in entries:
                head = self._head(entry)
                heads[
                    max(head.start - cells.start, 0) : max(head.stop - cells.start, 0), entry.voice
                ] = True
            plan.take(self._planned.part(cells), heads)
        return plan

    def _mend(self) -> None:
        """Search again round each fault, harder and then with less planned; keep what is better."""
        canvas, singer, faults = self.canvas, self._singer, self._singer.model.faults
        excused = ~faults(self._firm)
        for beats, effort, level in _MENDINGS:
            cells = np.flatnonzero(faults(canvas) & excused)
            for cell in cells[np.diff(cells, prepend=-BEAT) >= BEAT][:_MOST_FAULTS_MENDED].tolist():
                begin = max(cell - beats * BEAT - _CONTEXT, 0)
                around = slice(begin, cell + 2 * _CONTEXT)
                trial, first = canvas.part(around), max(cell - begin - beats * BEAT, begin > 0)
                before = np.bitwise_count(faults(trial) & excused[around]).sum()
                _reopen(trial, self._kept(level, around, cell), first, cell - begin + BEAT)
                singer.settle(trial, effort=effort)
                if np.bitwise_count(faults(trial) & excused[around]).sum() < before:
                    canvas.pitch[around], canvas.attack[around] = trial.pitch, trial.attack

    @property
    def subjects(self) -> list[list[Statement]]:
        """The entries of each subject, as far as they stand in the canvas."""
        changed = (self.canvas.pitch != self._planned.pitch) & (self._planned.pitch != FREE)

        def standing(entry: Statement) -> Statement:
            marks = np.append(changed[entry.start : entry.stop, entry.voice], True)
            return entry._replace(stop=entry.start + int(marks.argmax()))

        return [
            [standing(one) for one in entries if standing(one).stop >= self._head(one).stop]
            for entries in self._stated
        ]

    def redo(self, spans: Sequence[tuple[int, int]]) -> None:
        """Compose some spans of ticks again, with less planned if they have often been redone.

        If one of them is sung twice, the whole is begun again.
        """
        marks = np.zeros(len(self.canvas), dtype=bool)
        for start, stop in self._plan.clock.cell_at(np.array(spans)).tolist():
            marks[start:stop] = True
        for source, target, cells, _ in self._plan.echoes:
            if marks[source : source + cells].any() or marks[target : target + cells].any():
                self._begin()
                return
        edges = np.flatnonzero(np.diff(marks, prepend=False, append=False))
        for start, stop in edges.reshape(-1, 2).tolist():
            level = _REDOINGS[min(int(self._redone[start:stop].max()), len(_REDOINGS) - 1)]
            kept = self._kept(level, slice(0, len(marks)), (start + stop) // 2)
            _reopen(self.canvas, kept, start, stop)
        self._redone += marks
        self._singer.settle(self.canvas)
        self._mend()
