"""Styles that answer at once: a small one to start with, and any other made ready."""

from contrafact.api.checking import check
from contrafact.api.composing import composing_job
from contrafact.api.loading import learn
from contrafact.corpus.built_in import BUILT_IN, built_in_files
from contrafact.corpus.folders import read_files
from contrafact.methods.registry import default_method, fit_ahead
from contrafact.methods.style import Style
from contrafact.render.engraving import engrave
from contrafact.support.errors import RequestError, SearchError
from contrafact.support.progress import collecting_notices

_TRIAL_BARS = 8
_STARTER_SOURCE, _STARTER_FILES_READ, _STARTER_PIECES, _STARTER_BARS = "fiddle-tunes", 96, 16, 16

STARTER_NAME = "sixteen fiddle tunes"
STARTER_CREDIT = BUILT_IN[_STARTER_SOURCE].credit


def starter_style() -> Style:
    """A few tunes in one metre, which need no download and are learned in a few seconds."""
    files = built_in_files(_STARTER_SOURCE)
    with collecting_notices():
        sample = learn(read_files(files[:: max(len(files) // _STARTER_FILES_READ, 1)]).scores)
    metre = next(iter(sample.metres))
    tunes = [tune for tune in sample.pieces if tune.metre == metre]
    tunes.sort(key=lambda tune: tune.bar_count < _STARTER_BARS)
    return Style(STARTER_NAME, tuple(tunes[:_STARTER_PIECES]), STARTER_CREDIT)


def make_ready(style: Style) -> None:
    """Fit the style's own method, and pay once for whatever a first piece would load or compile."""
    fit_ahead(style, default_method(style))
    with collecting_notices():
        try:
            trial = composing_job(style, bars=f"1-{_TRIAL_BARS}")(0)
            engrave(trial.score)
            check(trial)
        except RequestError, SearchError:
            return  # The user's own request may well succeed, and will explain itself if not.
