"""Chord qualities, and Roman numerals. Pitch classes are places on the line of fifths."""

from functools import lru_cache
from typing import NamedTuple

from contrafact.score.pitch import Key


class Quality(NamedTuple):
    """A kind of chord. `fifths` lists root, third, fifth and seventh, in fifths from the root."""

    name: str
    fifths: tuple[int, ...]
    sign: str = ""


#: The root of a cadential or neighbouring six-four is its bass. That of an Italian or a German
#: sixth is the raised fourth degree, and that of a French sixth the second degree.
QUALITIES = (
    Quality("major", (0, 4, 1)),
    Quality("minor", (0, -3, 1)),
    Quality("diminished", (0, -3, -6), "o"),
    Quality("augmented", (0, 4, 8), "+"),
    Quality("dominant seventh", (0, 4, 1, -2)),
    Quality("major seventh", (0, 4, 1, 5), "M"),
    Quality("minor seventh", (0, -3, 1, -2)),
    Quality("half-diminished seventh", (0, -3, -6, -2), "ø"),
    Quality("diminished seventh", (0, -3, -6, -9), "o"),
    Quality("Italian sixth", (0, -10, -6), "It"),
    Quality("French sixth", (0, 4, -6, -2), "Fr"),
    Quality("German sixth", (0, -10, -6, -9), "Ger"),
    Quality("major six-four", (0, -1, 3)),
    Quality("minor six-four", (0, -1, -4)),
)
(
    MAJOR, MINOR, DIMINISHED, AUGMENTED,
    DOMINANT_7, MAJOR_7, MINOR_7, HALF_DIMINISHED_7, DIMINISHED_7,
    ITALIAN, FRENCH, GERMAN, MAJOR_64, MINOR_64,
) = range(len(QUALITIES))  # fmt: skip

DOMINANTS = (MAJOR, DOMINANT_7)
LEADING = (DIMINISHED, HALF_DIMINISHED_7, DIMINISHED_7)
AUGMENTED_SIXTHS = (ITALIAN, FRENCH, GERMAN)
SIX_FOURS = (MAJOR_64, MINOR_64)
#: A leading note lies this many fifths above its tonic.
LEADING_NOTE = 5

_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII")
_FIGURES = {3: ("", "6", "64"), 4: ("7", "65", "43", "2")}
#: The triads that an applied chord may lead to, by their degree in fifths; major, then minor.
_TARGETS = (
    {-1: "IV", 1: "V", 2: "ii", 3: "vi", 4: "iii"},
    {-4: "VI", -3: "III", -2: "VII", -1: "iv", 1: "V"},
)


@lru_cache(maxsize=4096)
def numeral(
    key: Key, root: int, quality: int, bass: int | None = None, passing: Key | None = None
) -> str:
    """Name a chord in a key: `V65`, `iiø7`, `V7/IV`, `bII6`, `Ger`, `V(64)`.

    Accidentals are reckoned from the major or the natural minor scale, except that a diminished
    chord on the leading note is plain `viio`. A bass outside the chord gives no figure. A chord
    that is foreign to `key` is named by way of a `passing` key, if one is given: `ii6/bVI`.
    """
    degree, kind = _degree(root, key), QUALITIES[quality]
    if quality in AUGMENTED_SIXTHS:
        tonic = degree - (2 if quality == FRENCH else 6)
        return kind.sign + (f"/{_target(tonic, key.minor)}" if tonic % 12 else "")
    if quality in SIX_FOURS:
        return _six_four(degree, key.minor)
    figure = kind.sign + _figure(kind, None if bass is None else bass - root)
    if quality in LEADING and degree == LEADING_NOTE:
        return f"vii{figure}"
    if quality == DOMINANT_7 and degree != 1:
        return f"V{figure}/{_target(degree - 1, key.minor)}"
    if not _belongs(degree, kind, key):
        if quality == MAJOR and degree >= 2 and degree - 1 in _TARGETS[key.minor]:
            return f"V{figure}/{_target(degree - 1, key.minor)}"
        if quality in LEADING and degree - LEADING_NOTE in _TARGETS[key.minor]:
            return f"vii{figure}/{_target(degree - LEADING_NOTE, key.minor)}"
        if passing and _degree(root, passing) and (tonic := _degree(passing.tonic, key)):
            inner, name = numeral(passing, root, quality, bass), _roman(tonic, key.minor)
            return f"{inner}/{name.lower() if passing.minor else name}"
    name = _roman(degree, key.minor)
    return (name.lower() if kind.fifths[1] < 0 else name) + figure


def _degree(place: int, key: Key) -> int:
    """Fifths above the tonic, respelt if that is further than any key needs."""
    degree = place - key.tonic
    return degree if -7 <= degree <= 9 else (degree + 5) % 12 - 5


def _belongs(degree: int, kind: Quality, key: Key) -> bool:
    scale = (*range(-4, 3), LEADING_NOTE) if key.minor else range(-1, 6)
    return all(degree + member in scale for member in kind.fifths)


def _six_four(degree: int, minor: bool) -> str:
    if degree == 0:
        return "i(64)" if minor else "I(64)"
    return "V(64)" if degree == 1 else f"V(64)/{_target(degree - 1, minor)}"


def _target(degree: int, minor: bool) -> str:
    return _TARGETS[minor].get(degree) or _roman(degree, minor)


def _roman(degree: int, minor: bool) -> str:
    sharps = (degree + (4 if minor else 1)) // 7
    return "#" * sharps + "b" * -sharps + _ROMAN[4 * degree % 7]


def _figure(kind: Quality, bass: int | None) -> str:
    members = [member % 12 for member in kind.fifths]
    inversion = members.index(bass % 12) if bass is not None and bass % 12 in members else 0
    return _FIGURES[len(members)][inversion]
