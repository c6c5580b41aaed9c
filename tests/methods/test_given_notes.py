"""Whatever `fill` is asked, the given notes come back exactly and new ones keep to their place."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import contrafact as cf
from contrafact.score import Bars, Part
from contrafact.score.pitch import pitch_name, spell_near

from helpers import score_of

#: Ways to fill some beats: held notes that cross barlines, tuplets and rests (below zero).
FIGURES = [
    [1], [1], [2], [3], [5], ["1/2", "1/2"], ["3/2", "1/2"], ["1/3"] * 3, ["2/5"] * 5, [-1],
]  # fmt: skip
#: The (part, voice, middle pitch) of each line. Neighbours lie close, so unisons are common.
KEYBOARDS = [
    [(0, 0, 74), (1, 0, 50)],
    [(0, 0, 74), (0, 1, 69), (1, 0, 57), (1, 1, 46)],
    [(0, 0, 74), (0, 0, 57), (0, 0, 46)],
    [(0, 0, 72), (1, 0, 66), (2, 0, 48)],
    [(0, 0, 70)],
]
CHOIRS = [
    [(0, 0, 70), (1, 0, 66), (2, 0, 58), (3, 0, 50)],
    [(0, 0, 70), (0, 1, 66), (1, 0, 58), (1, 1, 50)],
    [(0, 0, 68), (1, 0, 64), (2, 0, 52)],
]


def random_sketch(seed, lines, metre, pickup, split):
    rng, beats, rows = np.random.default_rng(seed), int(metre[0]), []
    end = 6 * beats - pickup
    for part, voice, centre in lines:
        onset = Fraction(-pickup)
        while onset < end:
            for length in map(Fraction, FIGURES[rng.integers(len(FIGURES))] if onset > 0 else [1]):
                midi = centre + int(rng.integers(-4, 5))
                name = pitch_name(midi, spell_near(midi, int(rng.integers(-1, 4))))
                if length > 0 and onset < end:
                    rows.append((onset, min(length, end - onset), name, part, voice))
                onset += abs(length)
    score = score_of(rows, metre)
    bars = score.bars.rows()
    bars[-1][1] -= pickup * score.resolution
    if split:
        start, length, number, _, *rest = bars[3]
        cut = length - score.resolution
        bars[3:4] = [
            [start, cut, number, 0, *rest],
            [start + cut, length - cut, number, cut, *rest],
        ]
    return replace(score, bars=Bars.from_rows(bars), parts=(Part(),) * len(score.parts))


def notes_of(score):
    return Counter(
        (score.crotchets(onset), score.crotchets(length), *rest)
        for onset, length, *rest in score.notes.rows()
    )


@st.composite
def requests(draw, textures, metre):
    lines = draw(st.sampled_from(textures))
    score = random_sketch(
        draw(st.integers(0, 999)), lines, metre, draw(st.integers(0, 1)), draw(st.booleans())
    )
    first = draw(st.integers(1, 6))
    bars = draw(st.none() | st.tuples(st.just(first), st.integers(first, 6)))
    places = sorted({(part, voice) for part, voice, _ in lines})
    parts = draw(st.sets(st.sampled_from(places), min_size=bars is None, max_size=2))
    return score, bars, sorted(parts), draw(st.sampled_from([0, 0, 3]))


def check_filling(style, score, bars, parts, extend):
    piece = cf.fill(
        style,
        score,
        redo_bars=bars,
        redo_parts=[f"{part + 1}.{voice + 1}" for part, voice in parts] or None,
        extend=extend,
        seed=1,
        guard=False,
    )
    begin, stop = score.bar_range(*bars) if bars else (0, len(score.bars))
    start, end = score.crotchets(score.bars.start[begin]), score.crotchets(score.bars.end[stop - 1])

    def is_redone(note):
        onset, length, _, _, *line = note
        return start <= onset and onset + length <= end and (not parts or tuple(line) in parts)

    stays = Counter({note: n for note, n in notes_of(score).items() if not is_redone(note)})
    result = notes_of(piece.score)
    assert not stays - result
    assert piece.score.bar_count == score.bar_count + extend
    if not extend:
        assert piece.score.at_resolution(piece.score.resolution * score.resolution).bars == (
            score.at_resolution(piece.score.resolution * score.resolution).bars
        )
        whole_staves = {
            part for part, _ in parts if not score.notes.voice[score.notes.part == part].any()
        }
        for onset, length, midi, step, part, voice in result - stays:
            assert is_redone((onset, length, midi, step, part, voice * (part not in whole_staves)))


@given(requests(KEYBOARDS, "3/4"))
@settings(max_examples=30)
def test_layers_keeps_the_given_notes(mazurkas, asked):
    check_filling(mazurkas, *asked)


@given(requests(CHOIRS, "4/4"))
@settings(max_examples=30)
def test_voices_keeps_the_given_notes(chorales, asked):
    check_filling(chorales, *asked)


@pytest.mark.parametrize(("centre", "part"), [(70, 0), (50, 3)])
@given(st.integers(0, 999), st.integers(0, 1), st.booleans())
@settings(max_examples=5)
def test_a_harmonised_line_is_untouched(chorales, centre, part, seed, pickup, split):
    line = random_sketch(seed, [(0, 0, centre)], "4/4", pickup, split)
    score = cf.fill(chorales, line, voices=4, seed=seed, guard=False).score
    own = score.notes[score.notes.part == part]
    assert notes_of(score.with_notes(own.replace(part=0))) == notes_of(line)
    assert set(score.notes.part) == {0, 1, 2, 3}
