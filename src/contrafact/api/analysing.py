"""What is in a score: keys, chords, phrases and form, as data, as pictures and on the staff."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from itertools import groupby, starmap
from typing import Any, NamedTuple

import numpy as np

from contrafact.analysis.attributes import attributes_from
from contrafact.analysis.chords import QUALITIES
from contrafact.analysis.harman import Segments, harman
from contrafact.analysis.harmony import Harmony, analyse_harmony
from contrafact.analysis.keys import home_key, short_name
from contrafact.analysis.keyscape import Keyscape, keyscape
from contrafact.analysis.metric_weight import MetricWeights, score_weights
from contrafact.analysis.phrases import Phrase, find_phrases
from contrafact.api.bar_ranges import BarRange
from contrafact.api.loading import ScoreLike, StyleLike, learn, read_bars
from contrafact.api.outputs import PICTURE_SUFFIXES, checked_paths, known_suffix
from contrafact.patterns.bars import BarForm, bar_repeats
from contrafact.patterns.form import Pattern
from contrafact.score import Key, Marking, Metre, Score
from contrafact.score.pitch import class_name
from contrafact.support.errors import RequestError
from contrafact.support.files import PathLike, write_atomically
from contrafact.support.wording import counted

PICTURES = ("keyscape", "roll", "range", "likelihood", "weights")


class Chord(NamedTuple):
    """A chord that holds from `onset`, in ticks, until the next. `beat` counts from 1."""

    onset: int
    bar: int
    beat: int
    key: Key
    root: str
    quality: str
    bass: str
    numeral: str


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """The analysis of a score, with times in its ticks. `harmony` has an entry for each beat."""

    score: Score
    key: Key
    harmony: Harmony
    phrases: tuple[Phrase, ...]
    form: BarForm
    harman: Segments
    keyscape: Keyscape
    metric_weights: MetricWeights
    attributes: dict[str, float]

    @cached_property
    def chords(self) -> tuple[Chord, ...]:
        """The harmony wherever its key, root or numeral changes."""
        harmony = self.harmony
        changes = np.diff(np.array(astuple(harmony)[1:])).any(axis=0)
        beats = np.flatnonzero(np.append(True, changes))
        bars, onsets = self.score.bars, harmony.onset[beats]
        bar = bars.index_at(onsets)
        first = np.searchsorted(harmony.onset, bars.start)[bar]
        skipped = [
            offset // self.score.ticks(bars.metre(at).beat_crotchets) if offset else 0
            for at, offset in enumerate(bars.offset.tolist())
        ]
        places = np.array([beats, bars.number[bar], 1 + beats - first + np.array(skipped)[bar]])
        chords = starmap(self._chord, places.T.tolist())
        runs = groupby(chords, lambda chord: (chord.key, chord.root, chord.numeral))
        return tuple(next(run) for _, run in runs)

    @cached_property
    def patterns(self) -> Sequence[Pattern]:
        """The repeated patterns, best first. They are found when first asked for."""
        from contrafact.patterns.discovery import discover

        return discover(self.score)

    def to_dict(self) -> dict[str, Any]:
        """What `analyse --json` prints. Times are crotchets, as strings such as `3/2`."""
        time, weights = self._time, self.metric_weights
        return {
            "score": self.score.label,
            "metre": str(self.score.metre),
            "bars": self.score.bar_count,
            "key": str(self.key),
            "harmony": [
                chord._asdict() | {"onset": time(chord.onset), "key": str(chord.key)}
                for chord in self.chords
            ],
            "phrases": [self._phrase(phrase) for phrase in self.phrases],
            "form": self._form(),
            "harman": self._harman(),
            "metric_weights": [
                {"onset": time(onset), "weight": weight}
                for onset, weight in zip(*(column.tolist() for column in weights), strict=True)
            ],
            "attributes": dict(self.attributes),
        }

    def annotated(self) -> Score:
        """The score with its numerals under the bass, and its cadences named."""
        score, key, added = self.score, None, []
        sung = sorted(score.marked("lyric"), key=lambda mark: mark.number)
        verses = {mark.part: mark.number + 1 for mark in sung}
        ends = [*(chord.onset for chord in self.chords[1:]), score.end]
        for chord, end in zip(self.chords, ends, strict=True):
            if len(under := score.notes.starting(chord.onset, end)):
                onset, *_, part, voice = under.rows()[np.lexsort((-under.part, under.onset))[0]]
                prefix = "" if chord.key == key else f"{short_name(chord.key)}:"
                text, key = prefix + chord.numeral, chord.key
                added.append(Marking("lyric", onset, part, voice, text, number=verses.get(part, 0)))
        added += [
            Marking("words", phrase.arrival, text=phrase.cadence)
            for phrase in self.phrases
            if phrase.cadence != "none"
        ]
        markings = sorted([*score.markings, *added], key=lambda mark: mark.onset)
        return replace(score, markings=tuple(markings))

    def picture(self, suffix: str = ".png", pictures: Sequence[str] = PICTURES) -> bytes:
        """Some of `PICTURES`, one above another on a common time axis, as PNG, SVG or PDF."""
        from contrafact.render import plots

        suffix = known_suffix(suffix, PICTURE_SUFFIXES)
        check_pictures(pictures)
        panels = {
            "keyscape": lambda: plots.keyscape_panel(self.score, self.keyscape),
            "roll": lambda: plots.roll_panel(self.score, self.patterns),
            "range": lambda: plots.range_panel(self.score),
            "likelihood": lambda: plots.likelihood_panel(self.score),
            "weights": lambda: plots.weights_panel(self.score, self.metric_weights),
        }
        return plots.sheet(self.score, [panels[name]() for name in dict.fromkeys(pictures)], suffix)

    def draw(
        self, path: PathLike, pictures: Sequence[str] = PICTURES, *, force: bool = False
    ) -> None:
        """Write `picture` to a file, whose suffix picks the format."""
        (target,) = checked_paths([path], PICTURE_SUFFIXES, force=force)
        write_atomically(target, self.picture(target.suffix, pictures), force=force)

    def _chord(self, at: int, bar: int, beat: int) -> Chord:
        harmony = self.harmony
        return Chord(
            int(harmony.onset[at]),
            bar,
            beat,
            harmony.key(at),
            class_name(int(harmony.root[at])),
            QUALITIES[harmony.quality[at]].name,
            class_name(int(harmony.bass[at])),
            harmony.numeral(at),
        )

    def _time(self, ticks: int) -> str:
        return str(self.score.crotchets(ticks))

    def _phrase(self, phrase: Phrase) -> dict[str, Any]:
        bars, beat = self.score.bars, int(self.harmony.index_at(np.array(phrase.arrival)))
        first = bars.index_at(np.array(phrase.start))
        upbeat = bars.position(np.array(phrase.start)) > 0 and bars.end[first] <= phrase.arrival
        return {
            "start": self._time(phrase.start),
            "end": self._time(phrase.end),
            "first_bar": int(bars.number[first + upbeat]),
            "last_bar": bars.number_at(phrase.arrival),
            "cadence": phrase.cadence,
            "arrival": self._time(phrase.arrival),
            "key": str(self.harmony.key(beat)),
            "numeral": self.harmony.numeral(beat),
        }

    def _form(self) -> dict[str, Any]:
        number = self.score.bars.number.tolist()
        return {
            "sections": [
                {
                    "letter": section.letter,
                    "first_bar": number[section.begin],
                    "last_bar": number[section.stop - 1],
                    "varied": bool(section.varied),
                }
                for section in self.form.sections
            ],
            "repeats": [
                {"bar": bar} | repeat._asdict() | {"source": number[repeat.source]}
                for bar, repeat in zip(number, self.form.bars, strict=True)
                if repeat is not None
            ],
        }

    def _harman(self) -> list[dict[str, Any]]:
        segments = self.harman
        centre = self.harmony.root[self.harmony.index_at(segments.start)]
        roots = (7 * segments.root - centre + 5) % 12 + centre - 5
        rows = np.array([segments.start, roots, segments.quality, segments.score], dtype=np.int64)
        return [
            {
                "onset": self._time(onset),
                "root": class_name(root),
                "quality": QUALITIES[quality].name,
                "score": points,
            }
            for onset, root, quality, points in rows.T.tolist()
        ]

    def __repr__(self) -> str:
        form = " ".join(map(str, self.form.sections))
        phrases = counted(len(self.phrases), "phrase")
        return f"<Analysis of {self.score.label}: {self.key}, {phrases}, {form}>"


def analyse(
    score: ScoreLike,
    *,
    bars: BarRange | None = None,
    metre: Metre | str | None = None,
    against: StyleLike | None = None,
) -> Analysis:
    """Analyse a score, or its printed `bars` such as `1-16`.

    The style `against` is the reference set of the attributes that need one.
    """
    piece = read_bars(score, bars, metre)
    piece.require_notes("analyse")
    reference = () if against is None else learn(against, metre=metre).pieces
    harmony = analyse_harmony(piece)
    key, phrases = home_key(piece, harmony), find_phrases(piece, harmony)
    collins = harman(piece.notes), keyscape(piece), score_weights(piece)
    measured = attributes_from(piece, reference, key, phrases[-1], *collins)
    return Analysis(piece, key, harmony, phrases, bar_repeats(piece), *collins, measured)


def check_pictures(pictures: Sequence[str]) -> None:
    """Refuse names that are not among `PICTURES`."""
    if not pictures or not set(pictures) <= set(PICTURES):
        unknown = next((picture for picture in pictures if picture not in PICTURES), "")
        raise RequestError(f"Cannot draw {unknown!r}. Choose from {', '.join(PICTURES)}.")
