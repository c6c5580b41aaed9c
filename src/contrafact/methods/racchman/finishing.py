"""Making realised output fit to read, without changing how it sounds.

A chord keeps the spelling and staves of its source, but the walk carries it to other keys and
registers. So spelling drifts round the circle of fifths, and notes stray far from their hand.
"""

import numpy as np

from contrafact.score import Notes, Score
from contrafact.score.lines import is_keyboard
from contrafact.score.pitch import alteration
from contrafact.score.slices import slice_notes
from contrafact.support.arrays import Ints, run_starts

#: Enharmonic turns to choose from, in staff steps: one turns C sharp into D flat.
_TURNS = np.arange(-2, 3)
_DOUBLE_ACCIDENTAL_COST = 10
_TURN_COST, _TURN_COST_ON_DOWNBEAT = 10, 3
_HAND_SEMITONES = 12
_RIGHT_HAND_FLOOR, _LEFT_HAND_CEILING = 57, 64
_TREBLE_FLOOR = 48


def readable(score: Score, *, respell: bool) -> Score:
    """Share notes between the hands, write doubled ones once, and `respell` remote stretches."""
    notes = score.notes
    if is_keyboard(score) and len(score.parts) == 2:
        notes = notes.replace(part=_hands(notes))
    columns = notes.onset, notes.midi, notes.part, notes.voice
    order = np.lexsort((-notes.duration, *columns))
    longest = np.logical_or.reduce([run_starts(column[order]) for column in columns])
    notes = notes[np.sort(order[longest])]
    step = notes.step + (_turns(notes, score) if respell else 0)
    sharps = alteration(notes.midi, step)  # A transposed copy can pass double sharps.
    step += np.sign(sharps) * np.maximum((np.abs(sharps) - 1) // 2, 0)
    return score.with_notes(notes.replace(step=step))


def _hands(notes: Notes) -> Ints:
    """Each note's staff: its source's, unless that hand is out of its register and its reach."""
    slices = slice_notes(notes)
    own = slices.cuts.searchsorted(notes.onset)
    above_bass = notes.midi - notes.midi[slices.members[slices.first[own]]]
    below_top = notes.midi[slices.members[slices.first[own + 1] - 1]] - notes.midi
    low = (notes.midi < _RIGHT_HAND_FLOOR) & (below_top > _HAND_SEMITONES)
    low |= (notes.midi < _TREBLE_FLOOR) & (above_bass == 0)
    high = (notes.midi > _LEFT_HAND_CEILING) & (above_bass >= _HAND_SEMITONES)
    return np.where(low, 1, np.where(high, 0, notes.part))


def _turns(notes: Notes, score: Score) -> Ints:
    """For each note, the turn that keeps whole stretches near the key signature (Viterbi)."""
    signature = score.bars.signature[score.bars.index_at(notes.onset)]
    place = notes.fifths[:, None] - 12 * _TURNS
    remote = np.maximum(np.abs(place - 2 - signature[:, None]) - 3, 0)
    cost = remote + _DOUBLE_ACCIDENTAL_COST * (np.abs(place - 2) > 10)
    opens = run_starts(notes.onset)
    totals = np.add.reduceat(cost, np.flatnonzero(opens)).tolist()
    on_downbeat = score.bars.position(notes.onset[opens]) == 0
    change = np.where(on_downbeat, _TURN_COST_ON_DOWNBEAT, _TURN_COST).tolist()
    for index in range(1, len(totals)):
        earlier, turned = totals[index - 1], min(totals[index - 1]) + change[index]
        totals[index] = [
            own + min(kept, turned) for own, kept in zip(totals[index], earlier, strict=True)
        ]
    chosen = [totals[-1].index(min(totals[-1]))]
    for index in range(len(totals) - 1, 0, -1):
        earlier, least = totals[index - 1], min(totals[index - 1])
        stays = earlier[chosen[-1]] <= least + change[index]
        chosen.append(chosen[-1] if stays else earlier.index(least))
    turns: Ints = _TURNS[chosen[::-1]][np.cumsum(opens) - 1]
    return turns
