"""The patterns that Racchmaninof inherits, against the paper and the author's program."""

from fractions import Fraction
from math import ceil, floor

import pytest

import contrafact as cf
from contrafact.patterns.discovery import form_of
from contrafact.patterns.inheritance import inherited_patterns, subset_scores
from contrafact.patterns.points import Points
from contrafact.patterns.rating import expected_occurrences
from contrafact.patterns.sia import distinct_shapes, mtp_bands, trawled_bands
from contrafact.patterns.translators import find_classes

from helpers import DATA, lines_of, needs_data


def op56(before):
    score = cf.read(DATA / "chopin-mazurkas" / "mazurka56-1.krn").excerpt(1, 16)
    return score.with_notes(score.notes.starting(0, score.ticks(before)))


@pytest.fixture
def template():
    return op56(Fraction(181, 4))  # Onsets up to 45.


def trawled(score):
    """The counts of points, MTPs and shapes, and (c, ratio, E) by size and first onset."""
    points = Points.of(score.notes, "spelled")
    shapes = distinct_shapes(points.codes, trawled_bands(points.codes, Fraction(4, 5), 3))
    classes = find_classes(points.codes, shapes)
    starts = score.notes.onset[points.note[classes.anchors.heads]] / score.resolution
    values = (
        shapes.sizes / classes.spans,
        classes.compression,
        expected_occurrences(points, classes),
    )
    mtps = sum(len(band.vectors) for band in mtp_bands(points.codes))
    table = {(size, at): row for size, at, *row in zip(shapes.sizes, starts, *values, strict=True)}
    return (len(points), mtps, len(shapes.sizes)), table


def places(score, pattern):
    return [(score.crotchets(o.start), o.semitones, o.steps) for o in pattern.occurrences]


def test_the_small_example():
    score = lines_of("C4 D4 E4 G4 G3 r C4 D4 E4 G4")
    counts, table = trawled(score)
    assert counts == (9, 20, 1)
    assert table[4, 0] == pytest.approx([1, 8 / 5, 67.253], abs=5e-4)
    (pattern,) = inherited_patterns(score)
    assert places(score, pattern) == [(0, 0, 0), (6, 0, 0)]
    assert pattern.rating == pytest.approx(6.1503, abs=5e-5)


@needs_data
def test_op56_is_trawled_and_rated_as_by_the_author(template):
    counts, table = trawled(template)
    assert counts == (132, 4046, 18)
    assert table[28, 12] == pytest.approx([14 / 17, 55 / 29, 19.944], abs=5e-4)
    assert table[9, 6] == pytest.approx([9 / 10, 27 / 11, 50.388], abs=5e-4)
    assert table[7, 0] == pytest.approx([7 / 8, 14 / 5, 55.746], abs=5e-4)
    ratings = [pattern.rating for pattern in inherited_patterns(template)]
    assert ratings == pytest.approx([7.5626, 7.0144, 6.9473], abs=5e-5)


@needs_data
def test_the_nested_patterns_of_figures_10_to_12(template):
    patterns = inherited_patterns(template)
    assert [places(template, pattern) for pattern in patterns] == [
        [(12, 0, 0), (24, 0, 0)],
        [(6, 0, 0), (12, -2, -1), (24, -2, -1)],
        [(0, 0, 0), (6, -2, -1), (12, -4, -2), (24, -4, -2)],
    ]
    onsets = [p.occurrences[0].notes.onset / template.resolution for p in patterns]
    assert [(floor(each[0]), ceil(each[-1])) for each in onsets] == [(12, 24), (6, 9), (0, 3)]
    assert subset_scores(patterns) == ((0, 0), (0, 1, 1), (0, 1, 2, 2))


@needs_data
def test_trimming_drops_the_point_shared_with_the_next_occurrence(template):
    patterns = inherited_patterns(template, trim=True)
    notes = patterns[0].occurrences[0].notes
    assert (len(notes), template.crotchets(notes.onset[-1]), notes.midi[-1]) == (27, 22, 43)
    assert subset_scores(patterns) == ((0, 0), (0, 1, 1), (0, 1, 2, 2))


@needs_data
def test_all_sixteen_bars_add_a_fourth_pattern():
    score = op56(48)
    counts, table = trawled(score)
    assert counts == (144, 4607, 24)
    expected = [table[key][2] for key in ((28, 12), (9, 6), (7, 0))]
    assert expected == pytest.approx([19.411, 50.244, 55.768], abs=5e-4)
    assert table[8, 19] == pytest.approx([4 / 5, 16 / 9, 55.797], abs=5e-4)
    patterns = inherited_patterns(score)
    assert [p.rating for p in patterns] == pytest.approx([7.5831, 7.0199, 6.9464, 6.0231], abs=5e-5)
    assert places(score, patterns[3]) == [(19, 0, 0), (43, 4, 2)]


@needs_data
def test_the_general_thresholds_miss_the_first_pattern(template):
    patterns = inherited_patterns(template, compactness=Fraction(2, 3), size=5)
    assert patterns
    assert (28, 12) not in [
        (len(p.occurrences[0].notes), places(template, p)[0][0]) for p in patterns
    ]


def test_short_patterns_and_overlapping_occurrences_are_dropped():
    assert not inherited_patterns(lines_of("C4:1/2 G4 D4 A4 r:4 C4:1/2 G4 D4 A4"))
    (pattern,) = inherited_patterns(lines_of("C4 " * 7))
    assert [found.notes.onset.tolist() for found in pattern.occurrences] == [
        [0, 1, 2, 3],
        [3, 4, 5, 6],
    ]


def test_a_form_has_places_in_crotchets_and_the_part_of_a_line():
    score = lines_of("C5:1/2 D5 G5:1 E5 C5 r:4 D5:1/2 E5 A5:1 F#5 D5", "C3:6 A2:3 F2:3")
    ((first, second),) = form_of(score, inherited_patterns(score)).repeats
    assert (first.start, first.end, second.start, second.semitones, second.part) == (0, 4, 8, 2, 0)
