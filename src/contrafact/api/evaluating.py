"""Evaluating methods on held-out works."""

from collections.abc import Iterable
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Unpack

import numpy as np

from contrafact import __version__, methods
from contrafact.api.composing import Controls, composing_job, seeds_from
from contrafact.api.loading import StyleLike, learn
from contrafact.evaluation.judges import LEAST_PASSAGES, LEAST_WORKS
from contrafact.evaluation.passages import (
    DEFAULT_BARS,
    DEFAULT_PASSAGES,
    FOLDS,
    LEAST_BARS,
    held_out_templates,
    training_style,
)
from contrafact.evaluation.report import Evaluation
from contrafact.evaluation.trial import Generator, MethodReport, Trial
from contrafact.methods.composition import Composition
from contrafact.methods.registry import default_method, find_method
from contrafact.methods.style import Style
from contrafact.methods.yardstick import bounds_for
from contrafact.score import Score
from contrafact.support.batch import Journal
from contrafact.support.errors import RequestError
from contrafact.support.progress import notify

MAX_PASSAGES = 600
_STEADY_PASSAGES = 130


def evaluate(
    style: StyleLike,
    method: str | Generator | Iterable[str | Generator] | None = None,
    *,
    bars: int | None = None,
    passages: int = DEFAULT_PASSAGES,
    seed: int = 0,
    **controls: Unpack[Controls],
) -> Evaluation:
    """Hold whole works out, compose on passages of them, and measure what comes back.

    `method` is a name, several, or a function of a style, a template and a seed that returns a
    score. Templates have `bars` bars: by default 16, or whole pieces for a style in voices.
    `voices` picks templates with that many; for two, outer voices serve. The other controls go
    to each named method. An interrupted run of named methods resumes where it stopped.
    """
    voices, metre = controls.pop("voices", None), controls.pop("metre", None)
    _check_request(bars, passages, voices)
    first_seed = seeds_from(seed, 1)[0]
    learned = learn(style, metre=metre)
    if voices is not None and not learned.in_voices:
        raise RequestError(f"The style {learned.name} is not in voices. Leave out --voices.")
    if bars is None and not learned.in_voices:
        bars = DEFAULT_BARS
    asked = [method] if isinstance(method, str) or callable(method) else list(method or ())
    rng = np.random.default_rng(first_seed)
    templates = held_out_templates(learned, bars, passages, voices, rng)
    # Making a job checks the name and the controls, so that a mistake is found before any work.
    jobs = {
        one: composing_job(learned, templates[0].score, method=one, **controls)
        for one in asked or [default_method(learned)]
        if isinstance(one, str)
    }
    if len(templates) < min(passages, _STEADY_PASSAGES):
        notify(f"{learned.name} has only {len(templates)} such passages, so intervals are wide.")
    trial = Trial(learned, templates, first_seed, whole=bars is None)
    bounds_for(learned, DEFAULT_BARS)  # Measured once here, and not by every worker.
    reports: list[MethodReport] = []
    journals: list[Journal] = []
    for one in dict.fromkeys(asked or jobs):
        if not isinstance(one, str):
            reports.append(trial.run(getattr(one, "__name__", "generator"), one, None))
            continue
        job = jobs[one]
        _learn_ahead(learned, job.method)
        journals.append(Journal(_edition(), *job.request, bars, passages, voices, first_seed))
        reports.append(trial.run(job.method, partial(_compose, job.method, controls), journals[-1]))
    for journal in journals:
        journal.finish()
    if any(report.finished and not report.summary_judge for report in reports):
        notify(
            f"Realism is judged only on {LEAST_PASSAGES} pieces from {LEAST_WORKS} works or more."
        )
    works = len({template.work for template in templates})
    return Evaluation(learned.name, bars, voices, first_seed, works, tuple(reports))


def _edition() -> tuple[str, int]:
    """Changes when a method is edited, so that its author never resumes with stale pieces."""
    sources = Path(methods.__file__).parent.rglob("*.py")
    return __version__, max(path.stat().st_mtime_ns for path in sources)


def _check_request(bars: int | None, passages: int, voices: int | None) -> None:
    if bars is not None and not (isinstance(bars, Integral) and bars >= LEAST_BARS):
        raise RequestError(f"--bars must be a number from {LEAST_BARS} up, not {bars!r}.")
    if not 1 <= passages <= MAX_PASSAGES:
        raise RequestError(f"--passages runs from 1 to {MAX_PASSAGES}, not {passages}.")
    if voices is not None and voices < 2:
        raise RequestError(f"--voices must be 2 or more, not {voices}.")


def _learn_ahead(style: Style, method: str) -> None:
    """Fit each fold's tables once, where workers find them, and outside the time of any piece."""
    if fit := find_method(method).learn:
        for fold in range(FOLDS):
            fit(training_style(style, fold))


def _compose(
    method: str, controls: Controls, style: Style, template: Score, seed: int
) -> Composition:
    return composing_job(style, template, method=method, **controls)(seed)
