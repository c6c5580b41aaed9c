"""The staves of a kern file, and their instruments."""

from dataclasses import dataclass, field

from contrafact.score import Part

INSTRUMENTS = {
    "soprn": "Soprano", "cant": "Cantus", "mezzo": "Mezzo-soprano", "alto": "Alto",
    "calto": "Altus", "tenor": "Tenor", "barit": "Baritone", "bass": "Bass", "vox": "Voice",
    "piano": "Piano", "cemba": "Harpsichord", "organ": "Organ", "violn": "Violin",
    "viola": "Viola", "cello": "Cello", "flt": "Flute", "oboe": "Oboe", "clar": "Clarinet",
}  # fmt: skip
_KEYBOARDS = {"Piano": 0, "Harpsichord": 6, "Organ": 19}


@dataclass
class Staff:
    """What the interpretations have said of a staff, and its open slurs."""

    name: str = ""
    clef: str = ""
    instrument: str = ""
    group: str = ""
    slurs: dict[str, list[tuple[int, int]]] = field(default_factory=dict)


def parts_of(staves: list[Staff], chordal: bool) -> list[Part]:
    """Name the staves, and join a keyboard's. Two unnamed ones with chords are a keyboard's."""
    parts = []
    unnamed_pair = len(staves) == 2 and chordal and not any(s.instrument for s in staves)
    for index, staff in enumerate(staves):
        above = staves[index - 1]
        keyboard = staff.instrument in _KEYBOARDS
        together = (keyboard and staff.instrument == above.instrument) or unnamed_pair
        joined = index > 0 and (together or (staff.group != "" and staff.group == above.group))
        name = staff.instrument if keyboard else staff.name or staff.instrument
        parts.append(Part(name, staff.clef, joined, _KEYBOARDS.get(staff.instrument)))
    return parts
