from itertools import combinations, pairwise
from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

import contrafact as cf
from contrafact.patterns.sequential import feature_counts, interest, sequential_patterns
from contrafact.patterns.sequential_mining import closed_patterns

from helpers import lines_of

SUBJECT, ANSWER = "C4:2 G4:1 E4 F4:2 E4:1", "G4:2 C5:1 A4 B4:2 A4:1"


def by_brute_force(sequences, gap):
    """Every pattern with the earliest end of each start, narrowed by the definitions."""
    found = {}
    for index, sequence in enumerate(sequences):
        for size in range(1, len(sequence) + 1):
            for places in combinations(range(len(sequence)), size):
                if all(b - a <= gap + 1 for a, b in pairwise(places)):
                    ends = found.setdefault(tuple(sequence[at] for at in places), {})
                    ends[index, places[0]] = min(places[-1], ends.get((index, places[0]), 99))

    def repeats(ends):
        first = min(ends)
        return max(ends) > ((first[0], ends[first]) if gap else first)

    def closed(items, ends):
        for item in range(3):
            if all(item in sequences[i][max(at - gap - 1, 0) : at] for i, at in ends):
                return False
            for at in range(1, len(items) + 1):
                if ends.keys() <= found.get((*items[:at], item, *items[at:]), {}).keys():
                    return False
        return True

    return sorted(
        (items, sorted((*start, end) for start, end in ends.items()))
        for items, ends in found.items()
        if repeats(ends) and closed(items, ends)
    )


@pytest.mark.parametrize("gap", [0, 1, 2])
@settings(max_examples=120)
@given(sequences=st.lists(st.lists(st.integers(0, 2), max_size=8), min_size=1, max_size=3))
def test_the_miner_matches_brute_force(gap, sequences):
    assert closed_patterns(sequences, gap, most_alike=1000) == by_brute_force(sequences, gap)


def test_of_patterns_with_the_same_ends_one_is_kept():
    sequences = [[0, 1, 2, 3], [0, 2, 1, 3]]
    every = [found.items for found in closed_patterns(sequences, 1, 3, most_alike=9)]
    assert every == [(0, 1, 3), (0, 2, 3)]
    assert len(closed_patterns(sequences, 1, 3)) == 1


def test_a_long_repeat_with_gaps_is_one_pattern():
    assert len(closed_patterns([list(range(200))] * 2, gap=3)) == 1


def test_a_negative_gap_is_refused():
    with pytest.raises(cf.ContrafactError, match="gap"):
        closed_patterns([[0]], -1)


@pytest.mark.parametrize(
    ("count", "positions", "chance"), [(2, 50, 0.01), (5, 5, 0.3), (3, 400, 0.2)]
)
def test_interest_is_the_binomial_tail(count, positions, chance):
    expected = -binom.logsf(count - 1, positions, chance)
    assert interest(count, positions, log(chance)) == pytest.approx(expected, abs=1e-9)


def test_interest_holds_where_the_probability_underflows():
    assert interest(2, 3, -1000) == pytest.approx(2000 - log(3))


def test_a_tonal_answer_is_an_inexact_occurrence():
    ranked, (pattern,) = sequential_patterns(lines_of(f"r:4 {ANSWER}", SUBJECT))
    first, second = pattern.occurrences
    assert ranked == (pattern,)
    assert (len(first.notes), first.start, first.exact) == (5, 0, True)
    assert (second.semitones, second.steps, second.exact) == (7, 4, False)


def test_patterns_stop_at_rests_and_gaps_skip_notes():
    assert sequential_patterns(lines_of("C4:2 G4:1 E4 r F4:2 E4:1", SUBJECT)) == ((), ())
    varied = lines_of("C4:2 G4:1 E4 E4 F4:2 E4:1", SUBJECT)
    assert sequential_patterns(varied) == ((), ())
    (pattern,) = sequential_patterns(varied, gap=1)[1]
    assert sorted(len(found.notes) for found in pattern.occurrences) == [5, 6]


def test_a_pattern_that_is_common_in_the_background_rates_lower():
    duo = lines_of(ANSWER, SUBJECT)
    backgrounds = (100 * feature_counts(lines_of(line)) for line in (SUBJECT, "C4 D4 E4"))
    common, rare = (sequential_patterns(duo, counts)[0][0].rating for counts in backgrounds)
    assert common < rare


def test_the_cover_uses_no_note_twice():
    score = cf.read("palestrina/Benedictus_19_a")
    ranked, cover = sequential_patterns(score)
    rows = [tuple(row) for p in cover for found in p.occurrences for row in found.notes.rows()]
    assert len(score.notes) / 2 < len(rows) == len(set(rows))
    assert all(len(pattern.occurrences) > 1 for pattern in cover)
    assert (np.diff([pattern.rating for pattern in ranked]) <= 0).all()
