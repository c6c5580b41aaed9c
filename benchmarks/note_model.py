"""Held-out bits a note of the model behind `voices`, with whole works held out in two folds.

The model knows the rests and fermatas, the ranges, and the grades of pace; no note is given.

python benchmarks/note_model.py [STYLE]...
"""

import sys

import numpy as np

import contrafact as cf
from contrafact.cli.terminal import print_table
from contrafact.evaluation.passages import FOLDS, fold_of_works, training_style
from contrafact.methods.style import Style
from contrafact.methods.voices.cross_fitting import get_model, read_canvases
from contrafact.methods.voices.learning import bits_of

SAMPLE = 150


def bits_a_note(style: Style) -> np.ndarray:
    bits, notes = np.zeros(2), 0
    for fold in range(FOLDS):
        unseen = np.flatnonzero(fold_of_works(style)[style.works] == fold)
        scores = [style.pieces[index] for index in unseen[:: max(len(unseen) // SAMPLE, 1)]]
        pieces = read_canvases(scores, duet=False)
        bits += bits_of(pieces, get_model(training_style(style, fold)))
        notes += sum(np.count_nonzero(piece.struck) for piece in pieces)
    return bits / notes


def main(*names: str) -> None:
    rows = []
    for name in names or ("palestrina", "bach-chorales"):
        rhythm, pitch = bits_a_note(cf.learn(name))
        rows.append((name, f"{pitch:.2f}", f"{rhythm:.2f}"))
    print_table(("Style", "Pitch", "Rhythm"), rows, "Bits a note")


if __name__ == "__main__":
    main(*sys.argv[1:])
