"""Notes that `voices` shares with its template, with the template in a small style and absent.

python benchmarks/template_overlap.py
"""

from contextlib import suppress

import numpy as np

import contrafact as cf
from contrafact.cli.terminal import print_table
from contrafact.evaluation.measures import shared_notes
from contrafact.methods.style import Style
from contrafact.score import Score
from contrafact.support.errors import SearchError

PIECE_COUNTS, TEMPLATE_COUNT, SEED_COUNT, BAR_COUNT = (12, 24, 48), 6, 10, 8


def measure_shares(style: Style, template: Score) -> list[float]:
    """Return the share of notes in common with `template`, for each seed that meets the guard."""
    shares = []
    for seed in range(SEED_COUNT):
        with suppress(SearchError):
            piece = cf.compose(style, template, bars=BAR_COUNT, seed=seed)
            shares.append(shared_notes(piece.score, template))
    return shares


def format_shares(shares: list[float]) -> str:
    error = np.std(shares) / np.sqrt(len(shares))
    return f"{np.mean(shares):.1%} ± {error:.1%}, at most {max(shares):.0%}, {len(shares)} pieces"


def main() -> None:
    chorales, rows = cf.learn("bach-chorales"), []
    order = np.random.default_rng(0).permutation(len(chorales))
    for piece_count in PIECE_COUNTS:
        style, present, absent = chorales.subset(order < piece_count), [], []
        for template in style.pieces[:: piece_count // TEMPLATE_COUNT]:
            present += measure_shares(style, template)
            absent += measure_shares(style.subset(style.others(template)), template)
        rows.append((str(piece_count), format_shares(present), format_shares(absent)))
    print_table(("Chorales", "In the style", "Absent"), rows, "Notes shared with the template")


if __name__ == "__main__":
    main()
