"""The fields of an ABC tune: keys, clefs, metres, tempos and text. Faults are `ValueError`s."""

import html
import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from contrafact.formats import limits
from contrafact.score import Key, Metre
from contrafact.score.pitch import LETTERS, MODES, signature_alteration

ACCIDENTALS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}

_CLEFS = {
    "treble": "G2", "alto": "C3", "tenor": "C4", "bass": "F4", "baritone": "F3",
    "soprano": "C1", "mezzosoprano": "C2", "g": "G2", "c": "C3", "f": "F4", "perc": "percussion",
}  # fmt: skip
_CLEF = re.compile(
    r"(?:clef\s*=\s*([gcf])|\b(treble|alto|tenor|bass|baritone|soprano|mezzosoprano|perc))"
    r"([1-5])?([-+]8)?(?![a-z])",
    re.IGNORECASE,
)
_TONIC = re.compile(r"([A-G]|[a-g](?=[#b]?\s*(?:$|m|dor)))([#b]?)\s*([A-Za-z]*)")
_PIPE_KEY = "A mixolydian"
_SETTING = re.compile(r'(\w{1,20})\s*=\s*(?:"([^"]*)"|([^\s"]+))')
_METRE = re.compile(r"\(?([\d+ ]{1,40})\)?\s*/\s*(\d{1,3})")
_FRACTION = re.compile(r"(\d{1,4})\s*/\s*([1-9]\d{0,3})")
_ACCENTS = {"`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", '"': "\u0308"}
_LETTERS = {"ss": "ß", "ae": "æ", "AE": "Æ", "aa": "å", "AA": "Å", "/o": "ø", "/O": "Ø", "cc": "ç"}
_ESCAPE = re.compile(r"""\\(?:([`'^~"])([A-Za-z])|(ss|ae|AE|aa|AA|/[oO]|cc)|([%&\\]))""")


class Signature(NamedTuple):
    """A `K:` field: the key if it names one, its sharps, and the alteration of each letter."""

    key: Key | None = None
    sharps: int = 0
    alterations: tuple[int, ...] = (0,) * 7


def parse_signature(text: str, current: Signature) -> Signature:
    """Read `G`, `Bb min`, `Ddor`, `D exp _b ^f`, `HP` or `none`. A lone clef changes nothing."""
    text = _CLEF.sub("", re.sub(r"\b[a-z]{2,20}=\S*", "", text)).strip()
    if not text:
        return current
    key = None
    if text.startswith(("HP", "Hp")):
        key = Key.parse(_PIPE_KEY)
    elif match := _TONIC.match(text):
        word = "min" if match[3] in ("m", "M") else match[3][:3].lower()
        mode = next((mode for mode in MODES if mode[:3] == word), "major")
        key = Key(Key.parse(f"{match[1].upper()}{match[2]} major").tonic, mode)
    elif not text.lower().startswith(("none", *ACCIDENTALS)):
        raise ValueError(f"K:{text[:20]} is not a key. Write it like K:G, K:Bbm or K:Ddor")
    if re.search(r"\bexp\b", text):
        key = None
    sharps = key.signature if key else 0
    alterations = [signature_alteration(step, sharps) for step in range(len(LETTERS))]
    for sign, letter in re.findall(r"(\^\^?|__?|=)([A-Ga-g])", text):
        alterations[LETTERS.index(letter.upper())] = ACCIDENTALS[sign]
    return Signature(key, max(-7, min(sharps, 7)), tuple(alterations))


def parse_clef(text: str) -> tuple[str, int] | None:
    """The clef named in a `K:` or `V:` field, and the octaves by which it moves the sound."""
    match = _CLEF.search(re.sub(r'"[^"]*"', "", text))
    if match is None:
        return None
    name = _CLEFS[(match[1] or match[2]).lower()]
    name = name[0] + match[3] if match[3] else name
    return name + (match[4] or ""), int(match[4] or 0) // 8


def parse_settings(text: str) -> dict[str, str]:
    """The `name=value` pairs of a field."""
    return {name.lower(): quoted or bare for name, quoted, bare in _SETTING.findall(text)}


def parse_metre(text: str) -> Metre | None:
    """Read `6/8`, `C`, `C|`, `(2+3)/8` or `none`."""
    if match := _METRE.search(text):
        top, bottom = sum(map(int, re.findall(r"\d+", match[1]))), int(match[2])
        if 0 < top <= limits.MAX_METRE_NUMBER and bottom in (1, 2, 4, 8, 16, 32, 64):
            return Metre(top, bottom)
    elif text[:1] in ("C", "c"):
        return Metre(2, 2) if "|" in text else Metre(4, 4)
    elif not text or text.lower().startswith(("none", "free")):
        return None
    raise ValueError(f"M:{text[:20]} is not a metre. Write it like M:6/8, M:C or M:none")


def parse_unit(text: str) -> Fraction:
    """The crotchets in the unit of an `L:` field."""
    match = _FRACTION.match("1/1" if text == "1" else text)
    if match is None or not int(match[1]):
        raise ValueError(f"L:{text[:20]} is not a note length. Write it like L:1/8")
    return Fraction(4 * int(match[1]), int(match[2]))


def parse_tempo(text: str, unit: Fraction) -> tuple[float, str]:
    """The crotchets a minute (0 if not given) and the words of a `Q:` field."""
    words = " ".join(re.findall(r'"([^"]*)"', text))
    beat, _, rate = re.sub(r'"[^"]*"', "", text).rpartition("=")
    crotchets = sum(4 * int(top) / int(bottom) for top, bottom in _FRACTION.findall(beat))
    number = re.match(r"\s*(\d{1,4})", rate)
    return (int(number[1]) * float(crotchets or unit) if number else 0.0), plain_text(words)


def plain_text(text: str) -> str:
    """Text with its backslash accents and HTML entities turned into letters."""

    def letter(match: re.Match[str]) -> str:
        return match[2] + _ACCENTS[match[1]] if match[1] else match[4] or _LETTERS[match[3]]

    return unicodedata.normalize("NFC", html.unescape(_ESCAPE.sub(letter, text))).strip()
