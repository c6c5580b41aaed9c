"""Simulated listeners with a planted effect, to preview a report and plan a study's size.

They hear nothing. Each stimulus is given a quality, lower by `effect` rating points if it is a
program's, and each listener perceives that with noise. Their answers say nothing of the music.
"""

import math
from dataclasses import replace
from random import Random

from contrafact.study.answers import Answers, Row, answers_of
from contrafact.study.manifest import HIGHEST_CONFIDENCE, HIGHEST_RATING, Study
from contrafact.study.plans import Page, draw_plan
from contrafact.study.storage import Listener
from contrafact.support.errors import RequestError
from contrafact.support.progress import track

_MOST_LISTENERS = 10_000
_MIDDLE = (1 + HIGHEST_RATING) / 2
_STIMULUS_SPREAD = 0.4
_LISTENER_SPREAD = 0.4
_NOISE = 0.9
#: How far below or above the middle an impression must be to settle the category.
_DOUBT = 0.4


def simulate(study: Study, listeners: int, effect: float, seed: int) -> Answers:
    """The answers of simulated listeners, labelled so in every row. Nothing is stored."""
    if not 1 <= listeners <= _MOST_LISTENERS:
        raise RequestError(f"--listeners runs from 1 to {_MOST_LISTENERS}, not {listeners}.")
    if not 0 <= effect < HIGHEST_RATING:
        raise RequestError(f"--effect runs from 0 to {HIGHEST_RATING - 1} points, not {effect}.")
    rng = Random(seed)
    offsets = {"style": effect / 2, "human": 0, "computer": -effect / 2}
    quality = {
        each.id: rng.gauss(offsets[each.category], _STIMULUS_SPREAD) for each in study.stimuli
    }
    sessions = []
    for number in track(range(1, listeners + 1), "Simulating listeners", listeners):
        plan, generosity = draw_plan(study, number, rng), rng.gauss(0, _LISTENER_SPREAD)
        answers = [_answer(study, page, quality, generosity, rng) for page in plan.pages]
        sessions.append((Listener(number, "", 0, True, plan, len(answers)), answers))
    return replace(answers_of(study, sessions), title=f"{study.title} (simulated)")


def _answer(study: Study, page: Page, quality: dict[str, float], lean: float, rng: Random) -> Row:
    untimed = {"seconds": math.nan}
    if page.kind == "background":
        asked = [question for question in study.questions if question.choices]
        return untimed | {"background": {each.name: rng.choice(each.choices) for each in asked}}
    if page.kind != "main":
        return untimed
    felt = [rng.gauss(quality[clip], _NOISE) for clip in page.clips]
    if study.design == "original":
        second, best = sorted(felt)[-2:]
        confidence = _point(1 + 2 * (best - second), HIGHEST_CONFIDENCE)
        return untimed | {"choice": felt.index(best), "confidence": confidence}
    ideals = {"style": 2 * _DOUBT, "human": 0, "computer": -2 * _DOUBT}
    return untimed | {
        "judged": min(study.categories, key=lambda category: abs(ideals[category] - felt[0])),
        "style": _point(_MIDDLE + lean + felt[0], HIGHEST_RATING),
        "pleasure": _point(rng.gauss(_MIDDLE + lean + felt[0] / 2, _NOISE), HIGHEST_RATING),
    }


def _point(value: float, highest: int) -> int:
    return min(max(round(value), 1), highest)
