"""SIA and its family, against brute force and published counts."""

import csv
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import contrafact as cf
from contrafact.patterns import compiling, sia, translators
from contrafact.patterns.points import Points
from contrafact.score.pitch import natural_midi, pitch_name

from helpers import DATA, lines_of, needs_data, score_of

point_sets = st.sets(st.tuples(st.integers(-2, 14), st.integers(28, 32)), min_size=1, max_size=24)


def score_from(points):
    return score_of([(Fraction(t, 3), 1, pitch_name(natural_midi(s), s)) for t, s in points])


def points_in(score, occurrence):
    notes = occurrence.notes
    thirds = (notes.onset * 3 // score.resolution).tolist()
    return tuple(sorted(zip(thirds, notes.step.tolist(), strict=True)))


def listed(points, algorithm, **options):
    score = score_from(points)
    found = cf.find_patterns(score, algorithm, **options)
    return sorted(tuple(points_in(score, each) for each in one.occurrences) for one in found)


def moved(pattern, vector):
    return tuple((t + vector[0], s + vector[1]) for t, s in pattern)


def brute_mtps(points):
    vectors = {(b[0] - a[0], b[1] - a[1]) for a in points for b in points if a < b}
    return {v: tuple(p for p in sorted(points) if moved([p], v)[0] in points) for v in vectors}


def brute_class(pattern, points):
    copies = (moved(pattern, (t - pattern[0][0], s - pattern[0][1])) for t, s in sorted(points))
    return tuple(copy for copy in copies if points.issuperset(copy))


def brute_trawl(pattern, points, compactness, size):
    order, runs = sorted(points), [[pattern[0]]]
    for point in pattern[1:]:
        span = order.index(point) - order.index(runs[-1][0]) + 1
        if Fraction(len(runs[-1]) + 1, span) >= compactness:
            runs[-1].append(point)
        else:
            runs.append([point])
    return [run for run in runs if len(run) >= size]


@given(point_sets)
def test_sia_gives_every_mtp_and_its_image(points):
    expected = sorted((mtp, moved(mtp, vector)) for vector, mtp in brute_mtps(points).items())
    assert listed(points, "sia") == expected


@given(point_sets)
def test_siatec_gives_each_class_once(points):
    expected = {brute_class(mtp, points) for mtp in brute_mtps(points).values()}
    assert listed(points, "siatec") == sorted(expected)


@given(point_sets, st.sampled_from(["1/2", "2/3", "4/5", "1"]), st.integers(2, 4))
def test_siact_gives_the_classes_of_the_compact_runs(points, compactness, size):
    expected = {
        brute_class(run, points)
        for mtp in brute_mtps(points).values()
        for run in brute_trawl(mtp, points, Fraction(compactness), size)
    }
    assert listed(points, "siact", compactness=compactness, size=size) == sorted(expected)


@given(point_sets)
def test_cosiatec_covers_each_point_once_and_starts_with_the_best(points):
    covers = [set().union(*occurrences) for occurrences in listed(points, "cosiatec")]
    assert sorted(point for cover in covers for point in cover) == sorted(points)
    classes = [brute_class(mtp, points) for mtp in brute_mtps(points).values()]
    ratios = [len(set().union(*rows)) / (len(rows) + len(rows[0]) - 1) for rows in classes]
    assert cf.find_patterns(score_from(points), "cosiatec")[0].rating == max([1, *ratios])


def test_cosiatec_prefers_the_compact_one_of_a_pattern_and_its_translators():
    score = lines_of("C4 E4 r r r r r G4 B4 r r r D4 F4")
    (pattern,) = cf.find_patterns(score, "cosiatec")
    assert [each.notes.onset.tolist() for each in pattern.occurrences] == [[0, 1], [7, 8], [12, 13]]


@pytest.mark.parametrize(
    ("second", "kinds"),
    [
        ("D4 F#4 B4", {"diatonic", "chromatic", "spelled"}),
        ("D4 F4 B4", {"diatonic"}),
        ("D4 Gb4 B4", {"chromatic"}),
    ],
)
def test_what_counts_as_a_transposition(second, kinds):
    score = lines_of(f"C4 E4 A4 r {second}")
    for kind in ("diatonic", "chromatic", "spelled"):
        largest = cf.find_patterns(score, "sia", pitch=kind)[0]
        assert (largest.rating == 3) == (kind in kinds)
        if kind in kinds:
            assert largest.occurrences[1].exact == ("chromatic" in kinds)


def test_plain_and_compiled_kernels_agree_over_many_bands(monkeypatch):
    monkeypatch.setattr(sia, "_BAND_PAIRS_A_POINT", 1)
    monkeypatch.setattr(sia, "_LEAST_BAND_PAIRS", 1)
    monkeypatch.setattr(translators, "_STEPS_A_BATCH", 500)
    points = set(map(tuple, np.random.default_rng(1).integers([0, 28], [30, 33], (70, 2)).tolist()))
    expected = sorted({brute_class(mtp, points) for mtp in brute_mtps(points).values()})
    trawled = []
    for threshold in (10**18, 0):
        monkeypatch.setattr(compiling, "_STEPS_WORTH_COMPILING", threshold)
        assert listed(points, "siatec") == expected
        trawled.append(cf.find_patterns(score_from(points), "siact", size=3)[:])
        assert len(trawled[-1])
    assert trawled[0] == trawled[1]


@needs_data
def test_the_published_counts():
    with (DATA / "expected" / "pattern-counts.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 3
    for row in rows:
        score = cf.read(DATA / "jkupdd" / f"{row.pop('piece')}.notes.csv", metre="3/4")
        codes, mtps = Points.of(score.notes).codes, cf.find_patterns(score, "sia")
        runs = sia.trawled_bands(codes, Fraction(2, 3), 5)
        assert {name: int(count) for name, count in row.items()} == {
            "points": len(codes),
            "mtps": len(mtps),
            "largest_mtp": len(mtps[0].occurrences[0].notes),
            "tecs": len(cf.find_patterns(score, "siatec")),
            "siact_patterns": sum(len(band.vectors) for band in runs),
            "siact_distinct_shapes": len(cf.find_patterns(score, "siact")),
        }


@pytest.mark.parametrize(
    ("module", "limit"), [(translators, "_MOST_LOOKUPS"), (sia, "_MOST_POINTS_IN_SHAPES")]
)
def test_an_endless_ostinato_is_refused(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 500)
    with pytest.raises(cf.ContrafactError, match=r"drone: .* repeats itself too much"):
        cf.find_patterns(lines_of("C4 " * 60, name="drone"), "siatec")
