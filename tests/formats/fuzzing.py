"""Damage score files at random. A longer run: `python tests/formats/fuzzing.py ROUNDS FILE...`."""

import contextlib
import random
import re
import resource
import signal
import sys
import traceback
from pathlib import Path

import numpy as np

from contrafact import ContrafactError
from contrafact.formats.reading import parse_scores
from contrafact.score.packing import pack, unpack
from contrafact.support.progress import collecting_notices

NUMBERS = [b"", b"0", b"-1", b"7", b"255", b"1.5", b"1e99", b"nan", b"1/0", b"9" * 9, b"9" * 25]
NUMBERS += ["²".encode(), "٣".encode()]
PIECES = re.compile(rb"<[^<>]*/>|<([\w-]+)[^<>]*>[^<>]*</\1>|[^\s,|]+|[\s,|]")
MOST_SECONDS, MOST_BYTES = 10, 2 << 30


def damaged(data, rng):
    """The data with a few bytes, numbers, tokens, elements or lines changed."""
    for _ in range(rng.choice((1, 1, 2, 5))):
        pattern = rng.choice((rb"(?s).", rb"\d+", rb"\d+", rb".*\n", PIECES, PIECES))
        spans = [match.span() for match in re.finditer(pattern, data)] or [(0, 0)]
        (start, stop), other = rng.choice(spans), data[slice(*rng.choice(spans))]
        own = data[start:stop]
        choices = (b"", other, other, own + other, own * rng.choice((2, 50)), rng.randbytes(1))
        new = rng.choice(NUMBERS if pattern == rb"\d+" else choices)
        data = data[:start] + new + data[stop:]
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.03 else data


def assert_sound(score):
    """What every reader promises of a score."""
    notes, bars = score.notes, score.bars
    assert (notes.duration > 0).all()
    assert score.start <= notes.onset.min() and notes.end.max() <= score.end
    assert notes.part.min() >= 0 and notes.part.max() < len(score.parts)
    assert (bars.length > 0).all() and np.array_equal(bars.end[:-1], bars.start[1:])
    assert np.abs(notes.fifths - 2).max() < 50 and np.abs(bars.signature).max() <= 7
    assert (4 * score.resolution % bars.bottom == 0).all()
    for mark in score.markings:
        assert 0 <= mark.part < len(score.parts) and mark.length >= 0
        assert score.start <= mark.onset <= mark.onset + mark.length <= score.end
    assert unpack(pack(score)) == score


def read_or_refuse(data, name):
    """Read a file that may be damaged. Any error but a `ContrafactError` is passed on."""
    with collecting_notices(), contextlib.suppress(ContrafactError):
        for score in parse_scores(data, name):
            assert_sound(score)


def _out_of_time(*_):
    raise TimeoutError


def main(rounds, *paths):
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    signal.signal(signal.SIGPROF, _out_of_time)
    files, faults = [(path, Path(path).read_bytes()) for path in paths], set()
    for seed in range(int(rounds)):
        path, data = files[seed % len(files)]
        signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
        try:
            read_or_refuse(damaged(data, random.Random(seed)), path)
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{Path(path).suffix} {Path(last.filename).name}:{last.lineno}"
            if fault not in faults:
                print(fault, repr(error)[:100], path, "seed", seed)
            faults.add(fault)
    print(len(faults), "faults in", rounds, "rounds")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
