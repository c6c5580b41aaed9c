"""Is a style learned from MIDI as good as the one learned from the scores?

    python benchmarks/midi_style.py chopin-mazurkas

The pieces are saved as MIDI and read back, and the default method is evaluated on each version.
The AUCs should be within 0.05 of each other.
"""

import argparse

from midi_quality import WAYS

import contrafact as cf
from contrafact.formats.reading import parse_scores
from contrafact.support.progress import collecting_notices


def main() -> None:
    """Print the judges' AUCs for each version."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("style")
    parser.add_argument("--ways", nargs="+", default=["written", "loose"], choices=list(WAYS))
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    style = cf.learn(options.style)
    print("| Learned from | Summary judge | N-gram judge |\n|---|---|---|")
    for way in ["scores", *options.ways]:
        with collecting_notices(), cf.workers(jobs=options.jobs):
            version = (
                style
                if way == "scores"
                else cf.learn(
                    parse_scores(WAYS[way](piece), f"{piece.name}.mid")[0] for piece in style.pieces
                )
            )
            (report,) = cf.evaluate(version).methods
        verdicts = report.summary_judge, report.ngram_judge
        cells = [f"{one.auc:.2f} ({one.low:.2f}–{one.high:.2f})" for one in verdicts]
        print("|", " | ".join([way, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
