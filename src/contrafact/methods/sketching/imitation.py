"""An imitative opening on the user's subject.

The entries become given notes. Each voice is silent until it enters, and free after the subject.
"""

from dataclasses import replace

import numpy as np

from contrafact.methods.brief import Sketch
from contrafact.methods.composition import Composition, PlanStep
from contrafact.methods.sketching.choir import Choir
from contrafact.methods.sketching.choosing import lines_of
from contrafact.methods.sketching.cues import cues_after, cues_of
from contrafact.methods.sketching.exposition import FIFTH, FOURTH, Exposition
from contrafact.methods.sketching.lengthening import extended, rejoined
from contrafact.methods.sketching.request import Request
from contrafact.methods.sketching.windows import Completer, in_windows
from contrafact.methods.style import Style
from contrafact.methods.voices.framing import key_on
from contrafact.patterns.form import Form, Span
from contrafact.score import Key, Marking, Notes, Score
from contrafact.score.pitch import pitch_name
from contrafact.support.errors import RequestError

_FEWEST_NOTES, _MOST_NOTES, _MOST_BARS = 3, 64, 16
#: The voices go on for about this many beats after the last entry.
_CLOSING_BEATS = 12
#: The subject is sung by the voice that leads the template, if within this many semitones of it.
_NEAR_ENOUGH = 4


class Imitating:
    """Draws imitative openings on a score that holds one line, the subject."""

    def __init__(self, complete: Completer, style: Style, score: Score, request: Request) -> None:
        _check_subject(score)
        self.complete, self.extend = complete, request.extend
        model, count = cues_of(request.template) if request.template else ([], request.voices)
        if request.voices not in (None, count):
            raise RequestError(f"The template has {count} voices, so leave out --voices.")
        self.template, staff_count = request.template, len(score.parts)
        held_out = [score, *filter(None, [self.template])]
        choir = Choir.of(style, count or (staff_count if staff_count > 1 else None), held_out)
        given, centre = request.given, np.median(score.notes.midi)
        if model and not given and abs(choir.centres[model[0].voice] - centre) <= _NEAR_ENOUGH:
            given = str(model[0].voice + 1)
        key = _mode_of(score)
        self.score = replace(
            choir._replace(hymnal=False).seat(score, given).applied(score), key=key
        )
        self.subject, self.exposition = self.score.notes, Exposition(self.score, choir)
        answer = FOURTH if self.subject.fifths[0] == key.tonic + 1 else FIFTH
        self.cues = cues_after(int(self.subject.part[0]), model, len(self.score.parts), answer)

    def __call__(self, rng: np.random.Generator) -> Composition:
        exposition, entries, notices = self.exposition, [self.subject], []
        for cue in self.cues:
            entries = exposition.with_entry(entries, cue, rng)
            wanted = exposition.time_of(cue)
            if wanted is not None and entries[-1].onset[0] != wanted:
                late = (entries[-1].onset[0] - wanted) // exposition.beat
                notices.append(
                    f"Part {cue.voice + 1} enters {late} beats later than in the template, where "
                    "the subject would clash with itself."
                )
        piece = in_windows(self.complete, self._sketch(entries))(rng)
        return replace(
            piece,
            plan=tuple(sorted([*map(self._step, entries), *piece.plan], key=lambda s: s.onset)),
            form=Form((tuple(map(self._span, entries)), *piece.form.repeats)),
            notices=(*notices, *piece.notices),
        )

    def _sketch(self, entries: list[Notes]) -> Sketch:
        score = self._frame(entries)
        free = np.zeros((len(score.bars), len(score.parts)), dtype=bool)
        for entry in entries:
            free[score.bars.index_at(entry.onset[0]) :, entry.part[0]] = True
        lyrics = (mark for entry in entries[1:] for mark in self._lyrics(entry))
        score = replace(score, markings=(*score.markings, *lyrics))
        lines = lines_of(score, range(len(score.parts)))
        return Sketch(score, lines, free, develop=bool(self.extend), entry_template=self.template)

    def _frame(self, entries: list[Notes]) -> Score:
        """The entries in as many bars as were asked for, or else enough to come to a close."""
        exposition, score = self.exposition, self.score
        if not self.extend:
            return exposition.framed(entries, _CLOSING_BEATS * exposition.beat)
        least = exposition.framed(entries, exposition.group).bar_count - score.bar_count + 1
        if self.extend < least:
            raise RequestError(
                f"These entries and a cadence need {least} bars after the subject. "
                f"Ask for --extend {least} or more, or leave it out."
            )
        return rejoined(extended(score, self.extend), score.end).with_notes(Notes.join(entries))

    def _lyrics(self, entry: Notes) -> list[Marking]:
        """The subject's words under one of its entries."""
        onsets = dict(zip(self.subject.onset.tolist(), entry.onset.tolist(), strict=False))
        return [
            mark._replace(onset=onsets[mark.onset], part=int(entry.part[0]))
            for mark in self.score.marked("lyric")
            if mark.onset in onsets
        ]

    def _step(self, entry: Notes) -> PlanStep:
        onset, _, midi, step, part, _ = entry.rows()[0]
        singer = self.score.parts[part].name or f"part {part + 1}"
        text = f"subject in {singer} on {pitch_name(midi, step)}"
        return PlanStep(self.score.crotchets(onset), "entry", text)

    def _span(self, entry: Notes) -> Span:
        semitones = entry.midi - self.subject.midi[: len(entry)]
        return Span(
            self.score.crotchets(entry.onset[0]),
            self.score.crotchets(entry.end[-1]),
            int(semitones[0]),
            int(entry.step[0] - self.subject.step[0]),
            exact=len(entry) == len(self.subject) and not np.ptp(semitones),
            part=int(entry.part[0]),
        )


def _check_subject(score: Score) -> None:
    notes = score.notes
    if np.ptp(notes.part) or np.ptp(notes.voice):
        raise RequestError(
            f"--imitate takes a subject in one voice, and {score.label} has several. "
            "To go on from an opening, use --extend alone."
        )
    bars = int(np.ptp(score.bars.index_at(notes.onset))) + 1
    if not _FEWEST_NOTES <= len(notes) <= _MOST_NOTES or bars > _MOST_BARS:
        raise RequestError(
            f"A subject has {_FEWEST_NOTES} to {_MOST_NOTES} notes in at most {_MOST_BARS} bars, "
            f"and {score.label} has {len(notes)} in {bars}."
        )


def _mode_of(score: Score) -> Key:
    """The stated key, if the subject starts in its triad.

    Otherwise the final is the subject's first note, or its second if that is a fifth lower.
    """
    key, (first, second) = score.key, score.notes.fifths[:2].tolist()
    if key is not None and first - key.tonic in (0, 1, -3 if key.minor else 4):
        return key
    return key_on(second if second == first - 1 else first, int(score.bars.signature[0]), None)
