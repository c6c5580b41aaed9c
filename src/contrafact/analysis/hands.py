"""Sharing keyboard music between two hands, by a beam search over where each chord is split."""

from typing import NamedTuple

import numpy as np

from contrafact.analysis.separation import attacks_of
from contrafact.score import Notes
from contrafact.support.arrays import Ints


class _Habits(NamedTuple):
    """What a hand is charged: for each semitone of a leap or chord, or each time it happens."""

    leap: float
    drift: float
    chord_note: float
    span: float
    mixed_lengths: float
    overlap: float
    falling_silent: float
    wrong_side: float
    change_of_pace: float


_LEFT = _Habits(0.2, 0.1, 0.1, 0.05, 2.0, 3.0, 1.0, 0.25, 0.3)
_RIGHT = _Habits(0.075, 0.05, 1.0, 0.15, 2.0, 3.0, 2.0, 0.25, 0.3)
_REACH = 12
_STRETCH_COST = 3.0
_CROSSING_COST = 4.0
_MEMORY = 0.7
_MIDDLE = 64.0
_ADAPTING = 0.7
_NEIGHBOURS = 16
_BEAM = 6
_MOST_SPLITS = 16


class _Hand(NamedTuple):
    """Where a hand has lately been, and what it last played."""

    position: float
    low: int
    high: int
    length: int
    end: int


class _Hands(NamedTuple):
    cost: float
    left: _Hand
    right: _Hand
    split: int = 0
    before: _Hands | None = None


def find_hands(notes: Notes) -> Ints:
    """0 for each note of the right hand, and 1 for the left."""
    onset, length, midi = notes.onset.tolist(), notes.duration.tolist(), notes.midi.tolist()
    attacks, middles = attacks_of(notes), _middles(notes)
    centre = round(middles[0])
    left, right = (_Hand(at, at, at, 0, onset[0]) for at in (centre - 8, centre + 8))
    beam = [_Hands(0.0, left, right)]
    for first, stop in attacks:
        now, middle, options = onset[first], middles[first], []
        for split in range(first, stop + 1, 1 + (stop - first) // _MOST_SPLITS):
            low, high = (
                (midi[first:split], length[first:split]),
                (midi[split:stop], length[split:stop]),
            )
            fixed = _grip(_LEFT, *low) + _grip(_RIGHT, *high)
            fixed += _LEFT.wrong_side * sum(max(pitch - middle, 0) for pitch in low[0])
            fixed += _RIGHT.wrong_side * sum(max(middle - pitch, 0) for pitch in high[0])
            for state in beam:
                left_cost, left = _played(_LEFT, state.left, *low, now)
                right_cost, right = _played(_RIGHT, state.right, *high, now)
                crossed = left.high > right.low and min(left.end, right.end) > now
                cost = state.cost + fixed + left_cost + right_cost + _CROSSING_COST * crossed
                options.append(_Hands(cost, left, right, split, state))
        options.sort(key=lambda option: option.cost)
        distinct = {(o.left[1:], o.right[1:]): o for o in reversed(options[: 4 * _BEAM])}
        beam = sorted(distinct.values(), key=lambda option: option.cost)[:_BEAM]
    hand = np.zeros(len(notes), dtype=np.int64)
    last: _Hands | None = beam[0]
    for first, _ in reversed(attacks):
        if last:
            hand[first : last.split], last = 1, last.before
    return hand


def _middles(notes: Notes) -> list[float]:
    """For each note, the pitch that divides the hands round about it."""
    padded = np.pad(notes.midi, _NEIGHBOURS, "reflect")
    window = np.lib.stride_tricks.sliding_window_view(padded, 2 * _NEIGHBOURS + 1)
    local = np.percentile(window, (20, 90), axis=1).mean(axis=0)
    middles: list[float] = (_ADAPTING * local + (1 - _ADAPTING) * _MIDDLE).tolist()
    return middles


def _grip(habits: _Habits, pitches: list[int], lengths: list[int]) -> float:
    """How awkward it is for a hand to strike these notes together."""
    if len(pitches) < 2:
        return 0.0
    span = pitches[-1] - pitches[0]
    return (
        habits.chord_note * (len(pitches) - 1)
        + habits.span * span
        + _STRETCH_COST * max(span - _REACH, 0)
        + habits.mixed_lengths * (min(lengths) != max(lengths))
    )


def _played(
    habits: _Habits, hand: _Hand, pitches: list[int], lengths: list[int], now: int
) -> tuple[float, _Hand]:
    """The cost of a hand's next notes, and the hand after them."""
    if not pitches:
        return habits.falling_silent * (hand.end == now), hand
    low, high, length = pitches[0], pitches[-1], max(lengths)
    cost = habits.leap * abs(high - hand.high) + habits.change_of_pace * (length != hand.length)
    offset = (low + high) / 2 - hand.position
    cost += habits.drift * abs(offset)
    if hand.end > now:
        span = max(high, hand.high) - min(low, hand.low)
        cost += habits.overlap + _STRETCH_COST * min(max(span - _REACH, 0), 3)
    return cost, _Hand(hand.position + (1 - _MEMORY) * offset, low, high, length, now + length)
