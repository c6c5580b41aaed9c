"""Fitting the entries of a subject against one another.

An entry may bring no hard fault that the subject does not have by itself. It tries a tonal answer
first, where the subject opens with a leap between the final and the fifth.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import count

import numpy as np

from contrafact.analysis.faults import HARD, find_faults
from contrafact.methods.sketching.choir import Choir
from contrafact.methods.sketching.cues import Cue
from contrafact.methods.sketching.lengthening import extended, rejoined
from contrafact.methods.sketching.scales import moved_in_scale
from contrafact.score import Notes, Score

#: Levels of imitation in steps, and the perfect ones with their semitones.
FOURTH, FIFTH = 3, 4
_PERFECT = {0: 0, FOURTH: 5, FIFTH: 7}
#: A tonal answer turns an opening fifth into a fourth, or the reverse: for each level and opening
#: leap in steps, the step by which the later notes move.
_TONAL_BENDS = {(FIFTH, 4): -1, (FIFTH, -3): -1, (FOURTH, 3): 1, (FOURTH, -4): 1}
#: An entry at another level than its cue's centres within this many semitones of its voice.
_IN_RANGE = 4
_RECOGNISABLE_NOTES = 5
#: An entry with no set time is put off with this chance each time it could come in stretto.
_PATIENCE = 0.35


class Exposition:
    """Places entries of the one line in `score`, which has a staff for each of the choir."""

    def __init__(self, score: Score, choir: Choir) -> None:
        self.score, self.subject, self.choir = score, score.notes, choir
        top, bottom = score.metre
        self.beat = score.ticks(Fraction(4, bottom))
        #: Entries keep the subject's place in a group of beats.
        self.group = self.beat * next(size for size in (3, 2, top) if top % size == 0)
        self._own_faults = self._faults([self.subject])

    def time_of(self, cue: Cue) -> int | None:
        """The tick at which a cue wants its entry, if it says."""
        return None if cue.beats is None else int(self.subject.onset[0] + cue.beats * self.beat)

    def with_entry(self, entries: list[Notes], cue: Cue, rng: np.random.Generator) -> list[Notes]:
        """The entries with one more, at the first time and pitch at which it fits them."""
        silence = max(int(entry.end[-1]) for entry in entries)
        answers, allowed = list(self._answers(cue)), self._faults(entries) + self._own_faults
        for start in self._starts(entries, cue):
            stretto = start < silence - self.group
            if cue.beats is None and stretto and rng.random() < _PATIENCE:
                continue
            moved = [answer.shifted(start - int(answer.onset[0])) for answer in answers]
            for entry in moved:
                for option in _shortenings([*entries, entry], cue):
                    if self._faults(option) <= allowed:
                        return option
            if start >= silence:
                break
        return [*entries, moved[0]]

    def framed(self, entries: list[Notes], after: int = 0) -> Score:
        """The entries, in enough bars to hold them and `after` ticks more."""
        score, notes = self.score, Notes.join(entries)
        full = score.ticks(score.bars.metre(-1).crotchets)
        missing = int(notes.end.max()) + after - extended(score, 0).end
        return rejoined(extended(score, max(-(-missing // full), 0)), score.end).with_notes(notes)

    def _starts(self, entries: list[Notes], cue: Cue) -> Iterator[int]:
        """The times at which an entry might come, from its cue's or half a subject on."""
        previous, first = int(entries[-1].onset[0]), self.time_of(cue)
        if first is None:
            span = int(self.subject.end[-1] - self.subject.onset[0])
            first = previous + self.group * max(span // (2 * self.group), 1)
        busy = max([previous, *(e.end[-1] for e in entries if e.part[0] == cue.voice)])
        return (start for start in count(first, self.group) if start > busy)

    def _answers(self, cue: Cue) -> Iterator[Notes]:
        """The subject in a voice's range: as cued, then at other levels if its time is set."""
        rise = self.choir.centres[cue.voice] - float(np.median(self.subject.midi))
        for level in dict.fromkeys([cue.level, *(_PERFECT if cue.beats else ())]):
            semitones = _PERFECT.get(level, level * 12 / 7)
            octaves = round((rise - semitones) / 12)
            if level == cue.level or abs(rise - semitones - 12 * octaves) <= _IN_RANGE:
                notes = self.subject.shifted(0, 12 * octaves, 7 * octaves)
                yield from self._at_level(notes.replace(part=cue.voice), level)

    def _at_level(self, notes: Notes, level: int) -> list[Notes]:
        """The tonal answer if there is one; then within the mode, or in a key the real one."""
        signature = int(self.score.bars.signature[0])
        modal = moved_in_scale(notes, level, signature)
        real = notes.shifted(0, _PERFECT[level], level) if level in _PERFECT else modal
        ways = [real, modal] if self.choir.hymnal else [modal, real]
        if bend := _TONAL_BENDS.get((level, int(notes.step[1] - notes.step[0]))):
            tail = moved_in_scale(notes[1:], level + bend, signature)
            ways.insert(0, Notes.join([modal[:1], tail]))
        return list(dict.fromkeys(ways))

    def _faults(self, entries: list[Notes]) -> int:
        return len(find_faults(self.framed(entries), HARD))


def _shortenings(entries: list[Notes], cue: Cue) -> Iterator[list[Notes]]:
    """The entries whole. To keep a set time, all but the first may also break off early."""
    yield entries
    if cue.beats is not None:
        for length in range(len(entries[-1]) - 1, _RECOGNISABLE_NOTES - 1, -1):
            yield [entries[0], *(notes[:length] for notes in entries[1:])]
