"""The notes and settings in a standard MIDI file, in its own ticks.

A release ends the earliest note that is sounding on its key. Running status survives meta and
system events, and chunks of unknown kinds are skipped, as players do.
"""

import struct
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from contrafact.formats import limits
from contrafact.support.errors import ReadError

TEXT, COPYRIGHT, NAME, TEMPO, TIME_SIGNATURE, KEY_SIGNATURE = 0x01, 0x02, 0x03, 0x51, 0x58, 0x59

_KEPT_METAS = (TEXT, COPYRIGHT, NAME, TEMPO, TIME_SIGNATURE, KEY_SIGNATURE)
_END_OF_TRACK = 0x2F
_NOTE_OFF, _NOTE_ON, _PROGRAM, _PRESSURE = 0x80, 0x90, 0xC0, 0xD0
_SYSEX, _ESCAPE, _META = 0xF0, 0xF7, 0xFF
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_CHUNK = struct.Struct(">4sI")
_HEADER = struct.Struct(">HHh")
#: Room for a RIFF or MacBinary wrapper.
_LATEST_HEADER = 256


@dataclass
class Track:
    """Notes are [start, end, key, channel], and metas (tick, kind, data)."""

    notes: list[list[int]] = field(default_factory=list)
    metas: list[tuple[int, int, bytes]] = field(default_factory=list)
    programs: dict[int, int] = field(default_factory=dict)
    end: int = 0


class MidiFile(NamedTuple):
    """`division` is ticks a crotchet, or negative for SMPTE time."""

    format: int
    division: int
    tracks: list[Track]


def read_midi_file(data: bytes, filename: str) -> MidiFile:
    """Take a file apart."""
    limits.check_limit(len(data), limits.MAX_MIDI_BYTES, "bytes of MIDI", filename)
    at = data.find(b"MThd", 0, _LATEST_HEADER)
    if at < 0 or len(data) < at + _CHUNK.size + _HEADER.size:
        raise ReadError(f"{filename} is not a MIDI file. Check its suffix, or export it again.")
    kind, count, division = _HEADER.unpack_from(data, at + _CHUNK.size)
    if kind > 2 or not division or (division < 0 and not division & 0xFF):
        raise ReadError(f"{filename} has a damaged MIDI header. Export it again.")
    tracks: list[Track] = []
    notes = 0
    while len(tracks) < count:
        place = f"{filename}, track {len(tracks) + 1}"
        name, size = _CHUNK.unpack(data[at : at + _CHUNK.size].ljust(_CHUNK.size, b"\xff"))
        begin, at = at + _CHUNK.size, at + _CHUNK.size + size
        if at > len(data):
            raise ReadError(f"{place}: the file is cut short. Save or download it again.")
        if name == b"MTrk":
            try:
                tracks.append(_read_track(data[begin:at]))
            except (IndexError, ValueError) as error:
                raise ReadError(f"{place}: its events are damaged. Export it again.") from error
            notes += len(tracks[-1].notes)
            limits.check_limit(notes, limits.MAX_NOTES, "notes", filename)
    return MidiFile(kind, division, tracks)


def _quantity(data: bytes, at: int) -> tuple[int, int]:
    """A variable-length number, and where it ends."""
    value = 0
    for index in range(at, at + 4):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    raise ValueError("a number is longer than four bytes")


def _read_track(data: bytes) -> Track:
    track = Track()
    sounding: defaultdict[int, deque[list[int]]] = defaultdict(deque)
    at = now = status = 0
    while at < len(data) and len(track.notes) <= limits.MAX_NOTES:
        delta, at = (data[at], at + 1) if data[at] < 0x80 else _quantity(data, at)
        now += delta
        if data[at] >= _SYSEX:
            at = _read_system_event(data, at, now, track)
            continue
        if data[at] >= 0x80:
            status, at = data[at], at + 1
        action, channel, first = status & 0xF0, status & 0x0F, data[at]
        if not status or first >= 0x80:
            raise ValueError("an event has no status, or no data")
        if action == _NOTE_ON and data[at + 1]:
            track.notes.append([now, -1, first, channel])
            sounding[channel << 7 | first].append(track.notes[-1])
        elif action in (_NOTE_ON, _NOTE_OFF) and (held := sounding[channel << 7 | first]):
            held.popleft()[1] = now
        elif action == _PROGRAM:
            track.programs.setdefault(channel, first)
        at += 1 if action in (_PROGRAM, _PRESSURE) else 2
    track.end = now
    for held in sounding.values():  # A note that is never released lasts until the next.
        until = now
        for note in reversed(held):
            note[1], until = until, note[0]
    return track


def _read_system_event(data: bytes, at: int, now: int, track: Track) -> int:
    """Read the event at `at`, and say where the next begins."""
    status = data[at]
    if status not in (_SYSEX, _ESCAPE, _META):
        return at + 1 + _SYSTEM_DATA_BYTES.get(status, 0)
    size, begin = _quantity(data, at + 1 + (status == _META))
    if begin + size > len(data):
        raise ValueError("an event runs past its track")
    if status == _META and data[at + 1] in _KEPT_METAS:
        track.metas.append((now, data[at + 1], data[begin : begin + size]))
    return len(data) if status == _META and data[at + 1] == _END_OF_TRACK else begin + size
