"""What a style contributes to each part: its profile, its range and its rhythmic vocabulary."""

import numpy as np

from contrafact.methods.layers import records as r
from contrafact.methods.layers.constraints import RULE
from contrafact.methods.layers.context import CURSOR
from contrafact.methods.layers.profiles import count_profile_events, normalise_profiles
from contrafact.methods.layers.records import CellTable
from contrafact.methods.layers.style_index import StyleIndex
from contrafact.support.arrays import Array, Bools, run_starts

#: A profile is chosen anew after this many bars.
SECTION_BARS = 16
_WINDOW_BARS, _NEIGHBOUR_COUNT = 8, 5
_MODE_DISTANCE = 2.0
#: A staff may hold notes of both hands, so its chords can be wider than the tenth of one hand.
_MAX_HAND_REACH = 16
_REACH_PERCENTILE = 99.5
#: A part with a smaller share of notes in chords is a single line.
_MIN_CHORD_SHARE = 0.01
_RANGE_MARGIN = 5


def choose_profiles(index: StyleIndex, allowed: Bools, guide: CellTable, is_minor: Bools) -> Array:
    """Return a profile for each section and part of `guide`, from the `allowed` pieces.

    It pools the few windows of the style that are nearest to the guide's own profile,
    preferring those in the mode that `is_minor` gives for the guide's cells.
    """
    cells, part_count = guide.cells, int(guide.cells["part_count"][0])
    last_section = max(round((cells["bar"][-1] + 1) / SECTION_BARS) - 1, 0)
    sections = np.minimum(cells["bar"] // SECTION_BARS, last_section)
    counts = count_profile_events(*guide, np.zeros(1, CURSOR))
    totals = np.zeros((last_section + 1, part_count, counts.shape[1]), np.float32)
    np.add.at(totals, (sections, cells["part"]), counts)
    own = normalise_profiles(totals)
    minor_shares = np.bincount(sections, is_minor) / np.bincount(sections)
    for part in range(part_count):
        chosen = np.flatnonzero(index.select_role(allowed, part, part_count))
        window = index.pieces[chosen] << 20 | index.table.cells["bar"][chosen] // _WINDOW_BARS
        starts = np.flatnonzero(run_starts(window))
        pooled = np.add.reduceat(index.profile_counts[chosen], starts, dtype=np.float32)
        modes = index.first_beats["minor"][chosen]
        modes = np.add.reduceat(modes, starts) / np.diff(starts, append=len(chosen))
        profiles = normalise_profiles(pooled)
        for section, minor_share in enumerate(minor_shares):
            target = own[section, part] if own[section, part].any() else profiles.mean(axis=0)
            distances = ((profiles - target) ** 2).sum(axis=1)
            distances += _MODE_DISTANCE * np.abs(modes - minor_share)
            nearest = np.argsort(distances.round(4), kind="stable")[:_NEIGHBOUR_COUNT]
            own[section, part] = normalise_profiles(pooled[nearest].sum(axis=0))
    return own


def derive_rules(index: StyleIndex, allowed: Bools, guide: CellTable) -> Array:
    """Return a `RULE` for each cell of `guide`, from its own parts and the `allowed` pieces.

    A keyboard's staff has the range of the style and of the guide together. Any other part that
    has notes stays near its own range, and writes chords only if it has some.
    """
    cells, part_count = guide.cells, int(guide.cells["part_count"][0])
    rules = np.zeros(len(cells), RULE)
    rules["start"], rules["stop"] = cells["begin"], cells["end"]
    rules["release"] = cells["downbeat"][-1] + cells["end"][-1] - cells["downbeat"]
    for part in range(part_count):
        is_part = cells["part"] == part
        own = guide.notes[guide.notes["part"] == part]
        _, known = index.get_notes(np.flatnonzero(index.select_role(allowed, part, part_count)))
        notes = np.concatenate([known, own])
        lowest, highest = int(notes["midi"].min()), int(notes["midi"].max())
        is_keyboard = bool(cells["is_keyboard"][is_part][0])
        reach = max(_measure_reach(known), _measure_reach(own))
        if is_keyboard:
            reach = min(reach, _MAX_HAND_REACH)
        elif len(own):
            reach = _measure_reach(own)
            usual_low, usual_high = np.percentile(known["midi"], (2, 98)).astype(int).tolist()
            own_low, own_high = int(own["midi"].min()), int(own["midi"].max())
            lowest = min(own_low, max(own_low - _RANGE_MARGIN, usual_low))
            highest = max(own_high, min(own_high + _RANGE_MARGIN, usual_high))
            shortfall = max(12 - (highest - lowest), 0)
            lowest, highest = lowest - shortfall // 2, highest + (shortfall + 1) // 2
        phases = np.unique(np.append(notes["onset"], notes["onset"] + notes["duration"]) % r.TICKS)
        limits = lowest, highest, reach, int(np.bitwise_or.reduce(1 << phases)) | 1
        for name, value in zip(("lowest", "highest", "reach", "phase_mask"), limits, strict=True):
            rules[name][is_part] = value
    rules["can_overlap"] = rules["reach"] > 0
    return rules


def restrict_textures(rules: Array, guide: CellTable) -> None:
    """Allow chords, overlapping notes and ties only in the cells of `guide` that have them."""
    cells, notes = guide.cells, guide.notes
    counts, owners = cells["counts"], np.repeat(np.arange(len(cells)), np.diff(guide.bounds))
    has_notes, overlaps = counts[:, r.NOTES] > 0, np.zeros(len(cells), bool)
    for part in range(cells["part_count"][0]):
        own = np.flatnonzero(notes["part"] == part)
        onsets = notes["onset"][own]
        held_until = np.maximum.accumulate(onsets + notes["duration"][own])
        overlaps[owners[own[1:][(onsets[1:] > onsets[:-1]) & (onsets[1:] < held_until[:-1])]]] = (
            True
        )
    rules["can_overlap"][has_notes & ~overlaps] = False
    rules["reach"][has_notes & (counts[:, r.NOTES] == counts[:, r.ONSETS])] = 0
    is_untied = has_notes & (counts[:, r.TIES] == 0)
    rules["release"][is_untied] = cells["end"][is_untied]


def _measure_reach(notes: Array) -> int:
    """Return the width of nearly the widest chord in `notes`, or 0 if they are a single line."""
    starts = np.flatnonzero(run_starts(notes["onset"]))
    if len(notes) - len(starts) <= _MIN_CHORD_SHARE * len(notes):
        return 0
    spans = np.maximum.reduceat(notes["midi"], starts) - np.minimum.reduceat(notes["midi"], starts)
    return (
        int(np.percentile(spans[spans > 0], _REACH_PERCENTILE, method="higher"))
        if spans.any()
        else 0
    )
