"""Local keys and chords, beat by beat.

A hidden semi-Markov model: its states are a key and a chord in that key, each lasting one or
more beats of a bar. `evidence` scores the notes, and `progressions` the order of the states.
Each beat takes the key and then the root that are likeliest over all readings; `regions` then
gathers those keys of the moment into local keys.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from contrafact.analysis.chords import QUALITIES, numeral
from contrafact.analysis.evidence import PLACES, Beats, chord_costs, key_costs, listen, summed
from contrafact.analysis.progressions import grammar
from contrafact.analysis.regions import Reading, in_doubt, local_keys
from contrafact.score import Key, Score
from contrafact.support.arrays import (
    Bools,
    Floats,
    Ints,
    expand_ranges,
    last_marked,
    last_reached,
    run_starts,
)
from contrafact.support.progress import track

_LONGEST_STRETCH_BEATS = 4
# Odds of a change of chord, against keeping it.
_CHANGE_AT_BARLINE = 4.0
_CHANGE_AT_HALF_BAR = 2.0
_CHANGE_ELSEWHERE = 1.0
_WITH_NEW_BASS = 6.0
# Odds that a change of chord is also one of key.
_MODULATION_AT_BARLINE = 0.04
_MODULATION_ELSEWHERE = 0.01
_STATED_KEY_ODDS = 20.0
_FINAL_TONIC_ODDS = 50.0
# Long scores are read in overlapping windows, which bounds the memory.
_WINDOW_BEATS = 768
_MARGIN_BEATS = 64


@dataclass(frozen=True, eq=False)
class Harmony:
    """One entry for each of `score.beats()`. Pitch classes are places on the line of fifths.

    `minor` is 0 or 1, `quality` is an index into `QUALITIES`, and `bass` need not belong to
    the chord; under an unaccompanied tune it is the root. A silent beat keeps the chord before it.
    `passing_tonic` and `passing_minor` give the key of the moment, which differs from the local
    key during a tonicisation.
    """

    onset: Ints
    tonic: Ints
    minor: Ints
    root: Ints
    quality: Ints
    bass: Ints
    passing_tonic: Ints
    passing_minor: Ints

    def __len__(self) -> int:
        return len(self.onset)

    def key(self, beat: int) -> Key:
        """The local key at one beat."""
        return _key(self.tonic[beat], self.minor[beat])

    def numeral(self, beat: int) -> str:
        """The Roman numeral at one beat."""
        chord = int(self.root[beat]), int(self.quality[beat]), int(self.bass[beat])
        passing = _key(self.passing_tonic[beat], self.passing_minor[beat])
        return numeral(self.key(beat), *chord, passing)

    def index_at(self, ticks: Ints) -> Ints:
        """The beat that holds each time."""
        return last_reached(self.onset, ticks)


def _key(tonic: int, minor: int) -> Key:
    return Key(int(tonic), "minor" if minor else "major")


class _Odds(NamedTuple):
    """At the start of each beat: whether a stretch must begin, and the odds of each change."""

    opens: Bools
    change: Floats
    modulation: Floats


def analyse_harmony(score: Score) -> Harmony:
    """Find the key and the chord of every beat."""
    onsets = score.beats()
    beats = listen(score, onsets)
    odds = _odds(score, onsets, beats)
    keys = key_costs(beats, score.bars.signature[score.bars.index_at(onsets)])
    if score.key is not None and not in_doubt(score):
        keys[0, 12 * score.key.minor + score.key.tonic % 12] -= np.log(_STATED_KEY_ODDS)
    heard = last_marked(beats.spelt.sum(axis=1) > 0)
    if not score.partial:
        final = beats.bass[heard[-1]] % 12
        keys[heard[-1], [final, 12 + final]] -= np.log(_FINAL_TONIC_ODDS)
    starts = range(0, len(onsets), _WINDOW_BEATS)
    found = []
    for start in track(starts, "Analysing harmony", len(starts)):
        lead = min(start, _MARGIN_BEATS)
        window = slice(start - lead, start + _WINDOW_BEATS + _MARGIN_BEATS)
        chances = _posterior(
            Beats._make(column[window] for column in beats),
            _Odds._make(column[window] for column in odds),
            keys[window],
        )
        found.append(_likeliest(chances[lead : lead + _WINDOW_BEATS]))
    key, degree, quality = np.hstack(found)[:, heard]
    passing = _spelt_tonics(key, beats.spelt)
    root = _spelt_roots(passing + degree, quality, beats.spelt)
    bass = _held_basses(beats, root, quality)[heard]
    local = local_keys(score, onsets, Reading(key, root, quality, bass))
    tonic = _spelt_tonics(local, beats.spelt)
    return Harmony(onsets, tonic, local // 12, root, quality, bass, passing, key // 12)


def _odds(score: Score, onsets: Ints, beats: Beats) -> _Odds:
    bar = score.bars.index_at(onsets)
    position = score.bars.position(onsets)
    length = (4 * score.resolution * score.bars.top // score.bars.bottom)[bar]
    change = np.where(2 * position == length, _CHANGE_AT_HALF_BAR, _CHANGE_ELSEWHERE)
    change[position == 0] = _CHANGE_AT_BARLINE
    change *= np.where(run_starts(beats.bass), _WITH_NEW_BASS**beats.bass_weight, 1)
    modulation = np.where(position == 0, _MODULATION_AT_BARLINE, _MODULATION_ELSEWHERE)
    opens = (np.arange(len(bar)) - np.searchsorted(bar, bar)) % _LONGEST_STRETCH_BEATS == 0
    return _Odds(opens, change, change * modulation)


def _posterior(beats: Beats, odds: _Odds, keys: Floats) -> Floats:
    """The chance of each (beat, mode, tonic, chord), up to a factor for each beat.

    The forward-backward algorithm, over stretches that lie within one group of beats. A chord
    may be kept from one group into the next, and the weights are rescaled there.
    """
    rules, count = grammar(), len(keys)
    group_of = np.maximum.accumulate(np.where(odds.opens, np.arange(count), 0))
    fits = _fits(beats, keys, group_of)
    steps = list(enumerate(zip(group_of.tolist(), fits, *odds[1:], strict=True)))
    share, share_column = rules.share[:, None], rules.share[..., None]
    every_chord = np.ones(share.shape[-1])

    entering = np.empty((count, *fits[0].shape[1:]))
    reached = np.tile(share, (1, 12, 1))
    for beat, (group, fit, change, modulation) in steps:
        by_key = (reached @ every_chord).ravel()
        scale = 1 / by_key.sum() if beat == group else 1
        moved = (modulation * scale * by_key) @ rules.modulates
        entry = np.matmul(reached, rules.follows, out=entering[beat])
        entry *= change * scale
        entry += moved.reshape(2, 12, 1) * share
        if beat == group:
            entry += scale * reached
        reached = _dot(entering[group : beat + 1], fit)

    leaving, precedes = np.ones_like(reached), rules.follows.transpose(0, 2, 1).copy()
    ahead = fits[-1][:0]
    for beat, (group, fit, change, modulation) in reversed(steps):
        fit *= leaving
        if len(ahead):
            fit += ahead
        ahead, onward = fit[:-1], fit[-1]
        entering[beat] = _dot(entering[group : beat + 1], fit)  # Its last use: now a chance.
        moved = rules.modulates @ (onward @ share_column).ravel()
        leaving = change * (onward @ precedes) + (modulation * moved).reshape(2, 12, 1)
        if beat == group:
            leaving += onward
            leaving /= leaving.sum()
    return entering


def _dot(one: Floats, other: Floats) -> Floats:
    total: Floats = np.einsum("smtc,smtc->mtc", one, other)
    return total


def _fits(beats: Beats, keys: Floats, group_of: Ints) -> list[Floats]:
    """For each beat, the weight of each (first beat, mode, tonic, chord) that could end with it."""
    rules = grammar()
    last, first = expand_ranges(group_of, np.arange(len(keys)) + 1)
    costs = chord_costs(beats, first, last + 1)
    costs -= summed(costs[first == last].min(axis=1, keepdims=True), first, last + 1)
    keys = summed(keys - keys.min(axis=1, keepdims=True), first, last + 1)
    chord = 12 * rules.quality[:, None] + (rules.degree[:, None] + np.arange(12)[:, None]) % 12
    fits = np.take(np.exp(-costs), chord, axis=1)
    fits *= np.exp(-keys).reshape(-1, 2, 12, 1)
    return np.split(fits, np.flatnonzero(np.diff(last)) + 1)


def _likeliest(chances: Floats) -> Ints:
    """Each beat's key, then the degree of its root in that key, then its quality."""
    rules, beat = grammar(), np.arange(len(chances))
    key = chances.sum(axis=3).reshape(-1, 24).argmax(axis=1)
    minor = key // 12
    chords = chances[beat, minor, key % 12]
    roots = rules.degree[minor] % 12
    root = np.einsum("bc,bcr->br", chords, roots[..., None] == np.arange(12)).argmax(axis=1)
    chord = np.where(roots == root[:, None], chords, -1).argmax(axis=1)
    return np.array([key, rules.degree[minor, chord], rules.quality[minor, chord]])


