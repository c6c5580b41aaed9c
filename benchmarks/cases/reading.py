"""Reading each format, with no cache."""

import warnings
from pathlib import Path

from midi_quality import WAYS

import contrafact as cf
from contrafact.corpus.built_in import built_in_files
from contrafact.formats.reading import parse_scores
from contrafact.support.progress import collecting_notices

from harness import case, command, long_score

USUAL_BARS = 100


def _reading(paths):
    def read():
        with collecting_notices():
            return [parse_scores(path.read_bytes(), path.name) for path in paths]

    return read


def _against_music21(paths):
    import music21

    warnings.simplefilter("ignore")
    parse = music21.converter.parse
    return _reading(paths), lambda: [parse(p, forceSource=True, storePickle=False) for p in paths]


def _saved(suffix, bars):
    path, score = Path(f"long{suffix}"), long_score("chopin-mazurkas", bars)
    if suffix == ".mid":
        path.write_bytes(WAYS["loose"](score))
    else:
        cf.write(score, path)
    return path


@case("Read the 52 mazurkas (kern)", peer="music21", repeats=1)
def mazurkas():
    return _against_music21(built_in_files("chopin-mazurkas"))


@case("Read 40 chorales (MusicXML)", peer="music21", repeats=3)
def chorales():
    return _against_music21(built_in_files("bach-chorales")[:40])


@case("Read 100 fiddle tunes (ABC)", peer="music21", repeats=3)
def tunes():
    return _against_music21(built_in_files("fiddle-tunes")[:100])


@case(f"Read {USUAL_BARS} bars of loose one-track MIDI", peer="music21")
def midi():
    return _against_music21([_saved(".mid", USUAL_BARS)])


@case("Read 1,000 fiddle tunes (ABC)", repeats=3)
def many_tunes():
    return _reading(built_in_files("fiddle-tunes")[:1000])


def _register(suffix, bars):
    name = f"{bars:,} bars of piano music ({suffix})"
    case(f"Read {name}")(lambda: _reading([_saved(suffix, bars)]))
    case(f"Convert {name} to a note list", "command")(
        lambda: command("convert", _saved(suffix, bars), "out.csv", "--force")
    )


for _suffix in (".musicxml", ".mid", ".csv"):
    for _bars in (USUAL_BARS, 10 * USUAL_BARS):
        _register(_suffix, _bars)
