"""Agreement with the DCML labels of 28 mazurkas: keys and roots by beat, and cadences by bar.

    python benchmarks/harmony.py [--music21] [--home-keys]

In order of file name the pieces fall alternately into a steering half, against which the
model and its round-number weights were chosen, and a held-out half. Keys and roots are compared as
spelt, at the start of each beat. The note lists state no key and have no markings.
"""

import argparse
import csv
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np

import contrafact as cf
from contrafact.analysis.harman import harman
from contrafact.analysis.harmony import analyse_harmony
from contrafact.analysis.keys import home_key
from contrafact.analysis.phrases import find_phrases
from contrafact.analysis.spelling import respell
from contrafact.cli.terminal import print_table
from contrafact.score import Key, Score
from contrafact.score.pitch import fifths, parse_pitch, spell_near

from harness import DATA

CADENCES = {
    "PAC": "perfect authentic", "IAC": "imperfect authentic", "HC": "half", "PC": "plagal",
}  # fmt: skip
NO_ROOT = 99


class Reading(NamedTuple):
    """Each beat's key and root. A method that names no keys has None."""

    keys: list[Key] | None
    roots: list[int]


class Piece(NamedTuple):
    score: Score
    truth: Reading
    cadences: dict[int, str]


def place(name: str) -> int:
    return fifths(*parse_pitch(f"{name}4")) if name else NO_ROOT


def load(labels: Path) -> Piece:
    score = cf.read(str(labels).replace(".labels.", ".notes."), metre="3/4")
    rows = list(csv.DictReader(labels.read_text().splitlines()))
    onsets = [Fraction(row["onset"]) * score.resolution for row in rows]
    held = [rows[max(at - 1, 0)] for at in np.searchsorted(onsets, score.beats(), side="right")]
    cadences = {
        score.bars.number_at(int(onset)): CADENCES[row["cadence"]]
        for onset, row in zip(onsets, rows, strict=True)
        if row["cadence"]
    }
    truth = Reading([Key.parse(row["key"]) for row in held], [place(row["root"]) for row in held])
    return Piece(score, truth, cadences)


def ours(score: Score) -> Reading:
    harmony = analyse_harmony(score)
    return Reading([harmony.key(beat) for beat in range(len(harmony))], harmony.root.tolist())


def ours_from_midi(score: Score) -> Reading:
    return ours(
        respell(score.with_notes(score.notes.replace(step=spell_near(score.notes.midi, 2))))
    )


def by_harman(score: Score) -> Reading:
    segments = harman(score.notes)
    at = np.maximum(np.searchsorted(segments.start, score.beats(), side="right") - 1, 0)
    return Reading(None, (7 * segments.root[at]).tolist())


def by_music21(score: Score) -> Reading:
    """Its floating key of each bar, and the root of the notes that sound as each beat begins."""
    import music21

    def plain(pitch: music21.pitch.Pitch) -> int:
        return place(pitch.name.replace("-", "b"))

    stream = cf.to_music21(score)
    keys = music21.analysis.floatingKey.KeyAnalyzer(stream).run()
    known = [key for key in keys if key is not None]
    by_bar = [Key(plain((key or known[0]).tonic), (key or known[0]).mode) for key in keys]
    chords = list(stream.chordify().flatten().getElementsByClass("Chord"))
    onsets = [Fraction(chord.offset) * score.resolution + score.start for chord in chords]
    at = np.maximum(np.searchsorted(onsets, score.beats(), side="right") - 1, 0)
    bars = np.minimum(score.bars.index_at(score.beats()), len(by_bar) - 1)
    return Reading([by_bar[bar] for bar in bars], [plain(chords[index].root()) for index in at])


def agreement(pieces: list[Piece], method: Callable[[Score], Reading], spelt: bool) -> list[str]:
    def same(one: int, other: int) -> bool:
        return one == other if spelt or NO_ROOT in (one, other) else (one - other) % 12 == 0

    keys, roots = [], []
    for score, truth, _ in pieces:
        found = method(score)
        roots += map(same, found.roots, truth.roots, strict=True)
        keys += [
            same(key.tonic, true.tonic) and key.minor == true.minor
            for key, true in zip(found.keys or (), truth.keys, strict=False)
        ]
    return [f"{np.mean(right):.1%}" if right else "" for right in (keys, roots)]


def cadence_agreement(pieces: list[Piece]) -> list[object]:
    counts: Counter[str] = Counter()
    for score, _, labelled in pieces:
        found = {
            score.bars.number_at(phrase.arrival): phrase.cadence.replace("phrygian", "half")
            for phrase in find_phrases(score)
            if phrase.cadence != "none"
        }
        both = found.keys() & labelled.keys()
        alike = sum(found[bar] == labelled[bar] for bar in both)
        counts.update(labelled=len(labelled), found=len(found), both=len(both), alike=alike)
    shares = (("both", "labelled"), ("both", "found"), ("alike", "both"))
    return [counts["labelled"], *(f"{counts[part] / counts[whole]:.0%}" for part, whole in shares)]


def home_key_agreement(style: str) -> list[object]:
    """How often the stated tonic and third come back once the key and signature are removed."""
    right = []
    for score in cf.learn(style).pieces:
        if score.key is not None:
            found = home_key(replace(score, key=None, bars=score.bars.replace(signature=0)))
            right.append((found.tonic, found.minor) == (score.key.tonic, score.key.minor))
    return [style, len(right), f"{np.mean(right):.0%}" if right else ""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--music21", action="store_true", help="compare music21, which is slow")
    parser.add_argument("--home-keys", action="store_true", help="test home keys in four styles")
    options = parser.parse_args()
    pieces = [load(path) for path in sorted((DATA / "harmony").glob("*.labels.csv"))]
    halves = {"held out": pieces[1::2], "steering": pieces[::2]}
    methods = [
        ("contrafact", ours, True),
        ("contrafact, from MIDI numbers (spelling ignored)", ours_from_midi, False),
        ("HarmAn (spelling ignored)", by_harman, False),
    ] + [("music21 (spelling ignored)", by_music21, False)] * options.music21
    print_table(
        ("Method", "Held-out key", "Held-out root", "Steering key", "Steering root"),
        [
            [name, *(cell for half in halves.values() for cell in agreement(half, method, spelt))]
            for name, method, spelt in methods
        ],
    )
    print_table(
        ("Half", "Labelled", "Recall", "Precision", "Same kind"),
        [[name, *cadence_agreement(half)] for name, half in halves.items()],
        "Cadences",
    )
    if options.home_keys:
        styles = ("chopin-mazurkas", "mozart-sonatas", "scarlatti-sonatas", "bach-chorales")
        print_table(("Style", "Pieces", "Agree"), map(home_key_agreement, styles), "Home keys")


if __name__ == "__main__":
    main()
