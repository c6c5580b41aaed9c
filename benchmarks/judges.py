"""Calibrate the two judges on real passages that are spoilt in known ways.

python benchmarks/judges.py [STYLE]
"""

import sys
from functools import partial

import numpy as np

import contrafact as cf
from contrafact.cli.terminal import print_table
from contrafact.evaluation.judges import Docket, ngram_judge, summary_judge
from contrafact.evaluation.passages import DEFAULT_PASSAGES, fold_of_works, held_out_templates
from contrafact.score import Notes, Score

rng = np.random.default_rng(0)


def with_wrong_notes(share: float, score: Score) -> Score:
    notes = score.notes
    moves = (rng.random(len(notes)) < share) * rng.choice([-2, -1, 1, 2], len(notes))
    return score.with_notes(notes.replace(midi=notes.midi + moves))


def with_bars_moved(count: int, score: Score) -> Score:
    bars = score.whole_bars()
    order = np.arange(len(bars))
    moved = rng.permutation(order[bars.start >= 0])[:count]
    order[moved] = np.roll(moved, 1)
    notes = Notes.join(
        score.notes.starting(bars.start[old], bars.end[old]).shifted(start - bars.start[old])
        for start, old in zip(bars.start, order, strict=True)
    )
    return score.with_notes(notes.clipped(score.start, score.end))


def main(name: str = "chopin-mazurkas") -> None:
    style = cf.learn(name)
    folds = fold_of_works(style)
    templates = held_out_templates(style, 16, DEFAULT_PASSAGES, None, rng)
    real, works = zip(*templates, strict=True)
    pools = [[score for score, work in templates if folds[work] != fold] for fold in (0, 1)]
    borrowed = [pools[folds[work]][rng.integers(len(pools[folds[work]]))] for work in works]
    spoilers = {
        "4% of notes moved by a step": partial(with_wrong_notes, 0.04),
        "three bars change places": partial(with_bars_moved, 3),
        "all bars shuffled": partial(with_bars_moved, 16),
    }
    trials = [
        ("real passages of the other fold", borrowed, folds),
        ("the same, with plain grouped splits", borrowed, None),
        *((label, list(map(spoil, real)), folds) for label, spoil in spoilers.items()),
    ]
    rows = []
    for label, scores, known in trials:
        docket = Docket(real, scores, works, works, style.in_voices, known)
        rows.append(
            (label, *(f"{judge(docket).auc:.2f}" for judge in (summary_judge, ngram_judge)))
        )
    print_table(("In place of generated passages", "Summary judge", "N-gram judge"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
