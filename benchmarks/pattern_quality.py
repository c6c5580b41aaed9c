"""Score pattern discovery against analysts: `python benchmarks/pattern_quality.py [ALGORITHM]`.

The pieces and their annotations are from Tom Collins's JKU Patterns Development Database.
"""

import sys
import tempfile
from pathlib import Path

import mir_eval
import numpy as np

import contrafact as cf

from harness import DATA

MOST_PATTERNS = 10


def measure(notes: Path, algorithm: str) -> tuple[float, float, float, int]:
    """The three-layer, establishment and occurrence F1, and the number of patterns."""
    truth = mir_eval.io.load_patterns(str(notes).replace(".notes.csv", ".patterns.txt"))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "found.txt")
        cf.find_patterns(notes, algorithm, top=MOST_PATTERNS).write(path)
        found = mir_eval.io.load_patterns(str(path))
    return (
        mir_eval.pattern.three_layer_FPR(truth, found)[0],
        mir_eval.pattern.establishment_FPR(truth, found)[0],
        mir_eval.pattern.occurrence_FPR(truth, found, thres=0.5)[0],
        len(found),
    )


def main() -> None:
    algorithm = sys.argv[1] if len(sys.argv) > 1 else "themes"
    files = sorted((DATA / "jkupdd").glob("*.notes.csv"))
    if not files:
        sys.exit(f"There are no note lists in {DATA / 'jkupdd'}. Set CONTRAFACT_DATA.")
    rows = {path.name.split(".")[0]: measure(path, algorithm) for path in files}
    rows["Mean"] = tuple(np.mean(list(rows.values()), axis=0))
    print("| Piece | Three-layer F1 | Establishment F1 | Occurrence F1 (0.5) | Patterns |")
    print("|---|---|---|---|---|")
    for name, (*scores, count) in rows.items():
        print("|", name, "|", " | ".join(f"{score:.3f}" for score in scores), f"| {count:.3g} |")


if __name__ == "__main__":
    main()
