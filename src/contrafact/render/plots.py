"""Pictures of a score against time: panels that share an axis of bars, stacked on one sheet."""

import colorsys
import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from contrafact.analysis.keyscape import HOP, Keyscape, column_key
from contrafact.analysis.metric_weight import MetricWeights
from contrafact.analysis.profiles import likelihood_profile, range_profile
from contrafact.formats.notation.xml_notes import xml_text
from contrafact.patterns.form import Pattern
from contrafact.render.marks import PALETTE
from contrafact.score import Key, Notes, Score
from contrafact.score.slices import slice_notes
from contrafact.support.arrays import Array

_WIDTH_INCHES = 12.0
_DOTS_AN_INCH = 130
_MOST_BAR_LABELS = 24
_MOST_KEYS_NAMED = 10
_LIKELIHOOD_WINDOW_CROTCHETS = 12
_LANE_SEMITONES = 2.5
_UNMARKED = "#C4C4C4"
_INK = "#222222"
_SETTINGS: dict[Any, Any] = {"text.parse_math": False, "svg.hashsalt": "contrafact", "font.size": 9}
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Panel(NamedTuple):
    """One picture, which `draw` puts on axes whose x is in the score's ticks."""

    title: str
    unit: str
    height_inches: float
    draw: Callable[[Axes], None]


def sheet(score: Score, panels: Sequence[Panel], suffix: str) -> bytes:
    """The panels, one above another, as the bytes of a `.png`, `.svg` or `.pdf` file."""
    heights = [panel.height_inches for panel in panels]
    kind, buffer = suffix.lower().lstrip("."), io.BytesIO()
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((_WIDTH_INCHES, sum(heights) + 0.7), layout="constrained")
        figure.suptitle(" ".join(xml_text(score.title or score.label).split()), fontweight="bold")
        column = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
        for axes, panel in zip(column, panels, strict=True):
            panel.draw(axes)
            axes.set_title(panel.title, loc="left")
            axes.set_ylabel(panel.unit)
            _mark_bars(axes, score)
        column[-1].set_xlabel("Bar")
        figure.savefig(buffer, format=kind, dpi=_DOTS_AN_INCH, metadata=_UNDATED.get(kind))
    return buffer.getvalue()


def piano_roll(score: Score, patterns: Sequence[Pattern], suffix: str) -> bytes:
    """A piano roll with the best patterns in colour."""
    return sheet(score, [roll_panel(score, patterns)], suffix)


def roll_panel(score: Score, patterns: Sequence[Pattern]) -> Panel:
    """The notes, and over them a lane for each of the best patterns, showing where it occurs."""
    shown = list(zip(patterns, PALETTE[:-1], strict=False))

    def draw(axes: Axes) -> None:
        _note_boxes(axes, score.notes, _UNMARKED)
        low, high = int(score.notes.midi.min(initial=60)), int(score.notes.midi.max(initial=60))
        for rank, (pattern, colour) in reversed(list(enumerate(shown))):
            found = pattern.occurrences
            _note_boxes(axes, Notes.join(each.notes for each in found), colour)
            lane = high + _LANE_SEMITONES * (len(shown) - rank + 0.5)
            starts, ends = np.transpose([(each.start, each.end) for each in found])
            axes.add_collection(_boxes(starts, ends, lane, 1.6, colour, "white"))
        _mark_octaves(axes, low, high)
        axes.set_ylim(low - 2, high + _LANE_SEMITONES * (len(shown) + 1.5))
        _legend(
            axes,
            [
                Patch(color=colour, label=f"Pattern {rank} (×{len(pattern.occurrences)})")
                for rank, (pattern, colour) in enumerate(shown, 1)
            ],
        )

    rest = f", the best {len(shown)} of {len(patterns)}" if len(patterns) > len(shown) else ""
    return Panel(f"Notes and repeated patterns{rest}", "Pitch", 4.0, draw)


