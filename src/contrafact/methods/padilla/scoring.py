"""From a path of slices to a two-voice piece, with its sources."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from contrafact.analysis.spelling import likely_signature
from contrafact.methods.composition import Source
from contrafact.methods.frames import frame_of
from contrafact.methods.padilla.duos import LOWER, REST, UPPER
from contrafact.methods.padilla.model import Model
from contrafact.score import Notes, Part, Score
from contrafact.support.arrays import Bools, Ints


def duo_frame(template: Score) -> Score:
    """The template's bars round two empty staves. The chain keeps no key, and no compass."""
    frame = frame_of(template, Notes.from_rows([]))
    program = template.parts[0].program
    parts = Part("Upper voice", program=program), Part("Lower voice", program=program)
    return replace(frame, parts=parts, key=None)


def duo_notes(cuts: Ints, pitches: Ints, struck: Bools) -> Notes:
    """The notes of some slices. `struck` marks, by slice and voice, where a new one begins."""
    columns = []
    for voice, part in ((LOWER, 1), (UPPER, 0)):
        silent = pitches[:, voice] == REST
        events = np.flatnonzero(struck[:, voice] | silent)
        stops = cuts[np.append(events[1:], len(pitches))][~silent[events]]
        at = events[~silent[events]]
        staff = np.zeros((2, len(at)), dtype=np.int64) + np.array([[part], [0]])
        columns.append(np.vstack([cuts[at], stops - cuts[at], pitches[at, voice::2].T, staff]))
    return Notes.of(*np.hstack(columns))


def in_frame(frame: Score, notes: Notes) -> Score:
    """The notes on the frame's staves, under the key signature that suits them."""
    return replace(frame, notes=notes, bars=frame.bars.replace(signature=likely_signature(notes)))


def slice_sources(
    model: Model, pieces: Sequence[Score], times: Sequence[Fraction], lengths: Ints, pairs: Ints
) -> tuple[Source, ...]:
    """For each slice, a bar of the style in which it is reached in the same way."""
    table, examples = model.table, model.examples(lengths, pairs)
    places = zip(
        examples.tolist(), table.piece[examples].tolist(), table.bar[examples].tolist(), strict=True
    )
    return tuple(
        [
            Source(times[index], times[index + 1], pieces[piece].name, bar)
            for index, (example, piece, bar) in enumerate(places)
            if example >= 0
        ]
    )
