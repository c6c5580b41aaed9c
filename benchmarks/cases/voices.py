"""The engine `voices`: composing, learning, and writing round given notes."""

from functools import partial
from itertools import count, cycle

import contrafact as cf
from contrafact.support.progress import collecting_notices

from harness import Work, case, command, long_score


def composing(style: str, templates: list[cf.Score], **controls: object) -> Work:
    """Work that composes on the next template with the next seed."""
    learned, turns = cf.learn(style), zip(cycle(templates), count())

    def work() -> object:
        template, seed = next(turns)
        with collecting_notices():
            return cf.compose(learned, template, method="voices", seed=seed, **controls)

    return work


def movements(style: str, voices: int) -> Work:
    pieces = [piece for piece in cf.learn(style).pieces if len(piece.parts) == voices]
    return composing(style, pieces[:: max(len(pieces) // 20, 1)])


def long_piece(bars: int) -> Work:
    return composing("palestrina", [long_score("palestrina", bars)])


def whole_command(style: str) -> Work:
    return command("compose", style, "--voices", 4, "--seed", 1, "--force", "-o", "new.musicxml")


case("voices, a four-voice movement", guide_seconds=1, repeats=20)(
    partial(movements, "palestrina", 4)
)
case("voices, an eight-voice movement", repeats=8)(partial(movements, "palestrina", 8))
case("voices, a chorale", repeats=20)(partial(movements, "bach-chorales", 4))
for length in (40, 400):
    case(f"voices, {length} bars", repeats=3)(partial(long_piece, length))
case("voices, 4,000 bars", large=True, repeats=1)(partial(long_piece, 4000))
case("voices to MusicXML", "command", guide_seconds=4)(partial(whole_command, "palestrina"))
case("voices, first use of palestrina", "command", guide_seconds=90, cold=True)(
    partial(whole_command, "palestrina")
)
case("voices, first use of bach-chorales", "command", cold=True, large=True)(
    partial(whole_command, "bach-chorales")
)
