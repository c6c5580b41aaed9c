"""Fit the biases that make the `layers` search write each event as often as real music does.

Each round composes on passages of the corpus's keyboard music, and moves every bias by a share of
the log ratio between the passages' rates and the results'. The rules of voice leading and the
style's own biases are off meanwhile. Run it again after training a model.
"""

import argparse
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np

from contrafact.methods.layers import biases
from contrafact.methods.layers.context import CURSOR
from contrafact.methods.layers.controls import create_task
from contrafact.methods.layers.events import count_events
from contrafact.methods.layers.exemplars import ExemplarFinder
from contrafact.methods.layers.harmonic_plan import plan_harmony
from contrafact.methods.layers.passage import analyse_passage
from contrafact.methods.layers.search import BeamSearch
from contrafact.methods.layers.settings import DEFAULT_SETTINGS
from contrafact.methods.layers.style_index import StyleIndex, get_style_index
from contrafact.methods.style import Style
from contrafact.score import Key, Score
from contrafact.score.lines import is_keyboard
from contrafact.support.arrays import Array

from corpus import read_scores

_STYLE_SIZE, _PASSAGE_BARS = 120, 16
_STEP_SIZES = (0.35, 0.3, 0.25, 0.2)
_METRES = ((2, 4), (3, 4), (4, 4), (3, 8), (6, 8))


def count_passage_events(
    index: StyleIndex, score: Score, values: Array, rng: np.random.Generator
) -> Array:
    """Return the event counts of a random passage of `score`, and of a piece on it by `values`."""
    starts = np.flatnonzero(score.bars.offset == 0)
    first = 8 * rng.integers((len(starts) - _PASSAGE_BARS - 1) // 8 + 1)
    template = score.cut(starts[first] if first else 0, starts[first + _PASSAGE_BARS])
    allowed = np.ones(len(index.style), bool)
    finder = ExemplarFinder(index, allowed, score.metre)
    task = create_task(index, allowed, analyse_passage(template), DEFAULT_SETTINGS)
    task.biases = values
    plan_harmony(task, finder.progressions, Key(0), DEFAULT_SETTINGS, rng)
    new = BeamSearch(task, finder, DEFAULT_SETTINGS, rng).run().table
    tables = task.guide, new._replace(cells=task.guide.cells)
    return np.array([count_events(*table, np.zeros(1, CURSOR)) for table in tables])


def main() -> None:
    """Run the command, which replaces `calibration.npz` in the installed package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus_directory", type=Path)
    parser.add_argument("--passages", type=int, default=50, help="in each round")
    arguments = parser.parse_args()

    rng = np.random.default_rng(0)
    scores = [
        replace(score, name=str(number))
        for number, (_, score) in enumerate(read_scores(arguments.corpus_directory))
        if len(score.parts) == 2 and is_keyboard(score) and score.metre in _METRES
        if score.bar_count >= 2 * _PASSAGE_BARS and 6 < len(score.notes) / score.bar_count < 20
    ]
    rng.shuffle(scores)
    index = get_style_index(Style("calibration", tuple(scores[:_STYLE_SIZE])))
    counts = index.count_events(np.ones(_STYLE_SIZE, bool))
    path, values = files("contrafact.methods.layers") / "calibration.npz", np.zeros(len(counts))
    np.savez_compressed(path, biases=values, counts=counts)
    for step_size in _STEP_SIZES:
        chosen = rng.integers(_STYLE_SIZE, len(scores), arguments.passages)
        real, generated = sum(count_passage_events(index, scores[i], values, rng) for i in chosen)
        errors = biases.measure_log_ratios(real, generated)
        values += step_size * errors
        np.savez_compressed(path, biases=values.round(3), counts=counts)
        print(f"RMS log ratio: {np.sqrt(np.average(errors**2, weights=real)):.3f}", flush=True)


if __name__ == "__main__":
    main()
