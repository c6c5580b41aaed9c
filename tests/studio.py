"""Small made-up styles for the studio's tests, and a client that waits for its jobs."""

import random

import httpx

from contrafact.api.writing import encode
from contrafact.score import Part

from helpers import lines_of

_SCALE = [f"{letter}{octave}" for octave in (4, 5) for letter in "CDEFGAB"]
#: Each chord's root as a degree of C major, and its notes in the left hand.
_CHORDS = {
    "I": (0, "C3 E3 G3"),
    "ii": (1, "D3 F3 A3"),
    "IV": (3, "F2 C3 A3"),
    "V": (4, "G2 D3 B3"),
    "vi": (5, "A2 C3 E3"),
}
_FIGURES = ("{0}:1 {1}+{2} {1}+{2}", "{0}:1 {1} {2}", "{0}:1 {1}+{2}:2", "{0}:1 {2} {1}")
_RHYTHMS = [line.split() for line in ("1 1 1", "1 1/2 1/2 1", "3/2 1/2 1", "1/2 1/2 1 1", "2 1")]


def _bar(rng, chord):
    root = _CHORDS[chord][0]
    degree, notes = rng.choice([d for d in range(3, 11) if (d - root) % 7 in (0, 2, 4)]), []
    for length in rng.choice(_RHYTHMS):
        notes.append(f"{_SCALE[degree]}:{length}")
        degree = min(max(degree + rng.choice([-2, -1, -1, 1, 1, 2]), 1), 12)
    return " ".join(notes), rng.choice(_FIGURES).format(*_CHORDS[chord][1].split())


def waltz(seed):
    """The tune and accompaniment of each of 16 bars, of which bars 9 to 12 repeat 1 to 4."""
    rng = random.Random(seed)

    def phrase(*close):
        return [_bar(rng, chord) for chord in (*rng.sample(["ii", "IV", "vi"], 2), *close)]

    opening = [_bar(rng, "I"), *phrase("V")]
    return [*opening, *phrase("I", "V"), *opening, *phrase("V"), ("C5:3", "C3+G3:3")]


def musicxml(bars, staves=2, **fields):
    """A file of some such bars, with the tune alone if `staves` is 1."""
    lines = [" ".join(bar[staff] for bar in bars) for staff in range(staves)]
    parts = (Part(), Part(joined=True))[:staves]
    return encode(lines_of(*lines, metre="3/4", parts=parts, **fields), ".musicxml")


def waltzes(count=8, staves=2):
    """The files of a style, by name."""
    return {f"waltz {n}.musicxml": musicxml(waltz(n), staves) for n in range(1, count + 1)}


class Client(httpx.Client):
    """Uses the HTTP API as a plugin would."""

    def __init__(self, url):
        super().__init__(base_url=f"{url}api/", timeout=120, trust_env=False)

    def finish(self, response):
        """The last report of the job that a request started."""
        job = response.raise_for_status().json()
        while job["state"] == "running":
            job = self.get(f"jobs/{job['id']}", params={"wait": 5}).json()
        return job

    def result(self, path, **body):
        job = self.finish(self.post(path, json=body))
        assert job["state"] == "done", job["error"]
        return job["result"]

    def upload(self, kind, name, files, **query):
        parts = [("files", item) for item in files.items()]
        query |= {"kind": kind, "name": name}
        return self.finish(self.post("shelf", params=query, files=parts))

    def make(self, path, **body):
        """The first take that a request makes."""
        return self.take(self.result(path, **body)["takes"][0])

    def take(self, number):
        return self.get(f"takes/{number}").raise_for_status().json()

    def notes(self, number):
        """A take's note list, as a set of (onset, duration, pitch, part) texts."""
        lines = self.get(f"takes/{number}/file.csv").raise_for_status().text.splitlines()
        return {tuple(line.split(",")[:4]) for line in lines[1:]}
