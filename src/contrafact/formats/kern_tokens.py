"""What the tokens of a `**kern` spine mean."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from contrafact.formats.limits import HIGHEST_MIDI
from contrafact.formats.ties import TIE_START, TIE_STOP
from contrafact.score.markings import Kind
from contrafact.score.pitch import LETTERS, MODES, Key, letter_place, natural_midi

_RECIPROCAL = re.compile(r"([0-9]{1,5})(?:%([0-9]{1,5}))?")
_PITCH = re.compile(r"([a-gA-G])\1*")
_KEY = re.compile(r"\*([a-gA-G])([#-]?):([a-z]{3})?")
_SIGNS: dict[str, tuple[Kind, str]] = {
    ";": ("fermata", ""),
    "'": ("articulation", "staccato"),
    "`": ("articulation", "staccatissimo"),
    "~": ("articulation", "tenuto"),
    "^": ("articulation", "accent"),
    ",": ("articulation", "breath-mark"),
    "t": ("ornament", "trill-mark"),
    "T": ("ornament", "trill-mark"),
    "m": ("ornament", "inverted-mordent"),
    "M": ("ornament", "inverted-mordent"),
    "w": ("ornament", "mordent"),
    "W": ("ornament", "mordent"),
    "S": ("ornament", "turn"),
    "$": ("ornament", "inverted-turn"),
    ":": ("ornament", "arpeggiate"),
}
_GRACE_VALUES = {2: "half", 4: "quarter", 16: "16th", 32: "32nd", 64: "64th"}


class Event(NamedTuple):
    """A note, chord or rest.

    `notes` holds (crotchets, midi, step, tie flags). `grace` is the value of a grace note, which
    takes no time, and is otherwise empty. `slurs` holds the slur and phrase signs, in order.
    """

    crotchets: Fraction
    notes: tuple[tuple[Fraction, int, int, int], ...]
    grace: str
    signs: tuple[tuple[Kind, str], ...]
    slurs: tuple[str, ...]


@lru_cache(maxsize=1 << 14)
def parse_event(token: str) -> Event:
    """Read a data token, or raise `ValueError` saying what is wrong with it."""
    grace = "q" in token or "Q" in token
    lengths: list[Fraction] = []
    notes = []
    for text in token.split():
        length = _length(text)
        if length is None and not (lengths or grace):
            raise ValueError(f"{token[:30]!r} has no duration")
        lengths.append(length or (lengths[0] if lengths else Fraction(1, 2)))
        letters = _PITCH.search(text)
        if "r" in text:
            continue
        if letters is None:
            if "R" in text or "y" in text or " " in token:  # Unpitched, hidden or a stray space.
                continue
            raise ValueError(f"{token[:30]!r} is neither a note nor a rest")
        octave = 3 + len(letters[0]) if letters[1].islower() else 4 - len(letters[0])
        step = 7 * octave + LETTERS.index(letters[1].upper())
        tie = TIE_START * ("[" in text or "_" in text) + TIE_STOP * ("]" in text or "_" in text)
        midi = natural_midi(step) + text.count("#") - text.count("-")
        if not 0 <= midi <= HIGHEST_MIDI or abs(midi - natural_midi(step)) > 3:
            raise ValueError(f"{token[:30]!r} is not a pitch from C-1 to G9")
        notes.append((lengths[-1], midi, step, tie))
    if not lengths:
        raise ValueError("a field is empty")
    value = ""
    if grace:
        value = _GRACE_VALUES.get(int(4 / lengths[0]), "eighth") + "/" * (token.count("q") == 1)
    signs = tuple(dict.fromkeys(_SIGNS[sign] for sign in token if sign in _SIGNS))
    slurs = tuple(re.findall(r"&*[(){}]", token))
    return Event(Fraction(0) if grace else lengths[0], tuple(notes), value, signs, slurs)


def _length(text: str) -> Fraction | None:
    match = _RECIPROCAL.search(text)
    if match is None:
        return None
    if int(match[1]) == 0:
        plain = Fraction(4 << len(match[1]))
    else:
        plain = Fraction(4 * int(match[2] or 1), int(match[1]))
    return plain * (2 - Fraction(1, 1 << min(text.count("."), 5))) or None


def parse_key(token: str) -> Key | None:
    """The key that an interpretation such as `*f#:` or `*G:mix` names."""
    match = _KEY.fullmatch(token)
    if match is None:
        return None
    tonic = letter_place(match[1]) + {"#": 7, "-": -7, "": 0}[match[2]]
    modes = [mode for mode in MODES if mode[:3] == match[3]]
    return Key(tonic, modes[0] if modes else "major" if match[1].isupper() else "minor")


def parse_clef(token: str) -> str:
    """The clef of an interpretation such as `*clefGv2`; empty if it is not a pitched clef."""
    match = re.fullmatch(r"\*clef([GFC])([v^]?)([1-5])", token)
    return match[1] + match[3] + {"v": "-8", "^": "+8", "": ""}[match[2]] if match else ""
