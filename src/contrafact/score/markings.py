"""What a score shows besides its notes and bars."""

from typing import Literal, NamedTuple

type Kind = Literal[
    "slur", "fermata", "articulation", "ornament", "grace", "lyric",
    "dynamic", "wedge", "pedal", "words", "chord", "rehearsal", "tempo", "clef",
    "repeat-start", "repeat-end", "ending", "barline",
]  # fmt: skip

#: Kinds that belong to the note at their onset, part and voice.
ON_NOTES = frozenset({"slur", "fermata", "articulation", "ornament", "grace", "lyric"})
#: Kinds that belong to the barlines of every part.
ON_BARLINES = frozenset({"repeat-start", "repeat-end", "ending", "barline"})
#: Kinds that divide one section from the next.
DIVIDING: tuple[Kind, ...] = ("repeat-start", "repeat-end", "barline")
#: Kinds that stand at the end of the bar before their onset.
CLOSING = frozenset({"repeat-end", "barline"})


class Marking(NamedTuple):
    """One sign, at a time in ticks. Words in `text` are MusicXML's where it has them.

    ============  ===========================================================================
    slur          `length` runs to the onset of its last note
    fermata       `onset` is that of the written note or rest, which may be inside a tie
    articulation  `text`: staccato, staccatissimo, accent, strong-accent, tenuto, breath-mark
    ornament      `text`: trill-mark, mordent, inverted-mordent, turn, inverted-turn, arpeggiate
    grace         a small note before `onset`: `midi` and `step`; `number` is its place in the
                  group, shared within a chord; `text` is its value (`eighth`, `16th`), with
                  a final `/` if it is slashed
    lyric         `text` is a syllable, with `-` on each side where the word goes on; `number`
                  is the verse, from 0
    dynamic       `text`: p, mf, sfz and so on
    wedge         `text`: crescendo or diminuendo, over `length`
    pedal         held over `length`
    words         `text` as printed; `chord` (a symbol) and `rehearsal` (a letter) likewise
    tempo         a change to `number` crotchets a minute
    clef          a change to `text`, written as in `Part.clef`
    repeat-start  at a barline; `repeat-end` likewise, with `number` the times played or 0
    ending        a volta bracket over `length`; `text`: `1`, `2` or `1, 2`
    barline       `text`: light-light, or light-heavy before the end of the score
    ============  ===========================================================================
    """

    kind: Kind
    onset: int
    part: int = 0
    voice: int = 0
    text: str = ""
    length: int = 0
    number: int = 0
    midi: int = 0
    step: int = 0


class Part(NamedTuple):
    """A staff.

    `clef` is the first clef, as sign and line (`G2`, `F4`, `C3`, or `G2-8` for an octave lower);
    left empty, writers choose. A `joined` staff belongs to the same instrument as the one above,
    as a piano's lower staff does. `program` is a General MIDI program from 0, if one is known.
    """

    name: str = ""
    clef: str = ""
    joined: bool = False
    program: int | None = None
