"""Time learning and composing on the mazurkas beside another Markov composer, such as maia-markov.

    python benchmarks/markov_peer.py [--count N] [--rounds N] -- COMMAND...

The peer is run as `COMMAND IN.json COUNT OUT.json`. IN lists the pieces, each with a `name`, the
`signature` of its key and its `notes`. OUT has the CPU seconds to `learn` and to `compose`, and
COUNT `passages` of 16 bars of 3/4, each a list of notes. A note is [onset, duration, MIDI number,
staff step, staff], in crotchets. Neither side is timed reading files. A passage counts if it
reaches its last bar and the copying guard finds nothing in it. The composers take turns, learning
afresh in each round, and the least time of each is shown, because a machine's speed wanders.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import contrafact as cf
from contrafact.analysis.keys import home_key
from contrafact.api.composing import composing_job
from contrafact.methods.guard import Guard
from contrafact.methods.racchman.segments import style_segments
from contrafact.methods.style import Style
from contrafact.score import Metre, Notes, Part, Score
from contrafact.score.building import regular_bars

BARS = 16
TICKS = 5040
TEMPLATES = 20
SETTINGS = {
    "racchman": ("racchman", {}),
    "racchmaninof": ("racchmaninof", {}),
    "racchman, one forward walk on key states": (
        "racchman",
        {"preset": "2015", "c_for": 1, "c_back": 0},
    ),
}


def note_rows(piece: Score) -> list[list[float]]:
    ticks = piece.resolution
    return [[t / ticks, d / ticks, *rest] for t, d, *rest, _ in piece.notes.rows()]


def passage_score(rows: list[list[float]]) -> Score:
    columns = np.rint(np.reshape(rows, (-1, 5)) * [TICKS, TICKS, 1, 1, 1]).T
    end = 3 * BARS * TICKS
    notes = Notes.of(*columns[:, columns[1] > 0]).clipped(0, end)
    return Score(
        notes, regular_bars(Metre(3, 4), TICKS, 0, end), TICKS, (Part(), Part(joined=True))
    )


class Run(NamedTuple):
    learn: float
    compose: float
    finished: list[Score]


def run_peer(line: list[str], style: Style, count: int) -> Run:
    pieces = [
        {"name": p.name, "signature": home_key(p).signature, "notes": note_rows(p)}
        for p in style.pieces
    ]
    with tempfile.TemporaryDirectory() as folder:
        given, taken = Path(folder, "in.json"), Path(folder, "out.json")
        given.write_text(json.dumps(pieces))
        subprocess.run([*line, str(given), str(count), str(taken)], check=True)
        result = json.loads(taken.read_text())
    scores = map(passage_score, result["passages"])
    finished = [s for s in scores if s.notes.end.max(initial=0) > s.bars.start[-1]]
    return Run(result["learn"], result["compose"], finished)


def timed(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def run_ours(style: Style, method: str, parameters: dict[str, object], count: int) -> Run:
    """Learn, and compose on several templates, paying for each one's masks and patterns."""
    style = Style(style.name, style.pieces)
    learn = timed(partial(style_segments, style, by_key=parameters.get("preset") == "2015"))
    passages: list[Score] = []

    def compose() -> None:
        for piece in style.pieces[:: len(style) // TEMPLATES][:TEMPLATES]:
            job = composing_job(style, piece.opening(BARS), method=method, parameters=parameters)
            for seed in range(count // TEMPLATES):
                try:
                    passages.append(job(seed).score)
                except cf.ContrafactError:
                    continue

    return Run(learn, timed(compose), passages)


def report(name: str, guard: Guard, runs: Sequence[Run]) -> None:
    learn, (_, compose, scores) = min(run.learn for run in runs), min(runs, key=lambda r: r.compose)
    good = sum(not guard.breaches(score) for score in scores)
    each = f"{1000 * compose / good:.1f}" if good else "-"
    print(f"| {name} | {learn:.3f} | {compose:.2f} | {len(scores)} | {good} | {each} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()
    style = cf.learn("chopin-mazurkas")
    guard = Guard(style)
    print("| Composer | Learn (s) | Compose (s) | Finished | And uncopied | Each of those (ms) |")
    print("|---|---|---|---|---|---|")
    composers = {"peer": partial(run_peer, arguments.command, style)}
    composers |= {name: partial(run_ours, style, *setting) for name, setting in SETTINGS.items()}
    rounds = [[run(arguments.count) for run in composers.values()] for _ in range(arguments.rounds)]
    for name, runs in zip(composers, zip(*rounds, strict=True), strict=True):
        report(name, guard, runs)


if __name__ == "__main__":
    main()
