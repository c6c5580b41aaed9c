"""The models of a style: one of all its works, and one without each fold of them.

Weights fitted on a few dozen pieces memorise them. So a score from the style gets the model that
was fitted without its fold, and only a score from outside gets the model of all the works.
"""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from itertools import compress
from typing import Any, cast

import numpy as np

from contrafact.analysis.overlap import Library
from contrafact.methods.style import Style, Tables
from contrafact.methods.voices.calibration import calibrate
from contrafact.methods.voices.canvas import Canvas
from contrafact.methods.voices.kernels.search import search
from contrafact.methods.voices.learning import learn_notes
from contrafact.methods.voices.model import Model
from contrafact.methods.voices.reading import read_piece
from contrafact.methods.yardstick import textures_and_lines
from contrafact.score import Score
from contrafact.score.lines import in_voices
from contrafact.score.packing import digest
from contrafact.support.arrays import Bools, Ints
from contrafact.support.errors import RequestError
from contrafact.support.parallel import meanwhile
from contrafact.support.progress import track

_VERSION = 10
#: (maximum piece count, fold count). A small style can spare fewer pieces, and is quicker to fit.
_FOLD_COUNTS, _MIN_FOLD_COUNT = ((64, 4), (128, 3)), 2


def get_model(
    style: Style, voice_count: int = 4, held_out: Sequence[Score] = (), *, harmonising: bool = False
) -> Model:
    """Return a model that has not seen the works of the `held_out` scores, fitted on first use.

    With `harmonising`, the model of a chorale style is calibrated for harmonising a given tune.
    """
    if not style.in_voices:
        raise RequestError(
            f"The style {style.name} is not in independent voices. Use --method layers."
        )
    return _get_or_fit(style, get_training_mask(style, held_out), voice_count == 2, harmonising)


def fit_fold_models(style: Style) -> None:
    """Fit the models that compose on the style's own pieces, one for each fold."""
    folds = _assign_piece_folds(style)
    for fold in range(int(folds.max()) + 1):
        if any(map(in_voices, compress(style.pieces, folds != fold))):
            _get_or_fit(style, folds != fold, is_duet=False, harmonising=False)


def get_training_mask(style: Style, held_out: Sequence[Score]) -> Bools:
    """Mark the pieces that the model for the `held_out` scores is fitted on.

    Those are the other folds. If the scores' works span folds, only those works are excluded.
    """
    excluded = np.zeros(len(style), dtype=bool)
    for score in held_out:
        index = style.find_source_index(score)
        excluded |= style.same_work(score) if index is None else style.works == style.works[index]
    folds = _assign_piece_folds(style)
    excluded_folds = np.unique(folds[excluded])
    mask: Bools = folds != excluded_folds[0] if len(excluded_folds) == 1 else ~excluded
    return mask


def _assign_piece_folds(style: Style) -> Ints:
    fold_count = next((n for limit, n in _FOLD_COUNTS if len(style) <= limit), _MIN_FOLD_COUNT)
    return style.derived("voices-folds", lambda: style.assign_folds(fold_count)[style.works])


def _get_or_fit(style: Style, training_mask: Bools, is_duet: bool, harmonising: bool) -> Model:
    def load_tables(name: str, fit: partial[Tables], base_tables: Tables) -> Model:
        key = f"voices-{name}-{'duet' if is_duet else 'full'}-{mask_digest}-{_VERSION}"
        return style.derived(key, lambda: Model({**base_tables, **style.fitted(key, fit)}))

    mask_digest = digest(training_mask.tobytes())[:12]
    model = load_tables("notes", partial(_fit_model, style, training_mask, is_duet), {})
    if not (harmonising and model.hymnal):
        return model
    fit = partial(_calibrate_harmonising, style, training_mask, is_duet, model)
    return load_tables("setting", fit, model.tables)


def _select_scores(style: Style, training_mask: Bools) -> list[Score]:
    scores = list(filter(in_voices, compress(style.pieces, training_mask)))
    if not scores:
        raise RequestError(
            f"The style {style.name} has no piece in independent voices left without the "
            "template's own work and its fold, which are never learned from. Add other pieces."
        )
    return scores


def _fit_model(style: Style, training_mask: Bools, is_duet: bool) -> Tables:
    """Fit and calibrate, with a step budget in proportion to the share of the style's pieces."""
    scores, budget_share = _select_scores(style, training_mask), float(training_mask.mean())
    is_compiled = cast(Any, search).signatures
    precompile = partial(_precompile_kernels, scores[0].opening(16))
    with nullcontext() if is_compiled else meanwhile(precompile):
        pieces = read_canvases(scores, duet=is_duet)
        tables = learn_notes(scores, pieces, budget_share)
    return {**tables, **calibrate(tables, pieces, budget_share)}


def _calibrate_harmonising(
    style: Style, training_mask: Bools, is_duet: bool, model: Model
) -> Tables:
    pieces = read_canvases(_select_scores(style, training_mask), duet=is_duet)
    return calibrate(model.tables, pieces, setting=True)


def read_canvases(scores: Sequence[Score], *, duet: bool) -> list[Canvas]:
    """Return `scores` on the grid: whole, or for a `duet` their outer voices."""
    pieces = [read_piece(one).canvas for one in track(scores, "Reading the voices", len(scores))]
    if duet:
        pieces = [piece.part(voices=np.unique([0, piece.voices - 1])) for piece in pieces]
        for piece in pieces:
            piece.grade()
    return pieces


def _precompile_kernels(score: Score) -> None:
    """Fit and guard one piece, which leaves every kernel compiled on disk."""
    pieces = read_canvases([score], duet=False)
    calibrate(learn_notes([score], pieces), pieces)
    textures_and_lines(Library([score], in_voices=True), score)
