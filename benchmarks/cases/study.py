"""Listening studies: making one, serving it, and its report. Every listener is simulated."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import contrafact as cf

from harness import DATA, Work, case, command

_RECIPE = """
design = "cat"
style = "chopin-mazurkas"
seed = 1
sound = {{length = {length}, tempo = {tempo}}}
sources = [{{name = "Real", count = 6}}, {{name = "New", method = "racchman", count = {count}}}]
"""
_MAKE = "study", "new", "study.toml", "--force"


def _recipe(stimuli: int, length: int = 45, tempo: int = 132) -> None:
    cf.learn("chopin-mazurkas")
    Path("study.toml").write_text(_RECIPE.format(count=stimuli - 6, length=length, tempo=tempo))


def _ratings(listeners: int) -> None:
    _recipe(32, length=12, tempo=600)
    command(*_MAKE)()
    command("study", "simulate", "study", "--listeners", listeners, "--seed", 1, "-o", "a.csv")()


@case("Study of 32 stimuli", "command", repeats=1)
def make() -> Work:
    _recipe(32)
    return command(*_MAKE)


@case("Study of 320 stimuli", "command", large=True, repeats=0)
def make_large() -> Work:
    _recipe(320)
    return command(*_MAKE)


@case("Study report from the paper's Table 2", "command", repeats=3)
def report_of_means() -> Work:
    return command("study", "report", DATA / "expected" / "collins-table2.csv", "--force")


@case("Study report, 32 simulated listeners", "command", repeats=3)
def report() -> Work:
    _ratings(32)
    return command("study", "report", "a.csv", "--force")


@case("Study report, 320 simulated listeners", "command", large=True, repeats=3)
def report_large() -> Work:
    _ratings(320)
    return command("study", "report", "a.csv", "--force")


@case("Study statistics, 32 simulated listeners")
def statistics() -> Work:
    from contrafact.study.importing import read_answers
    from contrafact.study.report import analyse_answers

    _ratings(32)
    return lambda: analyse_answers(read_answers(Path("a.csv")))


@case("Study served to 100 simulated listeners at once, 10 pages each", repeats=1)
def serve() -> Work:
    sys.path.append(str(Path(__file__).parents[2] / "tests"))
    from studies import SimulatedListener, small_study

    from contrafact.web.study import study_app

    from browser import serving

    folder = small_study(Path.cwd(), "cat")

    def work() -> None:
        with serving(study_app(folder)) as url, ThreadPoolExecutor(100) as pool:
            crowd = [SimulatedListener(url) for _ in range(100)]
            list(pool.map(lambda listener: listener.advance(listener.enrol()), crowd))

    return work
