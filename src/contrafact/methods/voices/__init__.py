"""Counterpoint in two to eight voices, from a note model, rules and particle search."""

from contrafact.methods.brief import Brief, Sketch
from contrafact.methods.registry import Composer, Method
from contrafact.methods.style import Style


def _prepare(style: Style, brief: Brief) -> Composer:
    from contrafact.methods.voices.engine import prepare

    return prepare(style, brief)


def _complete(style: Style, sketch: Sketch, brief: Brief) -> Composer:
    from contrafact.methods.voices.engine import complete

    return complete(style, sketch, brief)


def _learn(style: Style) -> None:
    from contrafact.methods.voices.engine import learn

    learn(style)


def _learn_folds(style: Style) -> None:
    from contrafact.methods.voices.cross_fitting import fit_fold_models

    fit_fold_models(style)


#: The engine is imported on first use, because Numba is slow to load.
VOICES = Method(
    _prepare,
    frozenset({"form", "key", "voices", "keep", "loop", "adventure", "guard", "parameters"}),
    _complete,
    _learn,
    _learn_folds,
)
