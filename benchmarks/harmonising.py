"""Harmonise chorale melodies whose hymn tunes were held out, and compare with Bach's settings.

A fermata has a cadence if its chord is a major or minor triad in root position, and the bass comes
to it by step, fourth or fifth.

python benchmarks/harmonising.py [MELODIES]
"""

import sys
from dataclasses import replace

import numpy as np

import contrafact as cf
from contrafact.analysis.faults import PARALLELS, fault_rates, find_faults, hard_rate
from contrafact.analysis.texture import Texture
from contrafact.cli.terminal import print_table
from contrafact.evaluation.judges import Docket, ngram_judge, summary_judge
from contrafact.evaluation.passages import fold_of_works, held_out_templates, training_style
from contrafact.score import Score

TRIADS = ({0, 4, 7}, {0, 3, 7}, {0, 4}, {0, 3})
APPROACHES = (1, 2, 5, 7, 10, 11)


def melody_of(chorale: Score) -> Score:
    notes, marks = chorale.notes, tuple(mark for mark in chorale.markings if mark.part == 0)
    return replace(chorale, notes=notes[notes.part == 0], parts=chorale.parts[:1], markings=marks)


def cadences(score: Score) -> list[bool]:
    """Whether each fermata of the melody has a cadence."""
    texture, notes, found = Texture(score), score.notes, []
    for end in notes.end[texture.paused & (notes.part == 0)]:
        at = np.searchsorted(texture.cuts, end) - 1
        chord, bass = texture.grid[:, at], texture.lowest[at]
        before = texture.lowest[max(np.searchsorted(texture.cuts, notes.onset[bass]) - 1, 0)]
        triad = set(((notes.midi[chord[chord >= 0]] - notes.midi[bass]) % 12).tolist()) in TRIADS
        found.append(triad and (notes.midi[bass] - notes.midi[before]) % 12 in APPROACHES)
    return found


def column(scores: list[Score]) -> list[str]:
    closed = [one for score in scores for one in cadences(score)]
    return [
        str(sum(len(find_faults(score, PARALLELS)) for score in scores)),
        f"{sum(closed)} of {len(closed)}",
        f"{hard_rate(fault_rates(scores)):.1f}",
    ]


def main(count: str = "50") -> None:
    style = cf.learn("bach-chorales")
    folds = fold_of_works(style)
    templates = held_out_templates(style, None, int(count), 4, np.random.default_rng(0))
    real, works = map(list, zip(*templates, strict=True))
    made = [
        cf.fill(training_style(style, folds[work]), melody_of(score), voices=4, seed=seed).score
        for seed, (score, work) in enumerate(templates)
    ]
    names = ("Parallel fifths and octaves", "Fermatas with a cadence", "Hard faults per 100 slices")
    rows = list(zip(names, column(real), column(made), strict=True))
    docket = Docket(real, made, works, works, in_voices=True, folds=folds)
    for name, judge in (("summary", summary_judge), ("n-gram", ngram_judge)):
        verdict = judge(docket)
        interval = f"{verdict.auc:.2f} ({verdict.low:.2f}-{verdict.high:.2f})"
        rows.append((f"Realism AUC, {name} judge", f"{verdict.control:.2f}", interval))
    print_table(("", "Bach", "voices"), rows, f"{len(real)} melodies")


if __name__ == "__main__":
    main(*sys.argv[1:])
