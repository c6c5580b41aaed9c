"""Which staves make an instrument, and what each should sound like."""

import re
from dataclasses import replace
from itertools import pairwise

from contrafact.score import Score
from contrafact.support.errors import RequestError

_PIANO, _CHOIR = 0, 52
#: General MIDI programs, from 0, for the names that parts usually have. The first match counts.
_PROGRAMS = {
    r"harpsichord|cembalo|clavecin": 6,
    r"piano|klavier|keyboard": _PIANO,
    r"organ|orgel": 19,
    r"guitar|lute\b(?<!flute)": 24,
    r"violoncell|cello": 42,
    r"contrabass|double bass": 43,
    r"violin|fiddle": 40,
    r"viol": 41,
    r"harp": 46,
    r"trumpet|tromba": 56,
    r"trombone": 57,
    r"tuba": 58,
    r"horn|corno": 60,
    r"sax": 65,
    r"oboe": 68,
    r"bassoon|fagott": 70,
    r"clarinet": 71,
    r"flute|flauto": 73,
    r"recorder": 74,
    r"strings": 48,
    r"\b(sopran|mezzo|alt|contralt|tenor|bariton|bass)": _CHOIR,
    r"cantus|superius|quintus|sextus|voice|choir": _CHOIR,
}


def instruments_of(score: Score) -> list[range]:
    """The parts of each instrument, from the top."""
    firsts = [index for index, part in enumerate(score.parts) if not (index and part.joined)]
    return [range(*ends) for ends in pairwise([*firsts, len(score.parts)])]


def program_of(score: Score, part: int) -> int:
    """A staff's General MIDI program: as stated, or else from its name, or else a piano."""
    parts = next(parts for parts in instruments_of(score) if part in parts)
    for staff in score.parts[part], score.parts[parts[0]]:
        if staff.program is not None and 0 <= staff.program < 128:
            return staff.program
    return _program_named(score.parts[parts[0]].name) or _PIANO


def played_on(score: Score, instrument: str | int) -> Score:
    """The score with every part given to one instrument, by name or General MIDI number from 1."""
    name = str(instrument).strip()
    program = int(name) - 1 if re.fullmatch(r"[0-9]{1,3}", name) else _program_named(name)
    if program is None or not 0 <= program < 128:
        raise RequestError(
            f"There is no instrument {name!r}. Give a name such as piano, harpsichord, organ, "
            "violin, flute or choir, or a General MIDI number from 1 to 128."
        )
    return replace(score, parts=tuple(part._replace(program=program) for part in score.parts))


def _program_named(name: str) -> int | None:
    found = (program for words, program in _PROGRAMS.items() if re.search(words, name.lower()))
    return next(found, None)