def _held_basses(beats: Beats, root: Ints, quality: Ints) -> Ints:
    """A broken chord keeps its first bass, and a chord that a tune implies is not inverted."""
    new = run_starts(root * len(QUALITIES) + quality) | ~beats.broken
    return np.where(beats.bass_weight == 1, beats.bass, root)[last_marked(new)]


def _spelt_tonics(key: Ints, spelt: Floats) -> Ints:
    """Spell each stretch of one key so that its scale is nearest to the notes as written."""
    opens = run_starts(key)
    weights = np.add.reduceat(spelt, np.flatnonzero(opens))
    places = (np.arange(PLACES) + PLACES // 2 - 2) % PLACES - PLACES // 2 + 2
    centre = weights @ places / np.maximum(weights.sum(axis=1), 1e-9)
    minor, tonic = np.divmod(key[opens], 12)
    turns = np.round((centre - np.where(minor, 0, 2) - tonic) / 12).astype(np.int64)
    tonics: Ints = (tonic + 12 * turns)[np.cumsum(opens) - 1]
    return tonics


def _spelt_roots(root: Ints, quality: Ints, spelt: Floats) -> Ints:
    """Keep each root as its key spells it, unless the chord is plainly written another way."""
    opens = run_starts(root * len(QUALITIES) + quality)
    weights = np.add.reduceat(spelt, np.flatnonzero(opens))
    members = np.array([kind.fifths[:3] for kind in QUALITIES])[quality[opens]]
    turns = np.array([0, 12, -12])
    places = (root[opens, None] + turns)[..., None] + members[:, None]
    written = weights[np.arange(len(weights))[:, None, None], places % PLACES] > 0
    roots: Ints = root + turns[written.sum(axis=2).argmax(axis=1)][np.cumsum(opens) - 1]
    return roots
