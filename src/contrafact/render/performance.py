"""A score as it is played: in time, with its grace notes, staccatos, accents and a clear tune."""

from dataclasses import replace

import numpy as np

from contrafact.formats.midi_write import PLAIN_VELOCITY, marked_velocities, midi_bytes
from contrafact.formats.notation.tempo import Clock
from contrafact.score import Bars, Notes, Score
from contrafact.score.lines import in_voices, skyline
from contrafact.support.arrays import Bools, Ints

_FINE_TICKS = 96
_GRACE_SECONDS = 0.07
_TUNE_LIFT, _ACCENT_LIFT = 10, 14


def performed_midi(score: Score, tail_seconds: float, *, even: bool) -> bytes:
    """MIDI that starts at the score's first tick and rests at the end while the sound dies away.

    With `even`, every note is played as written and equally hard.
    """
    score = score.at_resolution(score.resolution * -(-_FINE_TICKS // score.resolution))
    clock = Clock.of(score)
    if even:
        score = replace(score, markings=score.marked("tempo"))
        velocities = np.full(len(score.notes), PLAIN_VELOCITY)
    else:
        score, velocities = _expressive(score, clock)
    end = float(clock.ticks_at(clock.seconds_at(score.end) + tail_seconds))
    columns = score.bars.columns.copy()
    columns[Bars.names.index("length"), -1] += int(end) - score.end
    return midi_bytes(replace(score, bars=Bars(columns)), velocities, lead_in=False)


def _expressive(score: Score, clock: Clock) -> tuple[Score, Ints]:
    notes = score.notes
    velocities = marked_velocities(score) + _ACCENT_LIFT * _under(score, "accent", "strong-accent")
    if not in_voices(score):
        upper = np.flatnonzero(notes.part == 0)
        velocities[upper[skyline(notes[upper])]] += _TUNE_LIFT
    columns = notes.columns.copy()
    short = _under(score, "staccato", "staccatissimo")
    columns[Notes.names.index("duration"), short] = -(-notes.duration[short] // 2)
    graces = _graces(score, clock)
    if len(graces) and len(notes):
        following = np.minimum(np.searchsorted(notes.onset, graces.onset), len(notes) - 1)
        columns = np.hstack([columns, graces.columns])
        velocities = np.concatenate([velocities, velocities[following]])
    order = np.argsort(columns[0], kind="stable")
    return score.with_notes(Notes(columns[:, order])), np.minimum(velocities[order], 127)


def _under(score: Score, *signs: str) -> Bools:
    """Mark the notes that carry one of these articulations."""
    places = {(m.onset, m.part, m.voice) for m in score.marked("articulation") if m.text in signs}
    rows = score.notes.rows()
    return np.array([(row[0], *row[4:]) in places for row in rows], dtype=bool)


def _graces(score: Score, clock: Clock) -> Notes:
    """Grace notes, played quickly before their beat."""
    marks = [mark for mark in score.marked("grace") if 0 <= mark.midi < 128]
    last: dict[tuple[int, ...], int] = {}
    for mark in marks:
        last[mark[1:4]] = max(last.get(mark[1:4], 0), mark.number)
    rows = []
    for mark in marks:
        earlier = clock.ticks_at(clock.seconds_at(mark.onset) - _GRACE_SECONDS)
        length = max(mark.onset - int(earlier), 1)
        onset = mark.onset - length * (last[mark[1:4]] - mark.number + 1)
        rows.append((max(onset, score.start), length, mark.midi, mark.step, mark.part, mark.voice))
    return Notes.from_rows(rows)
