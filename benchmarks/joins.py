"""How well four new bars join held-out passages, and how much the alternatives differ.

python benchmarks/joins.py [STYLE] [PASSAGES] [SEED]

Each passage has up to 16 bars, and its style has learned nothing from its work. A leap is the
melody's interval across a barline. A clash is a semitone, in any octave, between two notes of the
chord just before the barline or just after it.
"""

import sys
from itertools import combinations

import numpy as np

import contrafact as cf
from contrafact.cli.terminal import print_table
from contrafact.evaluation.passages import fold_of_works, held_out_templates, training_style
from contrafact.score import Notes, Score
from contrafact.score.lines import melody
from contrafact.support.progress import collecting_notices

PASSAGE_BARS, REDONE_BARS, ALTERNATIVES = 16, 4, 2
LEAPS = {"Leap over a third": 4, "Leap over a fifth": 7, "Leap over an octave": 12}


def at_barline(score: Score, bar: int) -> list[bool]:
    """Which of the leaps, and whether a clash, is found at the start of a bar."""
    tick, notes, tune = int(score.bars.start[bar]), score.notes, melody(score)
    after = int(np.searchsorted(tune.onset, tick))
    leap = np.abs(np.diff(tune.midi[max(after - 1, 0) : after + 1])).sum()
    chords = (
        notes.midi[(notes.onset < tick) & (notes.end >= tick)],
        notes.midi[(notes.onset <= tick) & (notes.end > tick)],
    )
    clash = any(((chord[:, np.newaxis] - chord) % 12 == 1).any() for chord in chords)
    return [*(leap > size for size in LEAPS.values()), clash]


def shared(one: Score, other: Score, begin: int, stop: int) -> tuple[float, float]:
    """The shares of the notes, and of the melody's, that two scores have alike in some bars."""

    def struck(score: Score, tune: bool) -> set[tuple[object, int]]:
        notes = melody(score) if tune else score.notes
        notes = notes.starting(score.bars.start[begin], score.bars.start[stop])
        return {(score.crotchets(row[0]), row[2]) for row in notes.rows()}

    def dice(tune: bool) -> float:
        a, b = struck(one, tune), struck(other, tune)
        return 2 * len(a & b) / max(len(a) + len(b), 1)

    return dice(False), dice(True)


def emptied(score: Score, begin: int, stop: int) -> Score:
    notes, start, end = score.notes, score.bars.start[begin], score.bars.start[stop]
    return score.with_notes(
        Notes.join([notes.clipped(score.start, start), notes.clipped(end, score.end)])
    )


def main(name: str = "chopin-mazurkas", count: str = "100", seed: str = "0") -> None:
    style, rng = cf.learn(name), np.random.default_rng(int(seed))
    folds = fold_of_works(style)
    joins: dict[str, list[list[bool]]] = {}
    likeness: dict[str, list[tuple[float, float]]] = {}
    for real, work in held_out_templates(style, PASSAGE_BARS, int(count), None, rng):
        learned, real = training_style(style, int(folds[work])), real.renumbered()
        first, start = int(rng.integers(3, real.bar_count - REDONE_BARS)), int(rng.integers(10**6))
        bars = first, first + REDONE_BARS - 1
        span = real.bar_range(*bars)
        redone = [
            p.score
            for p in cf.fill_many(learned, real, redo_bars=bars, count=ALTERNATIVES, seed=start)
        ]
        filled = [
            p.score
            for p in cf.fill_many(learned, emptied(real, *span), count=ALTERNATIVES, seed=start)
        ]
        for label, scores, places in (
            ("Real, every barline", [real], range(1, len(real.bars))),
            ("Real, at the joins", [real], span),
            ("Four bars redone", redone, span),
            ("Four empty bars filled", filled, span),
        ):
            joins.setdefault(label, []).extend(at_barline(s, b) for s in scores for b in places)
        for label, pairs in (
            ("Redone and the old bars", [(real, score) for score in redone]),
            ("Two alternatives, redone", combinations(redone, 2)),
            ("Two alternatives, filled", combinations(filled, 2)),
        ):
            likeness.setdefault(label, []).extend(shared(*pair, *span) for pair in pairs)
    print_table(
        ("Barlines", "Number", *LEAPS, "Clash"),
        [(k, len(v), *(f"{x:.1%}" for x in np.mean(v, axis=0))) for k, v in joins.items()],
    )
    print_table(
        ("Pairs", "Notes shared", "Melody notes shared", "Pairs with the same melody"),
        [
            (
                k,
                *(f"{x:.0%}" for x in np.mean(v, axis=0)),
                f"{sum(m == 1 for _, m in v)} of {len(v)}",
            )
            for k, v in likeness.items()
        ],
        "Likeness",
    )


if __name__ == "__main__":
    with cf.workers(jobs=1), collecting_notices():
        main(*sys.argv[1:])
