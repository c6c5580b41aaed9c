"""Reading and saving whole styles, batches of pieces, and the start of the command line."""

import atexit
import warnings
from functools import partial

import contrafact as cf
from contrafact.corpus.built_in import built_in_files

from harness import case, command, score_folder

TEMPLATE = ("--template", "chopin-mazurkas/mazurka56-1", "--bars", "1-16", "--seed", 1)


def _beside_music21(name):
    """Neither side has a cache, and both have one process."""
    import music21

    def ours():
        with cf.workers(jobs=1):
            cf.learn(name)

    def theirs():
        for path in files:
            music21.converter.parse(path, forceSource=True, storePickle=False)

    warnings.simplefilter("ignore")
    files = built_in_files(name)
    return ours, theirs


def _cached(name):
    cf.learn(name)
    return lambda: cf.learn(name)


@case("--help", "command", guide_seconds=0.3, repeats=9)
def show_help():
    return command("--help")


@case("First use of the 52 mazurkas", cold=True, peer="music21")
def mazurkas_first():
    return _beside_music21("chopin-mazurkas")


@case("First use of Palestrina, 1,318 pieces", "command", cold=True)
def palestrina_first():
    return command("styles", "palestrina")


@case("First use of Palestrina, in one process", cold=True, large=True, peer="music21")
def palestrina_beside_music21():
    return _beside_music21("palestrina")


@case("Later load of the mazurkas")
def mazurkas_later():
    return _cached("chopin-mazurkas")


@case("Later load of Palestrina")
def palestrina_later():
    return _cached("palestrina")


@case("Open Palestrina as a saved style")
def palestrina_saved():
    cf.save_style("palestrina", "masses.style")
    return lambda: cf.learn("masses.style")


@case("learn the mazurkas", "command", cold=True)
def learn_mazurkas():
    return command("learn", "chopin-mazurkas", "-o", "mazurkas.style")


def _register_folder(count, large):
    name = f"a folder of {count} MusicXML files"
    case(f"learn {name}", "command", cold=True, large=large)(
        lambda: command("learn", score_folder(count), "-o", "scores.style")
    )
    case(f"Later load of {name}", large=large)(lambda: _cached(score_folder(count)))


def _batch(method, count, *options):
    cf.compose("chopin-mazurkas", method=method, bars=4, seed=1)
    line = ("compose", "chopin-mazurkas", *TEMPLATE, "--method", method, "--count", count)
    return command(*line, *options, "-o", "out/piece.mid")


@case(
    "compose --count 1,000 by racchman, on a local Dask cluster", "command", large=True, repeats=0
)
def batch_on_a_cluster():
    from distributed import LocalCluster

    cluster = LocalCluster(threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    atexit.register(cluster.close)
    return _batch("racchman", 1000, "--cluster", cluster.scheduler_address)


@case("Save the mazurkas as a style, once learned")
def save_mazurkas():
    style = cf.learn("chopin-mazurkas")
    cf.save_style(style, "mazurkas.style")
    return lambda: cf.save_style(style, "mazurkas.style", force=True)


_register_folder(50, large=False)
_register_folder(500, large=True)
for _method, _usual, _large in (("racchman", 100, 10_000), ("layers", 20, 200)):
    for _count in (_usual, _large):
        _name = f"compose --count {_count:,} by {_method}"
        case(_name, "command", large=_count == _large, repeats=0)(partial(_batch, _method, _count))
