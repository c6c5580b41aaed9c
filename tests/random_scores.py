"""Random keyboard scores, and quotations planted in them."""

import numpy as np

from contrafact.score import Metre, Notes, Part, Score
from contrafact.score.building import regular_bars
from contrafact.score.pitch import spell_near

BAR = 6


def random_score(seed, bars):
    """A wandering tune of four to six notes a bar over two-note chords, in 3/4."""
    rng = np.random.default_rng(seed)
    places = [np.sort(rng.permutation(BAR)[: rng.integers(4, 7)]) for _ in range(bars)]
    onset = np.concatenate([BAR * bar + place for bar, place in enumerate(places)])
    tune = 66 + np.cumsum(rng.integers(-4, 5, len(onset))) % 18
    bass = rng.integers(40, 52, 3 * bars)
    low = np.r_[bass, bass + rng.integers(3, 10, len(bass))]
    beats = np.tile(np.arange(0, BAR * bars, 2), 2)
    notes = Notes.join(
        [
            Notes.of(onset, 1, tune, spell_near(tune, 0)),
            Notes.of(beats, 2, low, spell_near(low, 0), 1),
        ]
    )
    frame = regular_bars(Metre(3, 4), 2, 0, BAR * bars)
    return Score(notes, frame, 2, (Part(), Part(joined=True)), name=f"piece{seed}")


def planted(score, source, first, target, bars, semitones=0, part=None):
    """The score with some bars of `source`, counted from 0, in place of its own."""
    quoted = source.notes.starting(BAR * first, BAR * (first + bars))
    quoted = quoted.shifted(BAR * (target - first), semitones)
    quoted = quoted.replace(step=spell_near(quoted.midi, 0))
    own = score.notes
    replaced = (own.onset >= BAR * target) & (own.onset < BAR * (target + bars))
    if part is not None:
        quoted, replaced = quoted[quoted.part == part], replaced & (own.part == part)
    return score.with_notes(Notes.join([own[~replaced], quoted]))
