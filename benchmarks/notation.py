"""Write every piece of the built-in styles as MusicXML and MIDI, and read it back.

    python benchmarks/notation.py [--every N] [STYLE...]

Counts the pieces whose MusicXML is valid, and the notes, voices, bars and markings that come back
changed. The schema is read from `formats/xsd` in the data folder.
"""

import argparse
from collections import Counter

from lxml import etree

import contrafact as cf
from contrafact.api.writing import encode
from contrafact.corpus.built_in import BUILT_IN
from contrafact.formats.reading import parse_scores
from contrafact.score import Score
from contrafact.score.model import common_resolution
from contrafact.support.progress import collecting_notices

from harness import DATA


def compared(score: Score, suffix: str, data: bytes) -> dict[str, tuple[int, Counter]]:
    """For each aspect, how many items the score has, and those that a file does not give back."""
    try:
        with collecting_notices():
            back = parse_scores(data, f"{score.name}{suffix}")[0]
    except cf.ContrafactError as error:
        print(f"  Not read back: {error}")
        return {name: (len(own), Counter(own)) for name, own in aspects(score, suffix).items()}
    resolution = common_resolution(score, back)
    before, after = (aspects(one.at_resolution(resolution), suffix) for one in (score, back))
    return {name: (len(own), Counter(own) - Counter(after[name])) for name, own in before.items()}


def aspects(score: Score, suffix: str) -> dict[str, list]:
    notes = list(map(tuple, score.notes.rows()))
    if suffix == ".mid":
        return {
            "MIDI notes": [note[:3] for note in notes],
            "MIDI barlines": score.whole_bars().end[:-1].tolist(),
        }
    return {
        "notes": [note[:5] for note in notes],
        "voices": notes,
        "bars": list(map(tuple, score.bars.rows())),
        "markings": sorted({mark._replace(voice=0) for mark in score.markings}),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("styles", nargs="*", default=list(BUILT_IN))
    parser.add_argument("--every", type=int, default=1, help="take only every Nth piece")
    parser.add_argument("--show", action="store_true", help="list what differs")
    arguments = parser.parse_args()
    schema = etree.XMLSchema(file=str(DATA / "formats" / "xsd" / "musicxml.xsd"))
    for name in arguments.styles:
        with collecting_notices():
            pieces = cf.learn(name).pieces[:: arguments.every]
        valid, total, lost = 0, Counter(), Counter()
        for piece in pieces:
            musicxml = encode(piece, ".musicxml")
            valid += schema.validate(etree.fromstring(musicxml))
            found = compared(piece, ".musicxml", musicxml)
            found |= compared(piece, ".mid", encode(piece, ".mid"))
            for aspect, (count, missing) in found.items():
                total[aspect] += count
                lost[aspect] += missing.total()
                if missing and arguments.show:
                    print(f"  {piece.name}: {missing.total()} {aspect}: {list(missing)[:2]}")
        losses = ", ".join(f"{aspect} {lost[aspect]} of {total[aspect]}" for aspect in total)
        print(f"{name}: {valid} of {len(pieces)} valid. Changed: {losses}")


if __name__ == "__main__":
    main()
