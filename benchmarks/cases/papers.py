"""The papers' methods: Racchman, Racchmaninof and Padilla and Conklin's."""

from functools import partial
from itertools import count, cycle

import contrafact as cf
from contrafact.methods.racchman.segments import style_segments
from contrafact.methods.style import Style
from contrafact.support.progress import collecting_notices

from harness import Work, case, command, long_score

MAZURKAS = "chopin-mazurkas"
MAZURKA = f"{MAZURKAS}/mazurka56-1"
BENEDICTUS = "palestrina/Benedictus_19_a"


def composing(style: str, method: str, templates: list[cf.Score], **parameters: object) -> Work:
    """Work that composes on the next template with the next seed."""
    learned, turns = cf.learn(style), zip(cycle(templates), count())

    def work() -> object:
        template, seed = next(turns)
        with collecting_notices():
            return cf.compose(learned, template, method=method, seed=seed, parameters=parameters)

    return work


def model_of(style: str) -> Work:
    pieces = cf.learn(style).pieces
    return lambda: style_segments(Style(style, pieces))


def passages(method: str) -> Work:
    return composing(MAZURKAS, method, [p.opening(16) for p in cf.learn(MAZURKAS).pieces[::4]])


def long_piece(method: str, bars: int) -> Work:
    return composing(MAZURKAS, method, [long_score(MAZURKAS, bars)], preset="B")


def whole_command(method: str, suffix: str) -> Work:
    options = "--bars", "1-16", "--method", method, "--seed", 1, "--force"
    return command("compose", MAZURKAS, "--template", MAZURKA, *options, "-o", f"new.{suffix}")


case("Racchman's model, 52 mazurkas", guide_seconds=0.4)(partial(model_of, MAZURKAS))
case("Racchman's model, 1,318 pieces", large=True)(partial(model_of, "palestrina"))
for name in ("racchman", "racchmaninof"):
    case(f"{name}, 16 bars", guide_seconds=0.3, repeats=12)(partial(passages, name))
    case(f"{name}, 160 bars")(partial(long_piece, name, 160))
    case(f"{name}, 2,000 bars", large=True)(partial(long_piece, name, 2000))
    case(f"{name} to MIDI", "command", guide_seconds=1.5)(partial(whole_command, name, "mid"))
    case(f"{name} to MusicXML", "command", guide_seconds=3)(
        partial(whole_command, name, "musicxml")
    )


@case("padilla, a piece on a new template", guide_seconds=0.05, repeats=25)
def padilla_piece() -> Work:
    return composing("palestrina", "padilla", list(cf.learn("palestrina").pieces[::50]))


@case("padilla, 500 bars", large=True)
def padilla_long() -> Work:
    return composing("palestrina", "padilla", [long_score("palestrina", 500)])


def padilla_batch(pieces: int) -> Work:
    style, template = cf.learn("palestrina"), cf.read(BENEDICTUS)
    batch = partial(cf.compose_many, style, template, count=pieces, method="padilla", seed=1)
    return lambda: sum(1 for _ in batch())


case("padilla, 1,000 pieces on one template", guide_seconds=5)(partial(padilla_batch, 1000))
case("padilla, 10,000 pieces on one template", large=True)(partial(padilla_batch, 10_000))


@case("padilla to MusicXML", "command")
def padilla_command() -> Work:
    options = "--method", "padilla", "--seed", 1, "--force", "-o", "duo.musicxml"
    return command("compose", "palestrina", "--template", BENEDICTUS, *options)
