"""The written times of a MIDI file's notes: snapped to its beats, with any drift taken out."""

import numpy as np

from contrafact.analysis.drift import Drift, find_drift
from contrafact.analysis.quantising import (
    RESOLUTION,
    Onsets,
    attacks_among,
    grid_fit,
    keeps_time,
    marks_the_beat,
    snap_onsets,
    struck_share,
    tidy_durations,
)
from contrafact.formats import limits
from contrafact.formats.midi_read_staves import Stream
from contrafact.score import Notes
from contrafact.support.arrays import Floats, Ints
from contrafact.support.errors import ReadError
from contrafact.support.progress import notify

#: Signatures and tempos are placed to the nearest of these parts of a crotchet.
SETTING_STEPS = 48
#: An untouched file has this share of its times on those steps too.
_PLAIN_SHARE = 0.7
#: Timing this tight, in crotchets, is a program's and does not drift.
_MECHANICAL = 0.002
#: A drift is mere looseness unless it has this spread, in crotchets, and taking it out betters
#: the fit by so many nats an attack.
_LEAST_SPREAD, _LEAST_IMPROVEMENT = 0.02, 0.1
#: With fewer beats struck than this, simple or compound, following a drift has slipped a note.
_LEAST_STRUCK, _BEATS = 0.85, (RESOLUTION, 3 * RESOLUTION // 2)
#: Notes closer than so many times the looseness may be misplaced. This share of them is mentioned.
_SAFE_SPACING, _MOST_UNSAFE = 7, 0.025


def snapped_notes(streams: list[Stream], division: float, filename: str, *, trusted: bool) -> Notes:
    """The notes at `RESOLUTION`, with their stream as `part` and no spelling yet.

    A `trusted` file, which this program wrote, keeps its times unless they have been loosened.
    """
    table = np.array([note for stream in streams for note in stream.notes], dtype=np.int64)
    line = np.repeat(np.arange(len(streams)), [len(stream.notes) for stream in streams])
    order = np.argsort(table[:, 0], kind="stable")
    (start, stop, key, _), line = table[order].T, line[order]
    limits.check_limit(int(stop.max() / division), limits.MAX_CROTCHETS, "crotchets", filename)
    times = np.array([start, stop]) * RESOLUTION
    plain = np.mean(np.array([start, stop]) * SETTING_STEPS % division == 0)
    if trusted and plain > _PLAIN_SHARE and (stop > start).all() and not (times % division).any():
        return Notes.of(times[0] // division, (times[1] - times[0]) // division, key, 0, line)
    struck, released = start / division, stop / division
    onsets, drift = _followed(struck, line, filename)
    if drift is not None:
        struck, released = drift.removed_from(struck), drift.removed_from(released)
        notify(
            f"{filename} drifts from its click by up to {np.abs(drift.lateness).max():.2f} "
            "crotchets. The drift is taken out, so check the rhythms."
        )
    elif (
        onsets.looseness > _MECHANICAL
        and np.mean(onsets.steps * onsets.looseness * _SAFE_SPACING > 1) > _MOST_UNSAFE
    ):
        notify(
            f"{filename} is too loosely played for its quickest notes. Check their rhythms, or "
            "quantise it in a sequencer."
        )
    durations = tidy_durations(onsets, np.maximum(released - struck, 1 / division), line)
    return Notes.of(onsets.ticks, durations, key, 0, line)


def _followed(struck: Floats, line: Ints, filename: str) -> tuple[Onsets, Drift | None]:
    """The snapped onsets, and the drift that was taken out of them, if any."""
    onsets, attacks = snap_onsets(struck, line), attacks_among(struck)
    steady = keeps_time(struck) and marks_the_beat(onsets.ticks)
    drift = None if steady and onsets.looseness <= _MECHANICAL else find_drift(attacks)
    if steady and (
        drift is None
        or drift.lateness.std() < _LEAST_SPREAD
        or grid_fit(drift.removed_from(attacks)) < grid_fit(attacks) + _LEAST_IMPROVEMENT
    ):
        return onsets, None
    if drift is not None and drift.followed:
        mended = drift.removed_from(struck)
        onsets = snap_onsets(mended, line)
        struck_beats = max(struck_share(onsets.ticks, beat) for beat in _BEATS)
        if keeps_time(mended) and struck_beats >= _LEAST_STRUCK:
            return onsets, drift
    raise ReadError(
        f"{filename} seems to be played freely: its notes do not follow its beats, so it has "
        "no usable bars. Record it to a click, or quantise it in a sequencer."
    )
