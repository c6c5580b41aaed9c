"""Spelled pitch and keys.

A pitch is a pair: its MIDI number, and its staff `step`, 7 * octave + letter with C = 0, so that
middle C is (60, 28). An interval is the difference of two pairs. A spelled pitch class is a place
on the line of fifths (F = -1, C = 0, G = 1, F# = 6). The arithmetic takes integers or arrays.
"""

import re
from typing import NamedTuple

from contrafact.support.arrays import Ints
from contrafact.support.errors import RequestError

LETTERS = "CDEFGAB"
#: The tonic of each mode, in fifths above the major key with the same signature.
MODES = {
    "major": 0, "minor": 3, "ionian": 0, "dorian": 2, "phrygian": 4,
    "lydian": -1, "mixolydian": 1, "aeolian": 3, "locrian": 5,
}  # fmt: skip

_ALTERATIONS = {"#": 1, "♯": 1, "x": 2, "𝄪": 2, "b": -1, "♭": -1, "𝄫": -2, "♮": 0}
_PITCH = re.compile(r"([a-g])([#♯x𝄪b♭𝄫♮]{0,3})(-?\d)")
_KEY = re.compile(r"([A-Ga-g])[ -]?((?i:#|♯|sharp|flat|b|♭))?[ -]*([A-Za-z]*)")


def natural_midi[N: (int, Ints)](step: N) -> N:
    """The MIDI number of a staff step with no accidental."""
    return (12 * step + 5) // 7 + 12


def alteration[N: (int, Ints)](midi: N, step: N) -> N:
    """The accidental: 1 for a sharp, -1 for a flat."""
    return midi - natural_midi(step)


def signature_alteration[N: (int, Ints)](step: N, signature: int) -> N:
    """The accidental that a key signature gives a staff step."""
    return (signature + 6 - (2 * step + 1) % 7) // 7


def letter_place(letter: str) -> int:
    """The place of a natural on the line of fifths, from its letter in either case."""
    return "FCGDAEB".index(letter.upper()) - 1


def writable_signature(sharps: int) -> int:
    """A key signature, respelled if it has more than seven sharps or flats."""
    return sharps if abs(sharps) <= 7 else (sharps + 5) % 12 - 5


def fifths[N: (int, Ints)](midi: N, step: N) -> N:
    """The spelled pitch class, as a place on the line of fifths."""
    return 7 * (midi - 12) - 12 * step


def spell[N: (int, Ints)](midi: N, place: N) -> N:
    """The staff step at which `midi` is the pitch class `place` on the line of fifths."""
    return (7 * (midi - 12) - place) // 12


def spell_near[N: (int, Ints)](midi: N, centre: int) -> N:
    """The step that spells `midi` from 5 fifths below `centre` to 6 above."""
    return (7 * (midi - 12) - centre + 5) // 12


def interval_of(shift: int) -> tuple[int, int]:
    """The smallest interval, as (semitones, steps), that moves a pitch by `shift` fifths."""
    semitones = (7 * shift + 5) % 12 - 5
    return semitones, (7 * semitones - shift) // 12


def class_name(place: int) -> str:
    """Name a place on the line of fifths: 6 is `F#`."""
    sharps = (place + 1) // 7
    return LETTERS[4 * place % 7] + "#" * sharps + "b" * -sharps


def pitch_name(midi: int, step: int) -> str:
    """Name a pitch: `C4` is middle C."""
    return f"{class_name(fifths(midi, step))}{step // 7}"


def parse_pitch(name: str) -> tuple[int, int]:
    """The (midi, step) of a name such as `Bb3` or `f##4`."""
    match = _PITCH.fullmatch(name.strip().lower())
    if match is None:
        raise RequestError(f"{name!r} is not a pitch. Write it like C4, Bb3 or F#5.")
    step = 7 * int(match[3]) + LETTERS.index(match[1].upper())
    return natural_midi(step) + sum(_ALTERATIONS[sign] for sign in match[2]), step


class Key(NamedTuple):
    """A tonic, as a place on the line of fifths, and one of `MODES`."""

    tonic: int
    mode: str = "major"

    @classmethod
    def parse(cls, text: str) -> Key:
        """Read `F# minor`, `Bb`, `E flat major`, `Am` or `D dorian`. A lone `a` is A minor."""
        match = _KEY.fullmatch(text.strip())
        if match:
            letter, sign, word = match[1], (match[2] or "").lower(), match[3]
            word = {"": "major" if letter.isupper() else "minor", "M": "major", "m": "minor"}.get(
                word, word.lower()
            )
            sharps = 0 if not sign else 1 if sign in ("#", "♯", "sharp") else -1
            for mode in MODES:
                if len(word) >= 3 and mode.startswith(word):
                    return cls(letter_place(letter) + 7 * sharps, mode)
        raise RequestError(f"{text!r} is not a key. Write it like 'F# minor' or 'D dorian'.")

    @property
    def signature(self) -> int:
        """Sharps in the key signature; negative for flats."""
        return self.tonic - MODES[self.mode]

    @property
    def pitch_class(self) -> int:
        """The tonic in semitones above C."""
        return 7 * self.tonic % 12

    @property
    def minor(self) -> bool:
        """Whether the third of the scale is minor."""
        return MODES[self.mode] >= 2

    def __str__(self) -> str:
        return f"{class_name(self.tonic)} {self.mode}"
