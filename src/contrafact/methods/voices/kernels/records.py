"""The records that the kernels share.

Time is a grid of cells, four to a beat. Voices count from the lowest. Pitches are MIDI numbers,
and a set of pitch classes is a 12-bit mask.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from contrafact.support.jit import compile_kernel, register_callee

#: One element of an array of the record types below. Numba reads its fields as attributes.
type Record = Any


#: Kernels allocate and return no array, so they need not count references, a third of their time.
#: `fastmath` omits the flags that make rounding depend on the processor: `reassoc`, `contract`,
#: `arcp` and `afn`.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"nnan", "ninf", "nsz"},
    "_nrt": False,
}


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function on first use, and keep the result on disk."""
    return compile_kernel(function, **_OPTIONS)


def inner[F: Callable[..., Any]](function: F) -> F:
    """Mark a function that only kernels call. It is compiled with them, which is quicker."""
    return register_callee(function, **_OPTIONS)


#: Casts that make all callers of a kernel pass the same types, so that it is compiled only once.
as_int = cast(Callable[[Any], int], np.int64)
as_bool = cast(Callable[[Any], bool], np.bool_)

BEAT = 4
#: Values of `pitch` that are no note, and the values of `attack`.
REST, FREE = 0, -1
HOLD, ATTACK = 0, 1
#: Positions run through two beats of duple time, and then through three of triple time.
DUPLE, POSITIONS = 2 * BEAT, 5 * BEAT
#: Distances and ages are cut off here.
FAR = 64
#: The most pitches that a voice chooses among.
WIDEST = 32
#: How many figures are remembered, for each voice.
MEMORY = 96
#: The most voices, with those that are only given.
MOST_VOICES = 12


def _record(*names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int16) for name in names])


#: What holds for all voices in a cell.
TIME = _record(
    "position",
    "pulse",  # 0 on a strong beat, 1 on another, 2 halfway between beats and 3 elsewhere.
    "downbeat",  # Whether this group of two or three beats opens its bar.
    "home",  # The major tonic of the scale in use, on the line of fifths.
    "written",  # How many fifths sharper the written key signature is.
    "mode",  # The final, in semitones above `home`.
    "unity",  # How much the voices move together hereabouts, in grades.
    "patter",  # How often they repeat notes, likewise.
    "chord",  # The pitch classes allowed; 0 for any.
    "floor",  # The lowest pitch allowed.
    "from_start",
    "cadence",  # One of the kinds below, if a cadence arrives here.
    "resumes",  # Whether a fermata has just ended.
    "goal",  # The next cadence's lowest planned note, and whose it is.
    "to_goal",
    "to_end",
)
CLAUSULA, PAUSE, OPEN_PAUSE = 1, 2, 3  # An open pause has no planned chord.

#: How a voice goes hereabouts, in coarse grades: how fast, how high, whether it uses the
#: shortest notes, and how often it sings off the beat, leaps and repeats a note. All but the first
#: are 0 if they are not known.
GUIDES = ("register", "fleet", "lilt", "stride", "dwell")
GRADES = _record("pace", *GUIDES)
#: With no template, these are the style's medians. The others vary too much to be held steady.
USUAL_GRADES = ("pace", "stride", "dwell")

#: What is planned for one voice in a cell.
CELL = _record(
    "pitch",
    "attack",  # HOLD, ATTACK or FREE.
    "pace",
    *GUIDES,
    "low",
    "centre",
    "high",
    "next_pitch",  # The next planned pitch of the phrase, or REST.
    "to_next",
    "due",  # Cells until the voice must next attack or rest.
    "length",  # Cells until then, if it may not attack sooner; else 0.
    "left",  # Cells until the phrase ends.
)

#: What followed the last time that any voice sang the figure that this one has just sung.
HUNCH = _record(
    "cue",  # The figure's place in `memory`, and a check on it; 0 if there is no figure yet.
    "check",
    "move",  # The next interval.
    "after",  # The cells before it came; 0 if the figure is new.
    "streak",  # How many notes in a row have gone as expected.
)

#: What a voice has sung so far. Its `pitch` is FREE between leaving a note and choosing the next.
LINE = np.dtype(
    [
        ("onset", np.int32),
        ("tune", HUNCH),  # The figure is the last three intervals.
        ("gait", HUNCH),  # It is the last two lengths and directions.
        ("tread", HUNCH),  # It is the last three lengths.
        ("memory", np.int32, (MEMORY,)),  # This voice's share of a table that all of them use.
        ("attacks", np.uint32),  # A bit for each of the latest cells, the newest lowest.
        (
            "on_beats",
            np.int16,
            (4,),
        ),  # The pitch on the last beat that is past, and on earlier ones.
        ("heard", np.int16, (12,)),  # In the lowest voice only: a fading count of each class.
        *_record(
            "pitch",
            "back1",  # The pitches before, or REST beyond a rest.
            "back2",
            "back3",
            "back4",
            "length1",  # The lengths of those notes.
            "length2",
            "length3",
            "sung",  # Notes so far in the phrase.
            "repeats",  # How many times in a row it has sung its last pitch again.
            "parting",  # The last pitch before a rest.
            "drift",  # A running mean of pitch, in sixteenths of a semitone.
            "bustle",  # A running mean of notes a beat, in 128ths.
            "lately",  # The pitch in the last cell that is past.
            "suspends",  # A bit for each voice against which this note is a suspension.
            "passes",  # Likewise, a passing or neighbour note.
            "sole",  # Those of these debts that the other voice cannot pay instead.
            "lowest",  # The ends of the range that has been used so far.
            "highest",
            "fourth",  # Whether the passing note may turn into a consonant fourth.
            "unknown",  # Whether this rest stands for notes that are still to be chosen.
            "inflected",  # In the lowest voice only: a bit for each letter last heard altered.
            "prevalent",  # Likewise, the class that has been `heard` most, and the next.
            "runner_up",
        ).descr,
    ]
)

#: One feature of a decision: where its weights lie, and the pitch that they are reckoned from.
ROW = np.dtype([("slot", np.int32), ("origin", np.int32)])
