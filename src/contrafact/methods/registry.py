"""The protocol that every method follows, and the methods by name."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import numpy as np

from contrafact.methods.brief import Brief, Sketch
from contrafact.methods.composition import Composition
from contrafact.methods.style import Style
from contrafact.support.errors import RequestError

#: Draws one piece. It keeps no state between calls, so a seed always gives the same piece.
type Composer = Callable[[np.random.Generator], Composition]


class Method(NamedTuple):
    """A way to compose.

    `prepare` does all the work that does not depend on the seed. `controls` names the fields of
    `Brief` that it honours, besides `template`; the caller applies `tempo`, and applies `key`
    by transposition unless the method takes it. `complete` is `prepare` for a sketch, and `learn`
    fits ahead of time whatever the method would fit on first use with a template from outside the
    style. `learn_folds` fits what it needs besides for templates from the style.
    """

    prepare: Callable[[Style, Brief], Composer]
    controls: frozenset[str]
    complete: Callable[[Style, Sketch, Brief], Composer] | None = None
    learn: Callable[[Style], object] | None = None
    learn_folds: Callable[[Style], object] | None = None


#: Each method's subpackage, which exports it under its name in capitals.
_HOMES = {
    "layers": "layers",
    "voices": "voices",
    "racchman": "racchman",
    "racchmaninof": "racchman",
    "padilla": "padilla",
}
METHOD_NAMES = tuple(_HOMES)


def find_method(name: str) -> Method:
    """The method of this name."""
    name = name.strip().lower()
    if name not in _HOMES:
        raise RequestError(f"There is no method {name!r}. Choose from {', '.join(METHOD_NAMES)}.")
    method: Method = getattr(import_module(f"contrafact.methods.{_HOMES[name]}"), name.upper())
    return method


def default_method(style: Style) -> str:
    """The name of the method that suits the style's texture."""
    return "voices" if style.in_voices else "layers"


def fit_ahead(style: Style, name: str, *, guard: bool = True) -> None:
    """Fit all that composing by a method would fit on first use, and that can be stored."""
    from contrafact.methods.yardstick import own_overlaps

    method = find_method(name)
    style.same_work(style.pieces[0])
    for fit in filter(None, (method.learn, method.learn_folds)):
        fit(style)
    if guard and "guard" in method.controls:
        own_overlaps(style)
