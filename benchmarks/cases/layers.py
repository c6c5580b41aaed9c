"""The `layers` method."""

from functools import partial
from itertools import count, cycle

import contrafact as cf
from contrafact.methods.layers import LAYERS

from harness import Work, case, command, long_score

MAZURKAS = "chopin-mazurkas"


def composing(style: str, templates: list[cf.Score]) -> Work:
    """Work that composes on the next template with the next seed, the guard included."""
    learned, turns = cf.learn(style), zip(cycle(templates), count())
    cf.compose(learned, templates[0].opening(4), seed=0)

    def work() -> object:
        template, seed = next(turns)
        return cf.compose(learned, template, seed=seed)

    return work


def openings(style: str) -> Work:
    pieces = cf.learn(style).pieces
    return composing(style, [piece.opening(16) for piece in pieces[:: len(pieces) // 16]])


def long_piece(bars: int) -> Work:
    return composing(MAZURKAS, [long_score(MAZURKAS, bars)])


for style in (MAZURKAS, "scarlatti-sonatas", "fiddle-tunes"):
    case(f"16 bars of {style}", guide_seconds=1, repeats=16)(partial(openings, style))
case("250 bars", repeats=1)(partial(long_piece, 250))
case("2,000 bars", large=True, repeats=0)(partial(long_piece, 2000))


def described(form: str) -> Work:
    style, seeds = cf.learn(MAZURKAS), count()
    cf.compose(style, form="A4", seed=0)
    return lambda: cf.compose(style, form=form, seed=next(seeds))


case("32 bars in a described form")(partial(described, "A8 A8' B8 A8"))
case("320 bars in a described form", repeats=1)(partial(described, "A80 A80' B80 A80"))


@case("Learning the mazurkas", guide_seconds=30, cold=True)
def learning() -> Work:
    return lambda: LAYERS.learn(cf.learn(MAZURKAS))


def whole_command(*options: object) -> Work:
    LAYERS.learn(cf.learn(MAZURKAS))
    return command("compose", MAZURKAS, *options, "--seed", 1, "--force", "-o", "new.musicxml")


case("16 bars to MusicXML", "command", repeats=3)(partial(whole_command, "--bars", 16))
case("160 bars to MusicXML", "command", repeats=1)(partial(whole_command, "--form", "A160"))
