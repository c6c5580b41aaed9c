"""Trying a generator on held-out templates, and summing up what it made."""

import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from contrafact.analysis.features_sounding import average
from contrafact.evaluation import measures
from contrafact.evaluation.judges import Docket, Verdict, ngram_judge, summary_judge
from contrafact.evaluation.passages import (
    Template,
    fold_of_works,
    judged_windows,
    outer_voices,
    training_style,
    voice_count,
)
from contrafact.methods.composition import Composition
from contrafact.methods.style import Style
from contrafact.score import Score
from contrafact.score.packing import pack, unpack
from contrafact.support.batch import Journal, resumable_map
from contrafact.support.errors import CancelledError, ContrafactError, RequestError
from contrafact.support.parallel import parallel_map
from contrafact.support.progress import collecting_notices

#: Composes from a style, a template and a seed. A `ContrafactError` counts as no piece.
type Generator = Callable[[Style, Score, int], Composition | Score]

#: Every so many templates, a second seed is tried.
_SECOND_SEED_EVERY = 6
_FAILURES_SHOWN = 3
#: Past this many pairs of notes to compare, copying is measured on a sample of the pieces.
_PAIRS_BUDGET, _LEAST_SEARCHED = 6e9, 30
#: Endings are counted if so many templates end their pieces.
_LEAST_FINALS = 5


class Outcome(NamedTuple):
    """One try: its piece or its error, the CPU seconds it took, and its notices."""

    score: Score | None
    seconds: float
    notices: list[str]
    error: str


@dataclass(frozen=True)
class MethodReport:
    """How one method did. Shares run from 0 to 1, and what could not be measured is None.

    `loosened` is the share of pieces that came with a notice. `composer_copying` and
    `composer_counterpoint` measure the templates of the finished pieces as the pieces are measured.
    `pairs` holds each finished piece after its template.
    """

    method: str
    templates: int
    finished: float
    failures: tuple[str, ...]
    median_seconds: float
    loosened: float | None = None
    summary_judge: Verdict | None = None
    ngram_judge: Verdict | None = None
    template_notes: float | None = None
    template_melody: float | None = None
    seeds_shared_notes: float | None = None
    right_final: float | None = None
    copying: measures.Copying | None = None
    composer_copying: measures.Copying | None = None
    counterpoint: measures.Counterpoint | None = None
    composer_counterpoint: measures.Counterpoint | None = None
    entries: measures.Entries | None = None
    pairs: tuple[tuple[Score, Score], ...] = ()


