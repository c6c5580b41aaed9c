"""One run of Racchman: forward and backward halves over an interval, joined (section 3.5)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from contrafact.analysis.profiles import likelihood_profile
from contrafact.methods.places import name_bars
from contrafact.methods.racchman.canvas import Credit, Tile, credits_within, sounding
from contrafact.methods.racchman.constraints import Monitor, Target
from contrafact.methods.racchman.joining import WAYS, Candidates, joins
from contrafact.methods.racchman.parameters import Parameters
from contrafact.methods.racchman.realisation import Node, realise
from contrafact.methods.racchman.segments import state_codes
from contrafact.methods.racchman.transitions import Transitions
from contrafact.methods.racchman.walk import DEAD_END, Opening, Walk
from contrafact.score import Notes, Score
from contrafact.score.slices import Slices, slice_notes
from contrafact.support.arrays import Floats
from contrafact.support.errors import SearchError

#: How many times the halves are drawn again when no join of them is made of known states.
_ROUNDS = 12
_UNJOINED = "No walk could meet the neighbouring chord, so another was drawn, in {bars}."
_UNLISTED = "No listed initial or final state would do, so another was drawn, in {bars}."


class Half(NamedTuple):
    """A path in order of time, its notes, and what was given up to find it."""

    path: list[Node]
    notes: Notes
    notice: str


@dataclass(frozen=True)
class Passage:
    """The ticks `[start, end)` of a template, in one metre, with a downbeat at `downbeat`.

    Its last state is the one at `end`, where the next passage begins; at the end of the piece,
    it is the one at the template's last onset.
    """

    template: Score
    model: Transitions
    parameters: Parameters
    start: int
    end: int
    downbeat: int
    beat: int
    strict: bool = False

    @cached_property
    def target(self) -> Target:
        """The template's profiles."""
        window = round(self.parameters.c_beat * self.template.resolution)
        return Target(self.template.notes.clipped(self.start, self.end + 1), window)

    @cached_property
    def last(self) -> int:
        """When the last state begins."""
        return max(self.start, min(self.end, int(self.template.notes.onset[-1])))

    @cached_property
    def middle(self) -> int:
        """Where the halves meet: the first beat from halfway."""
        beats = -((2 * self.downbeat - self.start - self.last) // (2 * self.beat))
        return min(self.downbeat + beats * self.beat, self.last)

    def compose(
        self, before: Notes | None, after: Notes | None, random: Random
    ) -> tuple[Tile, list[tuple[str, int]]]:
        """Fill the passage, from the chord `before` to the chord `after` where there are such.

        Returns the music, and each notice of something given up with the tick that it is about.
        """
        if not self.parameters.c_back:
            halves = self._halves(before, random, False, self.last)
            best = halves[self.distances(Candidates.of([half.notes for half in halves])).argmin()]
            return self._tile(best.notes, best.path), [(best.notice, self.start)]
        for _ in range(_ROUNDS):
            forwards = self._halves(before, random, False, self.middle)
            backwards = self._halves(after, random, True, self.middle)
            candidates = joins(
                [f.notes for f in forwards], [b.notes for b in backwards], self.middle
            )
            distances = self.distances(candidates)
            if distances[index := int(distances.argmin())] < np.inf:
                pair, way = divmod(index, len(WAYS))
                forward, backward = (
                    forwards[pair // len(backwards)],
                    backwards[pair % len(backwards)],
                )
                path = self._joined_path(way, forward.path, backward.path)
                notices = [(forward.notice, self.start), (backward.notice, self.last)]
                return self._tile(candidates.notes(index), path), notices
        if (before or after) and not self.strict:
            tile, notices = self.compose(None, None, random)
            return tile, [*notices, (_UNJOINED, self.start)]
        raise self._failure(self.middle, "no join of the halves is made of the style's states")

    def distances(self, candidates: Candidates) -> Floats:
        """Each candidate's mean distance from the likelihood profile.

        That is infinite if it has a state that the style lacks. All are measured at once, by
        laying them end to end, whole bars apart and beyond one another's windows.
        """
        model, count, columns = self.model, candidates.size, candidates.columns.copy()
        first, reach = int(columns[0].min(initial=self.start)), (columns[0] + columns[1])
        period = model.bar * (
            (reach.max(initial=first) - first + self.target.window) // model.bar + 1
        )
        columns[0] += period * candidates.owner
        notes = Notes(columns)
        slices = slice_notes(notes)
        owner, time = np.divmod(slices.cuts[:-1] - first, period)
        time += first
        place = (time - self.downbeat) % model.bar / model.bar
        unknown = ~model.knows(state_codes(notes, slices, place, model.tonic)) & (time <= self.last)
        sizes = slices.sizes
        chords = (sizes > 0) & (np.bincount(owner, unknown, count) == 0)[owner]
        if not chords.any():
            return np.full(count, np.inf)
        members = slices.members[np.repeat(chords, sizes)]
        known = Slices(slices.cuts, np.append(0, np.cumsum(sizes * chords)), members)
        likelihood = likelihood_profile(notes, known, self.target.window).likelihood
        gaps = np.abs(likelihood - self.target.profiles[0].at(time[chords]))
        points = np.bincount(owner[chords], minlength=count)
        mean = np.bincount(owner[chords], gaps, count) / np.maximum(points, 1)
        return np.where(points == 0, np.inf, mean)

    def _halves(self, chord: Notes | None, random: Random, backward: bool, goal: int) -> list[Half]:
        """`c_for` or `c_back` halves, from the first kind of opening that gives any."""
        count = self.parameters.c_back if backward else self.parameters.c_for
        monitor = Monitor(self.target, self.parameters, backward, self.model.in_voices)
        for opening, notice in self._openings(chord, backward):
            walk = Walk(self.model, monitor, opening, goal, random)
            paths = walk.draw(count)
            if paths:
                return [Half(path, self._realise(path), notice) for path in paths]
            if self.strict:
                break
        faults = " and ".join(fault for fault, _ in walk.faults.most_common(2)) or DEAD_END
        raise self._failure(walk.furthest, f"the search is stopped by {faults}")

    def _realise(self, path: list[Node]) -> Notes:
        """The notes of a half. The passage's last state lasts to its end, or just beyond."""
        time = path[-1].time
        closes = time >= self._anchor(backward=True)
        return realise(path, self.model.in_voices, max(self.end, time) + 1 if closes else None)

    def _anchor(self, backward: bool) -> int:
        """When a half begins: at its end of the passage, or the last beat before with a state."""
        time = self.last if backward else self.start
        return time - self.model.lateness((time - self.downbeat) % self.model.bar)

    def _openings(self, chord: Notes | None, backward: bool) -> Iterator[tuple[Opening, str]]:
        """Ways to start a half, from the paper's to the loosest, each with its notice."""
        model, wanted = self.model, self.last if backward else self.start
        time = self._anchor(backward)
        notice = ""
        if chord:
            bass = int(chord.midi[0]), int(chord.step[0])
            segments = model.like(chord, (time - self.downbeat) % model.bar)
            yield Opening(segments, time, model.tonic or bass, given=True), ""
            notice = _UNJOINED
        origin = model.tonic or self.target.bass_at(wanted)
        listed, unlisted = self._first_states[backward]
        if listed:
            yield Opening(listed, time, origin), notice
            notice = notice or _UNLISTED
        yield Opening(unlisted, time, origin), notice

    @cached_property
    def _first_states(self) -> list[tuple[list[int], list[int]]]:
        """For each direction, the listed states on the right beat, and all the states there."""
        model, template, lists = self.model, self.template, []
        opens = self.start <= template.notes.onset[0] and template.bars.number[0] <= 1
        closes = self.end > template.notes.onset[-1]
        for backward in (False, True):
            starts = model.starts((self._anchor(backward) - self.downbeat) % model.bar)
            external = closes and not template.partial if backward else bool(opens)
            listed = model.listed(
                starts, final=backward, external=external, phrases=self.parameters.phrases
            ).tolist()
            if not (closes if backward else opens):
                # Another passage will have to start from this chord, in the other direction.
                listed = [i for i in listed if model.leaves_piece(model.segments[i], not backward)]
            lists.append((listed, starts.tolist()))
        return lists

    def _joined_path(self, way: int, forward: list[Node], backward: list[Node]) -> list[Node]:
        keeps_early, keeps_late = WAYS[way]
        early = [node for node in forward if node.time < self.middle + keeps_early]
        return early + [node for node in backward if node.time > self.middle - keeps_late]

    def _tile(self, notes: Notes, path: list[Node]) -> Tile:
        credits, stop = [], self.end
        for node, later in zip(path[::-1], [None, *path[:0:-1]], strict=True):
            if later is not None and later.time > node.time:
                stop = later.time
            source = self.model.source(node.segment)
            credits.append(Credit(node.time, stop, source.name, node.segment.bar))
        start, end = self.start, self.end
        return Tile(
            start,
            end,
            notes.clipped(start, end),
            credits_within(credits[::-1], start, end),
            sounding(notes, start),
            sounding(notes, end),
        )

    def _failure(self, time: int, reason: str) -> SearchError:
        bars = name_bars(self.template, [(self.start, self.end - 1)])
        return SearchError(
            f"Cannot fill {bars} of {self.template.label}: in bar "
            f"{self.template.bars.number_at(time)} {reason}. Try another seed, "
            f"{'leave out --strict, ' if self.strict else ''}or loosen the limits with --set or "
            "--preset B."
        )
