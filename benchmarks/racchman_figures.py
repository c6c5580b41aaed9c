"""Print the figures of Collins, Laney, Willis and Garthwaite (2016) that can be checked here.

python benchmarks/racchman_figures.py [--seeds 5]
"""

import argparse

import numpy as np

import contrafact as cf
from contrafact.api.composing import composing_job
from contrafact.methods.racchman.segments import style_segments
from contrafact.methods.style import Style

#: The numbers of each opus that the paper learns from (its third endnote).
PAPER = {
    6: "134", 7: "1235", 17: "1234", 24: "23", 30: "1234", 33: "123", 41: "123",
    50: "123", 56: "23", 59: "12", 63: "12", 67: "234", 68: "1234",
}  # fmt: skip
RUNS = (
    ("racchman", "A"),
    ("racchmaninof", "B"),
    ("racchmaninof", "B*"),
    ("racchmaninof", "figure-12"),
)


def describe_model(style: Style) -> None:
    table = style_segments(style)
    at = np.flatnonzero(table.linked)
    counts = np.unique(table.state[at], return_counts=True)[1]
    states = np.unique(np.column_stack([table.state[at], table.piece[at]]), axis=0)[:, 0]
    pieces = np.unique(states, return_counts=True)[1]
    print(f"{len(style)} pieces, {sum(len(p.notes) for p in style.pieces)} notes")
    print(f"{len(at)} transitions from {len(counts)} states")
    print(f"{(counts == 1).sum()} states occur once, and {(pieces == 1).sum()} in one piece only")


def count_finished(style: Style, method: str, preset: str, seeds: int) -> None:
    finished = np.zeros(seeds, dtype=int)
    for piece in style.pieces:
        job = composing_job(style, piece.opening(16), method=method, parameters={"preset": preset})
        for seed in range(seeds):
            try:
                job(seed)
            except cf.ContrafactError:
                continue
            finished[seed] += 1
    print(f"{method}, {preset}: of {len(style)} templates, each seed finishes {finished.tolist()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    seeds = parser.parse_args().seeds
    style = cf.learn("chopin-mazurkas")
    describe_model(
        style.only(f"mazurka{o:02}-{n}" for o, numbers in PAPER.items() for n in numbers)
    )
    for method, preset in RUNS:
        count_finished(style, method, preset, seeds)


if __name__ == "__main__":
    main()
