"""How much of a score survives being saved as MIDI and read again.

    python benchmarks/midi_quality.py chopin-mazurkas bach-chorales

Each piece is saved five ways: by this program; as a notation program would, with notes 5% short;
stripped to one track with no key and no sign of the pickup; stripped and loosened, as if
played to a click; and the same, drifting from the click. A sixth, in free time, should be refused.
A piece is wrong untold if over 3% of its onsets are wrong, and no notice asks for a look at them.
"""

import argparse
import contextlib
import io
from collections import Counter
from collections.abc import Callable

import mido
import numpy as np

import contrafact as cf
from contrafact.formats.midi_write import midi_bytes
from contrafact.formats.reading import parse_scores
from contrafact.score.lines import voice_index
from contrafact.support.progress import collecting_notices

DIVISION = 480
#: Standard deviation of loose onsets in crotchets: 10 ms at 120 a minute.
LOOSENESS = 0.02


def played(
    score: cf.Score,
    *,
    tracks: bool = False,
    gate: tuple[float, float] = (1, 1),
    looseness: float = 0,
    rubato: float = 0,
    pace: tuple[float, float] = (0.7, 1.4),
) -> bytes:
    """A MIDI file that starts on the first note and states nothing but its metre."""
    notes, rng = score.notes, np.random.default_rng(len(score.notes))
    onset = (notes.onset - score.start) / score.resolution
    end = onset + notes.duration / score.resolution * rng.uniform(*gate, len(notes))
    beats = np.arange(int(end.max()) + 2)
    clock = np.append(0, np.cumsum(rng.uniform(*pace) * (1 + rubato * rng.normal(size=len(beats)))))
    if rubato:
        onset, end = (np.interp(times, beats, clock[:-1]) for times in (onset, end))
    error = rng.normal(0, looseness, len(notes))
    on = np.maximum(np.rint((onset + error) * DIVISION), 0).astype(int)
    off = np.maximum(np.rint((end + error) * DIVISION).astype(int), on + 1)
    top, bottom = score.bars.metre(0)
    file = mido.MidiFile(ticks_per_beat=DIVISION)
    file.add_track().append(mido.MetaMessage("time_signature", numerator=top, denominator=bottom))
    for part in np.unique(notes.part * tracks):
        own, track, now = notes.part * tracks == part, file.add_track(), 0
        keys = notes.midi[own].tolist()
        events = [(t, 0, key) for t, key in zip(off[own].tolist(), keys, strict=True)]
        events += [(t, 80, key) for t, key in zip(on[own].tolist(), keys, strict=True)]
        for tick, velocity, key in sorted(events):
            track.append(
                mido.Message("note_on", True, note=key, velocity=velocity, time=tick - now)
            )
            now = tick
    buffer = io.BytesIO()
    file.save(file=buffer)
    return buffer.getvalue()


WAYS: dict[str, Callable[[cf.Score], bytes]] = {
    "written": midi_bytes,
    "notation": lambda score: played(score, tracks=True, gate=(0.95, 0.95)),
    "stripped": played,
    "loose": lambda score: played(score, gate=(0.8, 1), looseness=LOOSENESS),
    "drifting": lambda score: played(
        score, gate=(0.8, 1), looseness=LOOSENESS, rubato=0.015, pace=(0.995, 1.005)
    ),
    "free": lambda score: played(score, gate=(0.8, 1), looseness=LOOSENESS, rubato=0.08),
}


def agreement(score: cf.Score, read: cf.Score) -> Counter[str]:
    """Count what is alike: the onsets, and of those the durations, spellings and staves."""
    resolution = int(np.lcm(score.resolution, read.resolution))

    def keys(one: cf.Score, *columns: np.ndarray) -> Counter[tuple[int, ...]]:
        onset = (one.notes.onset - one.notes.onset[0]) * (resolution // one.resolution)
        return Counter(zip(*(c.tolist() for c in (onset, one.notes.midi, *columns)), strict=True))

    def alike(column: Callable[[cf.Score], np.ndarray]) -> int:
        return (keys(score, column(score)) & keys(read, column(read))).total()

    # A piece in G flat is spelled as well in F sharp.
    turn = round(float(np.median(score.notes.fifths) - np.median(read.notes.fifths)) / 12) * 12
    by_voice = len(read.parts) != len(score.parts) > 2
    opening = [one.crotchets(one.bars.position(one.notes.onset[:1])[0]) for one in (score, read)]
    return Counter(
        notes=len(score.notes),
        onset=(keys(score) & keys(read)).total(),
        duration=alike(lambda one: one.notes.duration * (resolution // one.resolution)),
        spelling=alike(lambda one: one.notes.fifths + turn * (one is read)),
        staff=alike(lambda one: voice_index(one.notes) if by_voice else one.notes.part),
        pickup=int(opening[0] == opening[1]),
        metre=int(read.bars.metre(0) == score.bars.metre(0)),
        read=1,
    )


def main() -> None:
    """Print a table for each style."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("styles", nargs="+")
    parser.add_argument("--pieces", type=int, default=60, help="at most this many, evenly spread")
    parser.add_argument("--ways", nargs="+", default=list(WAYS), choices=list(WAYS))
    options = parser.parse_args()
    measures = "Onsets | Durations | Spelling | Staff | Metre | Pickup | Wrong untold"
    print(f"| Style | Saved | Read | {measures} |")
    print("|---" * 10 + "|")
    for name in options.styles:
        pieces = cf.learn(name).pieces
        pieces = pieces[1::2]  # The reader's constants were set on the others.
        pieces = pieces[:: -(-len(pieces) // options.pieces)]
        for way in options.ways:
            total: Counter[str] = Counter()
            for score in pieces:
                with collecting_notices() as notices, contextlib.suppress(cf.ContrafactError):
                    alike = agreement(score, parse_scores(WAYS[way](score), "piece.mid")[0])
                    told = any("rhythms" in notice for notice in notices)
                    total += alike + Counter(
                        untold=alike["onset"] < 0.97 * alike["notes"] and not told
                    )
            shares = [total["onset"] / max(total["notes"], 1)]
            shares += [total[k] / max(total["onset"], 1) for k in ("duration", "spelling", "staff")]
            cells = [f"{share:.1%}" for share in shares] + [
                total[k] for k in ("metre", "pickup", "untold")
            ]
            print(
                "| " + name, way, f"{total['read']} of {len(pieces)}", *cells, sep=" | ", end=" |\n"
            )


if __name__ == "__main__":
    main()
