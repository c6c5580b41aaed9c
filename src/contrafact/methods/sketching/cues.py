"""The order in which voices take up a subject: a template's, or the usual one."""

from fractions import Fraction
from typing import NamedTuple

from contrafact.methods.voices.entries import find_points
from contrafact.methods.voices.reading import read_piece
from contrafact.score import Score
from contrafact.support.errors import RequestError


class Cue(NamedTuple):
    """A voice from the top, the steps above the subject within an octave, and beats after it.

    With no `beats`, the voice enters when it can.
    """

    voice: int
    level: int
    beats: Fraction | None = None


def cues_of(template: Score) -> tuple[list[Cue], int]:
    """The entries of a template's first point of imitation, and its number of voices."""
    reading = read_piece(template) if len(template.notes) else None
    points = find_points(reading.canvas) if reading else []
    if reading is None or not points:
        raise RequestError(
            f"The template {template.label} has no point of imitation. Choose one whose voices "
            "enter in turn, or use --imitate without a template."
        )
    count, clock, entries = reading.canvas.voices, reading.clock, points[0].entries
    beat = clock.score.ticks(Fraction(4, template.metre.bottom))
    lags = (int(clock.edges[e.cell + e.delay] - clock.edges[entries[0].cell]) for e in entries)
    return [
        Cue(count - 1 - entry.voice, entry.steps % 7, Fraction(lag, beat))
        for entry, lag in zip(entries, lags, strict=True)
    ], count


def cues_after(leader: int, model: list[Cue], count: int, answer: int) -> list[Cue]:
    """The entries after the leader's: a model's, and then one for each voice that it leaves out.

    The leader changes places with the model's. The others enter outward from it, at the level
    `answer` and at the octave in turn.
    """
    swap = {leader: model[0].voice, model[0].voice: leader} if model else {}
    cues = [cue._replace(voice=swap.get(cue.voice, cue.voice)) for cue in model[1:]]
    waiting = set(range(count)) - {leader, *(cue.voice for cue in cues)}
    outward = sorted(waiting, key=lambda voice: (abs(voice - leader), voice))
    return cues + [Cue(voice, answer * ((voice - leader) % 2)) for voice in outward]
