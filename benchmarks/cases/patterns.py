"""Pattern discovery.

To time a peer beside it, set PATTERNS_PEER to its command. That is run as `COMMAND ALGORITHM FILE`,
where ALGORITHM is sia, siatec or cosiatec and FILE has a line `onset,step` for each point.
"""

import os
import shlex
import subprocess
from collections import deque
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

import contrafact as cf
from contrafact.patterns.bars import bar_repeats
from contrafact.patterns.points import Points
from contrafact.patterns.sia import trawled_bands
from contrafact.score import Score

from harness import DATA, Work, case, command, long_score

PEER = shlex.split(os.environ.get("PATTERNS_PEER", ""))
CHOPIN = DATA / "jkupdd" / "chopinOp24No4.notes.csv"
SONATA = "mozart-sonatas/sonata12-1"


def sonatas(points: int) -> Score:
    """Mozart's sonata movements end to end, cut to this many points."""
    score = long_score("mozart-sonatas", points // 8)
    return score.with_notes(score.notes[np.sort(Points.of(score.notes).note[:points])])


def beside_peer(work: Work, score: Score, algorithm: str) -> Work | tuple[Work, Work]:
    if not PEER:
        return work
    notes = score.notes[Points.of(score.notes).note]
    np.savetxt("points.csv", np.column_stack([notes.onset, notes.step]), "%d", ",")
    line = [*PEER, algorithm, str(Path("points.csv").resolve())]
    return work, lambda: subprocess.run(line, check=True, capture_output=True, timeout=600)


def trawling(points: int) -> Work | tuple[Work, Work]:
    score = sonatas(points)

    def work() -> None:
        deque(trawled_bands(Points.of(score.notes).codes, Fraction(2, 3), 5), maxlen=0)

    return beside_peer(work, score, "sia")


def siact(points: int) -> Work | tuple[Work, Work]:
    score = sonatas(points)
    return beside_peer(lambda: cf.find_patterns(score, "siact"), score, "sia")


def on_the_chopin(algorithm: str) -> Work | tuple[Work, Work]:
    score = cf.read(CHOPIN, metre="3/4")
    return beside_peer(lambda: cf.find_patterns(score, algorithm), score, algorithm)


def searching(source: str, algorithm: str, bars: str | None = None) -> Work:
    return partial(cf.find_patterns, cf.read(source), algorithm, bars=bars)


def long_search(algorithm: str) -> Work:
    return partial(cf.find_patterns, long_score("mozart-sonatas", 2000), algorithm)


for size, large in ((5_000, False), (16_000, True)):
    peer = "the peer's SIA"
    case(f"SIA with trawling, {size:,} points", large=large, peer=peer)(partial(trawling, size))
    case(f"SIACT, {size:,} points", large=large, guide_seconds=5 if large else None, peer=peer)(
        partial(siact, size)
    )
for name in ("siatec", "cosiatec"):
    case(f"{name.upper()}, op.24 no.4", peer=f"the peer's {name.upper()}")(
        partial(on_the_chopin, name)
    )
case("SIA, a sonata movement", repeats=2)(partial(searching, SONATA, "sia"))
case("inherited patterns, 16 bars")(
    partial(searching, "chopin-mazurkas/mazurka56-1", "inherited", "1-16")
)
for name in ("themes", "sequential"):
    case(f"{name}, a sonata movement")(partial(searching, SONATA, name))
    case(f"{name}, 2,000 bars", large=True)(partial(long_search, name))
for name in ("themes", "siact"):
    case(f"{name}, a sonata movement", "command")(
        partial(command, "patterns", SONATA, "--algorithm", name)
    )


@case("themes, a sonata movement, as a coloured score and a piano roll", "command", repeats=1)
def pictures() -> Work:
    return command("patterns", SONATA, "-o", "themes.pdf", "--roll", "roll.png", "--force")


@case("bar repeats, 2,000 bars", large=True)
def long_bar_repeats() -> Work:
    return partial(bar_repeats, long_score("mozart-sonatas", 2000))


@case("themes, 2,000 bars", "command", large=True)
def long_command() -> Work:
    cf.write(long_score("mozart-sonatas", 2000), "long.csv")
    return command("patterns", "long.csv")


@case("themes, 52 mazurkas", "command", repeats=1)
def folder() -> Work:
    return command("patterns", "chopin-mazurkas")


@case("themes, 1,300 mass movements", "command", large=True, repeats=0)
def large_folder() -> Work:
    return command("patterns", "palestrina")