@dataclass(frozen=True)
class Trial:
    """Held-out templates, on which any number of generators can be tried alike.

    Template `i` is composed on with the seed `seed + i`. With `whole`, templates are whole pieces,
    and the judges see windows of them.
    """

    style: Style
    templates: Sequence[Template]
    seed: int
    whole: bool

    def run(self, name: str, generate: Generator, journal: Journal | None) -> MethodReport:
        """Compose on every template and measure the pieces.

        A journal lets a run be resumed, until the caller finishes it.
        """
        count = len(self.templates)
        tries = [*range(count), *range(0, count, _SECOND_SEED_EVERY)]
        order = sorted(range(len(tries)), key=lambda at: tries[at])
        tasks = [(self.templates[tries[at]], self.seed + at) for at in order]
        work, label = partial(_attempt, self.style, generate), f"Composing by {name}"
        packed = (
            resumable_map(work, tasks, label, journal, keep=True)
            if journal
            else parallel_map(work, tasks, label)
        )
        outcomes = [_unpacked(data) for _, data in sorted(zip(order, packed, strict=True))]
        first, second = outcomes[:count], outcomes[count:]
        twins = [
            measures.shared_notes(one.score, other.score)
            for one, other in zip(first[::_SECOND_SEED_EVERY], second, strict=True)
            if one.score and other.score
        ]
        return self._report(name, first, average(np.array(twins)) if twins else None)

    def _report(self, name: str, outcomes: list[Outcome], twins: float | None) -> MethodReport:
        done = [(at, outcome.score) for at, outcome in enumerate(outcomes) if outcome.score]
        errors = Counter(outcome.error for outcome in outcomes if outcome.error)
        basics = (
            name,
            len(outcomes),
            len(done) / len(outcomes),
            tuple(text for text, _ in errors.most_common(_FAILURES_SHOWN)),
            float(np.median([outcome.seconds for outcome in outcomes])),
        )
        if not done:
            return MethodReport(*basics)
        pieces = [score for _, score in done]
        real = [self._counterpart(self.templates[at].score, score) for at, score in done]
        works = [self.templates[at].work for at, _ in done]
        pairs, voiced = tuple(zip(real, pieces, strict=True)), self.style.in_voices
        docket = self._docket(real, pieces, works)
        ours, composers = self._closeness(real, pieces, works)
        finals = [measures.ends_on_final(new, old) for old, new in pairs if not old.partial]
        return MethodReport(
            *basics,
            loosened=average(np.array([bool(outcomes[at].notices) for at, _ in done])),
            summary_judge=summary_judge(docket) if docket.enough else None,
            ngram_judge=ngram_judge(docket) if docket.enough else None,
            template_notes=_mean_shared(pairs, melody_only=False),
            template_melody=_mean_shared(pairs, melody_only=True),
            seeds_shared_notes=twins,
            right_final=average(np.array(finals)) if len(finals) >= _LEAST_FINALS else None,
            copying=measures.copying(ours, composers),
            composer_copying=measures.copying(composers, composers),
            counterpoint=measures.counterpoint(pieces) if voiced else None,
            composer_counterpoint=measures.counterpoint(real) if voiced else None,
            entries=measures.entries(real, pieces) if voiced else None,
            pairs=pairs,
        )

    def _counterpart(self, template: Score, piece: Score) -> Score:
        """The real music to compare with: for a duet on a larger template, its outer voices."""
        reduced = self.style.in_voices and voice_count(piece) == 2 < voice_count(template)
        return outer_voices(template) if reduced else template

    def _docket(self, real: list[Score], pieces: list[Score], works: list[int]) -> Docket:
        sides: list[tuple[list[Score], list[int]]] = []
        for scores in (real, pieces):
            cuts = [judged_windows(score) if self.whole else [score] for score in scores]
            owners = [work for work, cut in zip(works, cuts, strict=True) for _ in cut]
            sides.append(([window for cut in cuts for window in cut], owners))
        (old, old_works), (new, new_works) = sides
        folds = fold_of_works(self.style)
        return Docket(old, new, old_works, new_works, self.style.in_voices, folds)

    @cached_property
    def _real_closeness(self) -> dict[Score, measures.Closeness]:
        return {}

    def _closeness(
        self, real: list[Score], pieces: list[Score], works: list[int]
    ) -> tuple[list[measures.Closeness], list[measures.Closeness]]:
        """Pieces against the whole style, which holds their templates; these against the rest."""
        pairs = sum(len(s.notes) for s in real) * sum(len(s.notes) for s in self.style.pieces)
        stride = max(min(int(pairs / _PAIRS_BUDGET), len(real) // _LEAST_SEARCHED), 1)
        real, pieces, works = real[::stride], pieces[::stride], works[::stride]
        known = self._real_closeness
        unknown = [pair for pair in zip(real, works, strict=True) if pair[0] not in known]
        tasks = [*((piece, None) for piece in pieces), *unknown]
        found = list(parallel_map(partial(_search, self.style), tasks, "Looking for copying"))
        known.update(zip((score for score, _ in unknown), found[len(pieces) :], strict=True))
        return found[: len(pieces)], [known[score] for score in real]


def _mean_shared(pairs: Sequence[tuple[Score, Score]], *, melody_only: bool) -> float:
    shares = [measures.shared_notes(new, old, melody_only=melody_only) for old, new in pairs]
    return average(np.array(shares))


def _search(style: Style, task: tuple[Score, int | None]) -> measures.Closeness:
    score, work = task
    return measures.closeness(style, score, None if work is None else style.works != work)


def _attempt(style: Style, generate: Generator, task: tuple[Template, int]) -> bytes:
    """An `Outcome` as a line of JSON, and then the score if there is one."""
    template, seed = task
    taught = training_style(style, int(fold_of_works(style)[template.work]))
    score, error, started = b"", "", time.process_time()
    with collecting_notices() as notices:
        try:
            made = generate(taught, template.score, seed)
        except CancelledError:
            raise
        except ContrafactError as failure:
            error = str(failure)
        else:
            if isinstance(made, Composition):
                notices.extend(made.notices)
                made = made.score
            if not isinstance(made, Score):
                raise RequestError(f"A generator must return a score, not {made!r:.60}.")
            score, error = (pack(made), "") if len(made.notes) else (b"", "A piece had no notes.")
    return json.dumps([time.process_time() - started, notices, error]).encode() + b"\n" + score


def _unpacked(data: bytes) -> Outcome:
    line, _, score = data.partition(b"\n")
    return Outcome(unpack(score) if score else None, *json.loads(line))