def keyscape_panel(score: Score, scape: Keyscape) -> Panel:
    """Each window's key, over its middle. Relative keys share a hue; minor is darker."""

    def draw(axes: Axes) -> None:
        keys = [column_key(column, int(score.bars.signature[0])) for column in range(24)]
        colours, best = np.array([_key_colour(key) for key in keys]), scape.best
        middle, half = scape.start + scape.length / 2, HOP * scape.unit / 2
        height = scape.unit / score.resolution
        rows = scape.length / score.resolution
        cells = _boxes(middle - half, middle + half, rows, height, colours[best], "none")
        cells.set(antialiased=False, rasterized=True)
        axes.add_collection(cells)
        axes.set_ylim((HOP - 0.5) * height, rows.max() + height)
        counts = np.bincount(best)
        named = [key for key in np.argsort(-counts)[:_MOST_KEYS_NAMED] if counts[key]]
        _legend(axes, [Patch(color=tuple(colours[key]), label=str(keys[key])) for key in named])

    return Panel("Keyscape", "Window (crotchets)", 3.2, draw)


def range_panel(score: Score) -> Panel:
    """The highest, mean and lowest sounding pitch, as in Figure 8B of Collins et al."""

    def draw(axes: Axes) -> None:
        notes = score.notes
        profile = range_profile(notes, slice_notes(notes))
        _note_boxes(axes, notes, _UNMARKED)
        lines = {"Highest": profile.highest, "Mean": profile.mean, "Lowest": profile.lowest}
        for (name, line), colour in zip(lines.items(), (PALETTE[1], _INK, PALETTE[0]), strict=True):
            axes.plot(profile.onset, line, color=colour, linewidth=0.8, label=name)
        _mark_octaves(axes, int(notes.midi.min()), int(notes.midi.max()))
        _legend(axes, axes.lines)

    return Panel("Range profile", "Pitch", 2.2, draw)


def likelihood_panel(score: Score) -> Panel:
    """How usual each moment's pitches have lately been, as in Figure 8C of Collins et al."""

    def draw(axes: Axes) -> None:
        window = score.ticks(_LIKELIHOOD_WINDOW_CROTCHETS)
        profile = likelihood_profile(score.notes, slice_notes(score.notes), window)
        axes.plot(*profile, color=_INK, linewidth=0.8)
        axes.set_ylim(bottom=0)

    return Panel("Likelihood profile", "Likelihood", 1.6, draw)


def weights_panel(score: Score, weights: MetricWeights) -> Panel:
    """The general metric weight of each onset, with the downbeats picked out."""

    def draw(axes: Axes) -> None:
        downbeat = score.bars.position(weights.onset) == 0
        kinds = ("Downbeat", downbeat, PALETTE[1]), ("Other onset", ~downbeat, PALETTE[0])
        for _, picked, colour in kinds:
            axes.vlines(weights.onset[picked], 0, weights.weight[picked], colour, linewidth=0.9)
        axes.set_ylim(bottom=0)
        _legend(axes, [Patch(color=colour, label=name) for name, _, colour in kinds])

    return Panel("General metric weight", "Weight", 1.6, draw)


def _key_colour(key: Key) -> tuple[float, float, float]:
    return colorsys.hls_to_rgb((5 * key.signature % 12) / 12, 0.33 if key.minor else 0.66, 0.7)


def _boxes(
    left: Array, right: Array, middle: Array | float, height: float, fill: Array | str, edge: str
) -> PolyCollection:
    left, right, low, high = np.broadcast_arrays(
        left, right, middle - height / 2, middle + height / 2
    )
    corners = np.array([[left, low], [left, high], [right, high], [right, low]])
    return PolyCollection(
        cast(Sequence[Array], corners.transpose(2, 0, 1)),
        facecolors=fill,
        edgecolors=edge,
        linewidths=0.6,
    )


def _note_boxes(axes: Axes, notes: Notes, colour: str) -> None:
    ends = notes.onset + 0.92 * notes.duration
    axes.add_collection(_boxes(notes.onset, ends, notes.midi, 0.9, colour, "none"))


def _mark_octaves(axes: Axes, low: int, high: int) -> None:
    middle_cs = range(low // 12 * 12, high + 1, 12)
    axes.set_yticks(middle_cs, [f"C{midi // 12 - 1}" for midi in middle_cs])


def _mark_bars(axes: Axes, score: Score) -> None:
    bars = score.bars[score.bars.offset == 0] if score.bar_count else score.bars
    every = 1 << (len(bars) // _MOST_BAR_LABELS).bit_length()
    axes.set_xticks(bars.start[::every], map(str, bars.number[::every]))
    axes.set_xlim(score.start, score.end)
    axes.grid(axis="x", color="#E4E4E4", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def _legend(axes: Axes, entries: Sequence[Artist]) -> None:
    if entries:
        axes.legend(handles=entries, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
