"""Checking scores, the copying guard, and evaluating methods."""

from functools import partial

import contrafact as cf
from contrafact.methods.guard import Guard
from contrafact.methods.yardstick import bounds_for

from harness import Work, case, command, long_score

MAZURKAS, MAZURKA = "chopin-mazurkas", "chopin-mazurkas/mazurka06-1"
MOVEMENT = "palestrina/Benedictus_92_a"


def checking(style: str, score: cf.Score) -> Work:
    learned = cf.learn(style)
    return lambda: cf.check(score, learned)


def guarding(style: str, score: cf.Score) -> Work:
    """A real passage against the other works, which is the work of passing a new one."""
    learned = cf.learn(style)
    template, others = learned.pieces[-1].opening(score.bar_count), learned.others(score)
    return lambda: Guard(learned, template, others).breaches(score)


@case("Check 16 bars against the mazurkas", guide_seconds=0.1)
def check_passage() -> Work:
    return checking(MAZURKAS, cf.read(MAZURKA).opening(16))


@case("Check 160 bars against the mazurkas")
def check_piece() -> Work:
    return checking(MAZURKAS, long_score(MAZURKAS, 160))


@case("Check 1,600 bars against the mazurkas", repeats=1, large=True)
def check_long() -> Work:
    return checking(MAZURKAS, long_score(MAZURKAS, 1600))


@case("Check 16 bars against all Palestrina", guide_seconds=1)
def check_voices() -> Work:
    return checking("palestrina", cf.read(MOVEMENT).opening(16))


@case("Check 16 bars against the mazurkas", "command")
def check_command() -> Work:
    return command("check", MAZURKA, "--bars", "1-16", "--against", MAZURKAS)


@case("Check a movement against all Palestrina", "command", repeats=2)
def check_voices_command() -> Work:
    return command("check", MOVEMENT, "--against", "palestrina")


@case("Check 52 mazurkas against one another", "command", large=True, repeats=0)
def check_folder() -> Work:
    return command("check", MAZURKAS, "--against", MAZURKAS)


@case("Guard 16 bars against the mazurkas")
def guard_passage() -> Work:
    return guarding(MAZURKAS, cf.read(MAZURKA).opening(16))


@case("Guard a four-voice movement against all Palestrina")
def guard_voices() -> Work:
    return guarding("palestrina", cf.read(MOVEMENT))


@case("Measure the mazurkas' overlap with themselves, once", cold=True)
def yardstick() -> Work:
    style = cf.learn(MAZURKAS)
    return lambda: bounds_for(style, 16)


def evaluating(passages: int) -> Work:
    style = cf.learn(MAZURKAS)
    return lambda: cf.evaluate(style, "racchman", passages=passages)


for size, large in ((40, False), (400, True)):
    case(f"Evaluate racchman on {size} passages", large=large, repeats=0)(partial(evaluating, size))


@case("Evaluate racchman on the mazurkas", "command", guide_seconds=120, cold=True)
def evaluate_baseline() -> Work:
    return command("evaluate", MAZURKAS, "--method", "racchman")


@case("Evaluate layers on the mazurkas", "command", guide_seconds=120, cold=True, large=True)
def evaluate_layers() -> Work:
    return command("evaluate", MAZURKAS, "--method", "layers")
