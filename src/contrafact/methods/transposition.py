"""`--key` for the methods that cannot compose in a given key."""

from dataclasses import replace

import numpy as np

from contrafact.analysis.keys import home_key
from contrafact.methods.composition import Composition
from contrafact.methods.registry import Composer
from contrafact.score import Key, Score
from contrafact.support.errors import RequestError, SearchError

_MAX_DRAW_COUNT = 24


def draw_in_key(
    composer: Composer, key: Key, template: Score, rng: np.random.Generator
) -> Composition:
    """Draw until a piece has the third of `key`, major or minor, and transpose it to `key`."""
    mode = "minor" if key.minor else "major"
    for _ in range(_MAX_DRAW_COUNT):
        piece = composer(rng)
        piece_key = home_key(piece.score)
        if piece_key.minor == key.minor:
            return replace(piece, score=_transpose_score(piece.score, piece_key, key))
        inherits_key = piece.score.key is not None
        if inherits_key and home_key(template).minor != key.minor:
            raise RequestError(
                f"This method can only transpose, and its piece is in {piece_key}. For {key}, "
                f"choose a template in a {mode} key."
            )
    raise SearchError(
        f"This method can only transpose, and none of {_MAX_DRAW_COUNT} draws was in a {mode} key, "
        f"as {key} requires. Try another seed or template, or leave out --key."
    )


def _transpose_score(score: Score, source_key: Key, key: Key) -> Score:
    """Transpose `score`, and give `key`'s signature to every bar that had the opening one."""
    score = score.moved_by_fifths(key.tonic - source_key.tonic)
    signatures = score.bars.signature
    signatures = np.where(signatures == signatures[0], key.signature, signatures)
    return replace(score, key=key, bars=score.bars.replace(signature=signatures))
