"""`--key` for the papers' methods."""

import numpy as np
import pytest

import contrafact as cf
from contrafact.analysis.keys import home_key
from contrafact.methods.composition import Composition
from contrafact.methods.transposition import draw_in_key
from contrafact.score import Key
from contrafact.support.errors import RequestError, SearchError

from helpers import lines_of

MAJOR = lines_of("E5 F5 D5 C5", "G4 A4 B4 E4", "C3 F3 G3 C3")
MINOR = lines_of("Eb5 F5 D5 C5", "G4 Ab4 B4 Eb4", "C3 F3 G3 C3")


@pytest.mark.parametrize(
    ("method", "key_name", "seed"),
    [
        *[("padilla", "A minor", seed) for seed in range(1, 7)],
        ("padilla", "E major", 4),
        ("padilla", "D dorian", 4),
        ("racchman", "A minor", 4),
        ("racchmaninof", "F# minor", 4),
    ],
)
def test_the_key_and_the_signature_are_as_requested(mazurkas, method, key_name, seed):
    template, key = mazurkas.piece("mazurka67-2"), Key.parse(key_name)
    score = cf.compose(mazurkas, template, bars=16, method=method, key=key, seed=seed).score
    assert (score.key, home_key(score), score.bars.signature[0]) == (key, key, key.signature)


def test_a_piece_in_the_other_mode_is_drawn_again():
    draws, rng = iter([MAJOR, MINOR]), np.random.default_rng(0)
    piece = draw_in_key(lambda _: Composition(next(draws)), Key.parse("D minor"), MINOR, rng)
    assert piece.score.notes == MINOR.transposed(2, 1).notes


def test_a_mode_that_is_never_drawn_is_an_error():
    with pytest.raises(SearchError, match=r"none of \d+ draws was in a minor key"):
        draw_in_key(lambda _: Composition(MAJOR), Key(3, "minor"), MINOR, np.random.default_rng(0))


def test_a_method_that_inherits_the_key_needs_a_template_in_the_mode(mazurkas):
    template = mazurkas.piece("mazurka67-2")
    with pytest.raises(RequestError, match="template in a major key"):
        cf.compose(mazurkas, template, bars=4, method="racchman", key="A major", seed=1)
