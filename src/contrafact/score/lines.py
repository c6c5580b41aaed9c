"""Single lines within a score: its voices, and its melody."""

import numpy as np

from contrafact.score.model import Score
from contrafact.score.tables import Notes
from contrafact.support.arrays import Ints, run_starts

_WIDEST_VOICE_SEMITONES = 27
_MOST_OVERLAPS = 0.03
_LEAST_SHARE_OF_BUSIEST = 0.05


def voice_index(notes: Notes) -> Ints:
    """Number each note's (part, voice) from 0 at the top, counting only those that have notes."""
    keys: Ints = notes.part * 1024 + notes.voice
    return np.unique(keys, return_inverse=True)[1]


def split_voices(notes: Notes) -> list[Notes]:
    """The notes of each (part, voice), from the top."""
    index = voice_index(notes)
    return [notes[index == voice] for voice in range(int(index.max(initial=-1)) + 1)]


def skyline(notes: Notes) -> Ints:
    """Indices of the notes that are the highest sounding at their onset."""
    tops = np.flatnonzero(run_starts(notes.onset[::-1])[::-1])
    onset, end, midi = notes.onset[tops], notes.end[tops], notes.midi[tops]
    if (end[:-1] <= onset[1:]).all():
        return tops
    kept, held_until, held = [], 0, -1
    for top, begins, stops, height in zip(
        tops.tolist(), onset.tolist(), end.tolist(), midi.tolist(), strict=True
    ):
        if height >= held or begins >= held_until:
            kept.append(top)
            held_until, held = stops, height
    return np.array(kept, dtype=np.int64)


def melody(score: Score) -> Notes:
    """The skyline of the top staff that has notes."""
    notes = score.notes
    top = notes[notes.part == notes.part.min(initial=len(score.parts))]
    return top[skyline(top)]


def last_bass(notes: Notes) -> int:
    """The lowest note of the last chord, on the line of fifths."""
    last = notes[notes.end > notes.onset[-1]]
    return int(last.fifths[last.midi.argmin()])


def is_keyboard(score: Score) -> bool:
    """Whether the staves all belong to one instrument."""
    return len(score.parts) > 1 and all(part.joined for part in score.parts[1:])


def in_voices(score: Score) -> bool:
    """Whether the score is two or more independent lines, each of a singer's compass.

    Two lines on a keyboard are a tune and its accompaniment; a hymn in close score is voices.
    """
    lines = split_voices(score.notes)
    least = _LEAST_SHARE_OF_BUSIEST * max(map(len, lines), default=0)
    lines = [line for line in lines if len(line) >= least]
    if len(lines) < (4 if is_keyboard(score) else 2):
        return False
    return all(
        np.ptp(line.midi) <= _WIDEST_VOICE_SEMITONES
        and (line.end[:-1] > line.onset[1:]).sum() <= _MOST_OVERLAPS * len(line)
        for line in lines
    )
