"""Horizontal viewpoints of a melodic line (Padilla and Conklin 2018, section IV.A).

A viewpoint gives each note a value. Those that compare a note with the one before are undefined
for the first note of a phrase, and a phrase is a run of one voice's notes with no rest. Values
are whole numbers, which `describe` names as the paper does: J is a perfect interval, and M and m
are major and minor.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from contrafact.score import Notes
from contrafact.score.lines import skyline, voice_index
from contrafact.score.pitch import class_name
from contrafact.support.arrays import Ints
from contrafact.support.errors import RequestError

SCALESTEPS = ("J18", "Mm2", "Mm3", "J45", "Mm6", "Mm7")
_SCALESTEP_OF_STEPS = np.array([0, 1, 2, 3, 3, 4, 5])
_SEMITONE_CODES = 512


class Viewpoint(NamedTuple):
    """`values` has one for each note of a line or, if `relative`, each but the first."""

    values: Callable[[Notes], Ints]
    name: Callable[[int], str]
    relative: bool = True


def scalestep(steps: Ints) -> Ints:
    """The class of an interval of some staff steps, up or down, as an index into `SCALESTEPS`."""
    classes: Ints = _SCALESTEP_OF_STEPS[np.abs(steps) % 7]
    return classes


def _diatonic(line: Notes) -> Ints:
    steps, semitones = np.diff(line.step), np.diff(line.midi)
    direction = np.where(steps, np.sign(steps), np.sign(semitones))
    codes: Ints = direction * (steps * _SEMITONE_CODES + semitones) + _SEMITONE_CODES // 2
    return codes


def _interval_name(code: int) -> str:
    steps, semitones = divmod(code, _SEMITONE_CODES)
    fifths = 7 * (semitones - _SEMITONE_CODES // 2) - 12 * steps
    beyond = (abs(fifths) + 1) // 7
    if abs(fifths) <= 1:
        return f"J{steps + 1}"
    major, augmented = ("M", "A") if fifths > 0 else ("m", "d")
    return f"{augmented * beyond or major}{steps + 1}"


def _contour_name(sign: int) -> str:
    return "=+-"[sign]


VIEWPOINTS = {
    "pitch": Viewpoint(lambda line: line.midi, str, relative=False),
    "spelling": Viewpoint(lambda line: line.fifths, class_name, relative=False),
    "duration": Viewpoint(lambda line: line.duration, str, relative=False),
    "pitch-contour": Viewpoint(lambda line: np.sign(np.diff(line.midi)), _contour_name),
    "duration-contour": Viewpoint(lambda line: np.sign(np.diff(line.duration)), _contour_name),
    "diatonic": Viewpoint(_diatonic, _interval_name),
    "scalestep": Viewpoint(lambda line: scalestep(np.diff(line.step)), SCALESTEPS.__getitem__),
}


def _find(names: Sequence[str]) -> list[Viewpoint]:
    if not names or not VIEWPOINTS.keys() >= set(names):
        raise RequestError(f"Link viewpoints from {', '.join(VIEWPOINTS)}, not {list(names)}.")
    return [VIEWPOINTS[name] for name in names]


def linked(line: Notes, names: Sequence[str]) -> Ints:
    """A row of the named viewpoints' values for each note where all of them are defined."""
    viewpoints = _find(names)
    skipped = any(viewpoint.relative for viewpoint in viewpoints)
    return np.column_stack([v.values(line)[skipped - v.relative :] for v in viewpoints])


def describe(line: Notes, names: Sequence[str]) -> list[str]:
    """The linked values in words, such as `J45 +`. Durations are in ticks."""
    viewpoints = _find(names)
    return [
        " ".join(viewpoint.name(value) for viewpoint, value in zip(viewpoints, row, strict=True))
        for row in linked(line, names).tolist()
    ]


def voice_lines(notes: Notes) -> list[Ints]:
    """The indices of each voice's notes, from the top; of its highest, where it has chords."""
    index = voice_index(notes)
    voices = (np.flatnonzero(index == voice) for voice in range(int(index.max(initial=-1)) + 1))
    return [voice[skyline(notes[voice])] for voice in voices]


def after_rests(line: Notes) -> Ints:
    """The places in a line of the notes that follow a rest."""
    return np.flatnonzero(line.onset[1:] > line.end[:-1]) + 1


def phrases(notes: Notes) -> list[Ints]:
    """The indices of the notes of each phrase, voice by voice."""
    return [
        phrase for line in voice_lines(notes) for phrase in np.split(line, after_rests(notes[line]))
    ]
