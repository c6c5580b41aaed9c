"""The guide for a described form, such as `A8 A8' B8 A8`, laid out from phrases of the style."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from contrafact.methods.layers.passage import restore_notes
from contrafact.methods.layers.phrases import PhraseSampler, StyleBars
from contrafact.methods.layers.records import TICKS
from contrafact.methods.layers.style_index import StyleIndex
from contrafact.methods.outline import Section
from contrafact.score import Key, Marking, Notes, Score
from contrafact.score.building import metre_resolution, regular_bars
from contrafact.score.lines import melody
from contrafact.support.arrays import Array

_VARIED_BARS = 2


def build_form_guide(
    sampler: PhraseSampler, sections: Sequence[Section], key: Key, frame: Score
) -> Score:
    """Return a score on the staves of `frame`, with phrases of the style for `sections`.

    Later letters visit the keys related to `key`, and a variant has a new ending.
    """
    related = [
        key,
        Key(key.tonic - 3, "major") if key.minor else Key(key.tonic + 1, "major"),
        Key(key.tonic - 1, "minor" if key.minor else "major"),
        Key(key.tonic - 4, "major") if key.minor else Key(key.tonic + 3, "minor"),
    ]
    letters = list(dict.fromkeys(section.letter for section in sections))
    originals: dict[str, tuple[list[Array], bool]] = {}
    contents: dict[Section, list[Array]] = {}
    density = float(np.log1p(len(melody(frame)) / max(frame.bar_count, 1)))
    for section in dict.fromkeys(sections):
        is_last_letter = section.letter == sections[-1].letter
        local_key = key if is_last_letter else related[letters.index(section.letter) % len(related)]
        original, original_closes = originals.get(section.letter, ([], False))
        has_variant = any(
            s.letter == section.letter and s.primes > section.primes for s in sections
        )
        closes = section == sections[-1] or (
            local_key == key and not has_variant and not original_closes
        )
        kept_count = min(len(original), section.bars) - min(_VARIED_BARS, section.bars // 2)
        kept = original[: max(kept_count, 0)]
        bars = sampler.sample(section.bars - len(kept), local_key, density, closes=closes)
        contents[section] = kept + _extract_bars(sampler.index, bars, len(frame.parts))
        originals.setdefault(section.letter, (contents[section], closes))
    resolution = metre_resolution(TICKS, sampler.metre)
    length = int(sampler.metre.crotchets * resolution)
    bar_notes = [notes for section in sections for notes in contents[section]]
    ends = np.cumsum([section.bars for section in sections]) * length
    notes = Notes.join(
        restore_notes(own, resolution).shifted(bar * length) for bar, own in enumerate(bar_notes)
    )
    return replace(
        frame,
        notes=notes.clipped(0, int(ends[-1])),
        bars=regular_bars(sampler.metre, resolution, 0, int(ends[-1]), key.signature),
        resolution=resolution,
        markings=tuple(Marking("barline", end, text="light-light") for end in ends[:-1].tolist()),
        key=key,
        partial=False,
    )


def _extract_bars(index: StyleIndex, bars: StyleBars, part_count: int) -> list[Array]:
    """Return the notes of each of `bars`, timed from its downbeat, in `part_count` parts."""
    extracted = []
    for first_cell, scale, shift in zip(*(column.tolist() for column in bars), strict=True):
        parts = []
        for part in range(part_count):
            notes = index.extract_notes(
                index.get_role_cell(first_cell, part, part_count), scale, shift
            )
            notes["part"] = part
            parts.append(notes)
        extracted.append(np.concatenate(parts))
    return extracted
