"""The constraints on sources, range and likelihood that each new state must meet (section 3.5)."""

from bisect import bisect_left, bisect_right
from collections.abc import Container
from functools import cache, partial

import numpy as np

from contrafact.analysis.profiles import likelihood_profile, range_profile
from contrafact.methods.racchman.parameters import Parameters
from contrafact.methods.racchman.realisation import Node, ties
from contrafact.score import Notes
from contrafact.score.pitch import fifths
from contrafact.score.slices import slice_notes

SOURCES = "the source constraint (c_src)"
RANGE = "the range constraint (c_min, c_max, c_bar)"
LIKELIHOOD = "the likelihood constraint (c_prob, c_beat)"
SPELLING = "the limits of spelling and pitch"
_LOWEST_MIDI, _HIGHEST_MIDI = 21, 108
#: F double flat and B double sharp, on the line of fifths.
_FLATTEST, _SHARPEST = -15, 19
#: For each origin, the table that turns a segment's `chord` into MIDI numbers.
_ON_ORIGIN = [bytes([*range(origin, 256), *range(origin)]) for origin in range(256)]


class Target:
    """What a passage is held to: the profiles of the template's notes in the same stretch."""

    def __init__(self, notes: Notes, window_ticks: int) -> None:
        slices = slice_notes(notes)
        ranges = range_profile(notes, slices)
        self.window = window_ticks
        self.profiles = [
            likelihood_profile(notes, slices, window_ticks, backward=backward)
            for backward in (False, True)
        ]
        self.compass = (
            min(_LOWEST_MIDI, int(notes.midi.min())),
            max(_HIGHEST_MIDI, int(notes.midi.max())),
        )
        self._onsets = ranges.onset.tolist()
        self._ranges: list[tuple[int, int, float]] = list(
            zip(*(column.tolist() for column in ranges[1:]), strict=True)
        )
        self._basses = notes[slices.members[slices.first[:-1][slices.sizes > 0]]]
        #: `_at` for each direction, remembered.
        self.at = [cache(partial(self._at, backward)) for backward in (False, True)]

    def _index(self, time: int) -> int:
        return max(bisect_right(self._onsets, time) - 1, 0)

    def bass_at(self, time: int) -> tuple[int, int]:
        """The lowest note of the last chord to begin by this time."""
        index = self._index(time)
        return int(self._basses.midi[index]), int(self._basses.step[index])

    def _at(self, backward: bool, time: int) -> tuple[int, int, float, float]:
        """The lowest, highest and mean pitch of that chord, and the likelihood at this time."""
        likelihood = float(self.profiles[backward].at(np.array(time)))
        return *self._ranges[self._index(time)], likelihood


class Monitor:
    """Tests nodes as a depth-first walk proposes them.

    It keeps the pitches struck so far in the order of the walk, with time negated if that is
    backward, so that a window of the likelihood is a run of bytes.
    """

    def __init__(
        self, target: Target, parameters: Parameters, backward: bool, in_voices: bool
    ) -> None:
        self.target = target
        self.parameters = parameters
        self.backward = backward
        self.in_voices = in_voices
        self._wanted = target.at[backward]
        #: By place in the path: the node's time, and how many notes were struck before it.
        self._times: list[int] = []
        self._counts: list[int] = []
        #: And the pitches struck so far, the node's own, and their onsets if any is held over.
        self._marks: dict[int, tuple[bytes, bytes, list[int] | None]] = {-1: (b"", b"", None)}

    def fault(self, path: list[Node], node: Node) -> str | None:
        """The constraint that `node` would break at the end of `path`, if any."""
        limits, target = self.parameters, self.target
        segment, (origin, step) = node.segment, node.origin
        run = limits.c_src - 1
        if len(path) >= run and path[-run].segment.piece == segment.piece and limits.sources:
            for earlier in path[-run:]:
                if earlier.segment.piece != segment.piece:
                    break
            else:
                return SOURCES
        semitones = segment.semitones
        if not semitones:
            self.record(path, node)
            return None
        low, high = origin + semitones[0], origin + semitones[-1]
        lowest, highest, mean, likelihood = self._wanted(node.time)
        if limits.range and not (
            abs(low - lowest) < limits.c_min
            and abs(high - highest) < limits.c_max
            and abs(origin + segment.mean - mean) < limits.c_bar
        ):
            return RANGE
        place = fifths(origin, step)
        if not (
            target.compass[0] <= low <= high <= target.compass[1]
            and _FLATTEST - segment.flattest <= place <= _SHARPEST - segment.sharpest
        ):
            return SPELLING
        if limits.likelihood and not abs(self.record(path, node) - likelihood) < limits.c_prob:
            return LIKELIHOOD
        return None

    def record(self, path: list[Node], node: Node) -> float:
        """Take `node` as the one after `path`, forgetting any tried there; give its likelihood."""
        if not self.parameters.likelihood:
            return 0.0
        depth, times, counts = len(path), self._times, self._counts
        chord = struck = node.segment.chord.translate(_ON_ORIGIN[node.origin[0] % 256])
        before, last_chord, last_onsets = self._marks[depth - 1]
        time = first = last = -node.time if self.backward else node.time
        onsets = None
        if self.backward:
            # Only now is it known which notes of the later chord are struck there.
            if depth and (held := ties(node, path[-1], self.in_voices)):
                before = before[: counts[depth - 1]] + _without(last_chord, held)
        elif depth and (held := ties(path[-1], node, self.in_voices)):
            onsets = [time] * len(chord)
            for later, earlier in held.items():
                onsets[later] = last_onsets[earlier] if last_onsets else times[depth - 1]
            struck, first, last = _without(chord, held), min(onsets), max(onsets)
        pitches = before + struck
        times[depth:], counts[depth:] = (time,), (len(before),)
        self._marks[depth] = pitches, chord, onsets
        if not chord:
            return 0.0
        begin = counts[bisect_left(times, first - self.target.window)]
        window, product = pitches[begin : None if struck else counts[bisect_right(times, last)]], 1
        for midi in chord:
            product *= window.count(midi)
        likelihood: float = product ** (1 / len(chord)) / len(window)
        return likelihood


def _without(chord: bytes, held: Container[int]) -> bytes:
    return bytes([midi for place, midi in enumerate(chord) if place not in held])
