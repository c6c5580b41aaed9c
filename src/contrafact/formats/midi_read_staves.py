"""From the tracks and channels of a MIDI file to staves and voices."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from contrafact.analysis.hands import find_hands
from contrafact.analysis.separation import find_singers, is_single_line, staff_voices
from contrafact.formats.midi_read_file import NAME, MidiFile, Track
from contrafact.formats.text import text_of
from contrafact.score import Notes, Part

DRUM_CHANNEL = 9

_KEYBOARDS = (None, *range(8), *range(16, 21))
#: A channel with less than this share of a lone track's notes holds its unisons, not a part.
_UNISON_SHARE = 0.25
_ONE_STAFF_COMPASS = 26
_TWO_HAND_COMPASS = 40
_LOWEST_TREBLE_NOTE = 55
_MOST_STAVES_TO_SORT = 8
_UPSIDE_DOWN_SEMITONES = 5


class Stream(NamedTuple):
    """The notes that a file keeps together, as [start, end, key, channel]."""

    part: Part
    notes: list[list[int]]


def meta_text(track: Track, kind: int) -> str:
    """A track's first text of some kind."""
    data = next((data for _, which, data in track.metas if which == kind), b"")
    return " ".join(text_of(data).replace("\0", " ").split())


def find_streams(file: MidiFile) -> list[Stream]:
    """One stream for each track, or for each channel where channels are instruments."""
    programs = {c: p for track in reversed(file.tracks) for c, p in track.programs.items()}
    sounding = [track for track in file.tracks if track.notes]
    streams = []
    for track in sounding:
        sizes = Counter(note[3] for note in track.notes if note[3] != DRUM_CHANNEL)
        program_of = programs | track.programs
        groups: dict[int, list[int]] = {}
        for channel, size in sizes.most_common():
            apart = len(sounding) == 1 and (
                not file.format or size >= _UNISON_SHARE * max(sizes.values())
            )
            alike = (c for c in groups if program_of.get(c) == program_of.get(channel))
            groups.setdefault(channel if apart else next(alike, channel), []).append(channel)
        titled = track is file.tracks[0] and len(sounding) == 1
        name = "" if titled else meta_text(track, NAME)
        for channel, members in sorted(groups.items()):
            notes = [note for note in track.notes if note[3] in members]
            streams.append(Stream(Part(name, program=program_of.get(channel)), notes))
    return streams


def on_staves(notes: Notes, parts: list[Part], *, trusted: bool) -> tuple[Notes, list[Part]]:
    """Give staves and voices to notes whose `part` is a stream, or if `trusted` a staff."""
    streams = [(part, notes[notes.part == index]) for index, part in enumerate(parts)]
    heights = [own.midi.mean() for _, own in streams]
    upside_down = heights[0] < heights[-1] - _UPSIDE_DOWN_SEMITONES
    if upside_down and len(parts) <= _MOST_STAVES_TO_SORT and not trusted:
        streams.sort(key=lambda stream: -stream[1].midi.mean())
    staves: list[tuple[Part, Notes]] = []
    while streams:
        part, own = streams.pop()
        if streams and _are_hands(streams[-1], (part, own), alone=len(parts) == 2):
            upper, above = streams.pop()
            staves[:0] = _two_staves(upper, above, own)
        elif trusted:
            staves.insert(0, (part, own.replace(voice=staff_voices(own))))
        else:
            staves[:0] = _staves_of(part, own, alone=len(parts) == 1)
    placed = Notes.join(own.replace(part=index) for index, (_, own) in enumerate(staves))
    return placed, [part for part, _ in staves]


def _are_hands(upper: tuple[Part, Notes], lower: tuple[Part, Notes], *, alone: bool) -> bool:
    (above, high), (below, low) = upper, lower
    if above.program != below.program or above.program not in _KEYBOARDS:
        return False
    if alone and above.program is not None and below.name in ("", above.name):
        return True
    return not is_single_line(high) or (alone and not is_single_line(low))


def _two_staves(part: Part, upper: Notes, lower: Notes) -> list[tuple[Part, Notes]]:
    """A keyboard's staves. If each holds two singable lines, as a hymn's do, those are voices."""
    voices = [find_singers(upper, most=2)]
    voices.append(None if voices[0] is None else find_singers(lower, most=2))
    sung = voices[1] is not None
    return [
        (
            part._replace(joined=own is lower),
            own.replace(voice=voice if sung and voice is not None else staff_voices(own)),
        )
        for own, voice in zip((upper, lower), voices, strict=True)
    ]


def _staves_of(part: Part, notes: Notes, *, alone: bool) -> list[tuple[Part, Notes]]:
    """One stream as a line, as singers, as two hands, or as voices on one staff."""
    if not is_single_line(notes):
        if alone and (singer := find_singers(notes)) is not None:
            unnamed = part._replace(name="")
            return [(unnamed, notes[singer == line]) for line in np.unique(singer)]
        compass = _ONE_STAFF_COMPASS if alone else _TWO_HAND_COMPASS
        wide = np.ptp(notes.midi) > compass and notes.midi.min() < _LOWEST_TREBLE_NOTE
        if wide and (alone or part.program in _KEYBOARDS):
            left = find_hands(notes) == 1
            if 0 < left.sum() < len(notes):
                return _two_staves(part, notes[~left], notes[left])
    return [(part, notes.replace(voice=staff_voices(notes)))]
