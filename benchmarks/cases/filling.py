"""Filling: redoing bars, harmonising, and the other jobs."""

from functools import partial
from itertools import count
from typing import Unpack

import contrafact as cf
from contrafact.api.filling import FillOptions
from contrafact.support.arrays import run_starts

from harness import Work, case, command, long_score, top_staff

MAZURKAS, MAZURKA = "chopin-mazurkas", "chopin-mazurkas/mazurka06-1"
CHORALES, CHORALE = "bach-chorales", "bach-chorales/bwv269"
MOVEMENT = "palestrina/Benedictus_19_a"


def filling(style: str, score: cf.Score, **options: Unpack[FillOptions]) -> Work:
    """Each call has another seed, as the number of redraws varies with it."""
    learned, seeds = cf.learn(style), count(1)
    return lambda: cf.fill(learned, score, seed=next(seeds), **options)


@case("Redo four bars of a mazurka", guide_seconds=0.2, repeats=15)
def redo() -> Work:
    return filling(MAZURKAS, cf.read(MAZURKA), redo_bars="5-8")


@case("Redo four bars of 4,000, layers", guide_seconds=0.2, repeats=15)
def redo_in_long() -> Work:
    return filling(MAZURKAS, long_score(MAZURKAS, 4000), redo_bars="2001-2004")


@case("Redo four bars of 4,000, voices", guide_seconds=0.2, repeats=15)
def redo_in_long_voices() -> Work:
    return filling(CHORALES, long_score(CHORALES, 4000), redo_bars="2001-2004")


@case("Redo four bars of a mazurka with their repeats")
def redo_repeats() -> Work:
    return filling(MAZURKAS, cf.read(MAZURKA), redo_bars="1-4", redo_repeats=True)


@case("Harmonise a chorale melody of 21 bars", guide_seconds=0.5)
def harmonise() -> Work:
    return filling(CHORALES, top_staff(cf.read(CHORALE)), voices=4)


@case("Harmonise a melody of 210 bars", repeats=1)
def harmonise_long() -> Work:
    return filling(CHORALES, top_staff(long_score(CHORALES, 210)), voices=4)


@case("Accompany a tune of 16 bars")
def accompany() -> Work:
    return filling(MAZURKAS, top_staff(cf.read(MAZURKA).opening(16)), given="melody")


@case("Accompany a tune of 160 bars", repeats=1)
def accompany_long() -> Work:
    return filling(MAZURKAS, top_staff(long_score(MAZURKAS, 160)), given="melody")


@case("Continue an opening for 12 bars")
def extend() -> Work:
    return filling(MAZURKAS, cf.read(MAZURKA).opening(4), extend=12)


@case("Continue an opening for 120 bars", repeats=1)
def extend_long() -> Work:
    return filling(MAZURKAS, cf.read(MAZURKA).opening(4), extend=120)


def ground(variations: int) -> Work:
    opening = cf.read(MAZURKA).opening(4)
    lower = opening.notes[opening.notes.part == 1]
    bass = lower[run_starts(lower.onset)].replace(part=0, voice=0)
    return filling(MAZURKAS, top_staff(opening.with_notes(bass)), variations=variations)


for times in (3, 30):
    case(f"Vary a ground of four bars {times} times", repeats=2)(partial(ground, times))


@case("Open four voices on a subject")
def imitate() -> Work:
    opening = cf.read(MOVEMENT).opening(3)
    leader = opening.notes[opening.notes.part == opening.notes.part[0]].replace(part=0)
    return filling("palestrina", top_staff(opening.with_notes(leader)), imitate=True, voices=4)


@case("Redo four bars of a mazurka", "command")
def redo_command() -> Work:
    options = "--redo-bars", "5-8", "--seed", 1, "--force"
    return command("fill", MAZURKAS, MAZURKA, *options, "-o", "redone.musicxml")


@case("Harmonise a chorale melody of 21 bars", "command")
def harmonise_command() -> Work:
    cf.write(top_staff(cf.read(CHORALE)), "tune.musicxml")
    options = "--voices", 4, "--seed", 1, "--force"
    return command("fill", CHORALES, "tune.musicxml", *options, "-o", "chorale.musicxml")


@case("Continue an opening for 12 bars", "command", repeats=2)
def extend_command() -> Work:
    cf.write(cf.read(MAZURKA).opening(4), "opening.musicxml")
    options = "--extend", 12, "--seed", 1, "--force"
    return command("fill", MAZURKAS, "opening.musicxml", *options, "-o", "longer.musicxml")


@case("Redo four bars of 2,000", "command", large=True, repeats=1)
def redo_long_command() -> Work:
    cf.write(long_score(MAZURKAS, 2000), "long.musicxml")
    options = "--redo-bars", "1001-1004", "--seed", 1, "--force"
    return command("fill", MAZURKAS, "long.musicxml", *options, "-o", "redone.musicxml")
