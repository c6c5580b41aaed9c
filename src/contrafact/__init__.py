"""Learn a style from a few dozen scores, and compose new music in the form of a template.

Each name is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from contrafact.support.errors import ContrafactError as ContrafactError

if TYPE_CHECKING:
    from contrafact.api.analysing import analyse as analyse
    from contrafact.api.checking import check as check
    from contrafact.api.composing import compose as compose
    from contrafact.api.composing import compose_many as compose_many
    from contrafact.api.discovering import find_patterns as find_patterns
    from contrafact.api.evaluating import evaluate as evaluate
    from contrafact.api.filling import fill as fill
    from contrafact.api.filling import fill_many as fill_many
    from contrafact.api.loading import learn as learn
    from contrafact.api.loading import read as read
    from contrafact.api.loading import save_style as save_style
    from contrafact.api.writing import write as write
    from contrafact.formats.music21_objects import from_music21 as from_music21
    from contrafact.formats.music21_objects import to_music21 as to_music21
    from contrafact.methods.composition import Composition as Composition
    from contrafact.methods.style import Style as Style
    from contrafact.patterns.form import Form as Form
    from contrafact.score import Score as Score
    from contrafact.support.parallel import workers as workers

__version__ = "0.2.0"

_HOMES = {
    "analyse": "api.analysing",
    "check": "api.checking",
    "compose": "api.composing",
    "compose_many": "api.composing",
    "find_patterns": "api.discovering",
    "evaluate": "api.evaluating",
    "fill": "api.filling",
    "fill_many": "api.filling",
    "learn": "api.loading",
    "read": "api.loading",
    "save_style": "api.loading",
    "write": "api.writing",
    "from_music21": "formats.music21_objects",
    "to_music21": "formats.music21_objects",
    "Composition": "methods.composition",
    "Style": "methods.style",
    "Form": "patterns.form",
    "Score": "score",
    "workers": "support.parallel",
}


def __dir__() -> list[str]:
    return ["ContrafactError", *_HOMES]


if not TYPE_CHECKING:
    __all__ = __dir__()

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'contrafact' has no attribute {name!r}")
        return getattr(import_module(f"contrafact.{_HOMES[name]}"), name)
