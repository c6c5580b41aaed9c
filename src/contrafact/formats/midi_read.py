"""Reading MIDI that follows a beat: from notation programs, or played to a click."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from contrafact.analysis.quantising import RESOLUTION
from contrafact.analysis.spelling import likely_signature, respell
from contrafact.formats import limits
from contrafact.formats import midi_read_file as events
from contrafact.formats.midi_read_bars import find_measures
from contrafact.formats.midi_read_staves import (
    DRUM_CHANNEL,
    find_streams,
    meta_text,
    on_staves,
)
from contrafact.formats.midi_read_times import SETTING_STEPS, snapped_notes
from contrafact.formats.reading import check_texture
from contrafact.score import Key, Marking, Metre, Notes, Score
from contrafact.score.building import assemble
from contrafact.score.lines import last_bass
from contrafact.score.pitch import MODES
from contrafact.support.errors import ReadError
from contrafact.support.progress import notify

_MICROSECONDS_A_MINUTE = 60_000_000
_DEFAULT_TEMPO = 120.0
_DEFAULT_KEY = 0, False
#: A tempo that lasts fewer crotchets than this is rubato, and is not marked.
_BRIEFEST_TEMPO = 2
#: The share of notes that another signature must spare an accidental to overrule a default C.
_SPARED_SHARE = 0.08


def parse_midi(data: bytes, filename: str, metre: Metre | None = None) -> Score:
    """Read a MIDI file as a score: snapped, spelled, and on staves. Drums are left out."""
    file = _in_one_sequence(events.read_midi_file(data, filename))
    streams = find_streams(file)
    drums = any(note[3] == DRUM_CHANNEL for track in file.tracks for note in track.notes)
    if not streams:
        held = "only drums" if drums else "no notes"
        raise ReadError(f"{filename} has {held}. Choose a file with pitched notes.")
    limits.check_limit(len(streams), limits.MAX_PARTS, "parts", filename)
    division = _division(file)
    first = file.tracks[0]
    trusted = "contrafact" in meta_text(first, events.TEXT)
    snapped = snapped_notes(streams, division, filename, trusted=trusted)
    check_texture(snapped, filename)
    if drums:
        notify(f"{filename}: the drums are left out.")
    notes, parts = on_staves(snapped, [stream.part for stream in streams], trusted=trusted)

    keys = dict(_keys(file, division))
    signatures = {tick: sharps for tick, (sharps, _) in keys.items()}
    if not keys or (set(keys.values()) == {_DEFAULT_KEY} and not trusted):
        signatures = {0: _unstated_signature(notes, default=bool(keys))}
    track_end = _tick(max(track.end for track in file.tracks), division)
    measures, end = find_measures(
        notes,
        dict(_metres(file, division)),
        signatures,
        track_end,
        metre,
        filename,
        trusted=trusted,
    )
    tempo, changes = _tempos(file, division, int(notes.onset[0]), end)
    score = respell(assemble(notes, measures, end, RESOLUTION, parts, changes))
    titled = not first.notes or sum(bool(track.notes) for track in file.tracks) == 1
    return replace(
        score,
        key=_key(score, *keys[min(keys)]) if keys else None,
        tempo=tempo,
        title=meta_text(first, events.NAME) if titled else "",
        rights=meta_text(first, events.COPYRIGHT),
    )


def _key(score: Score, sharps: int, minor: bool) -> Key | None:
    """MIDI has only two modes, and major is the default, so the last bass note must confirm it."""
    if sharps != score.bars.signature[0]:
        return None
    if minor:
        return Key(sharps + MODES["minor"], "minor")
    return Key(sharps) if last_bass(score.notes) == sharps else None


def _in_one_sequence(file: events.MidiFile) -> events.MidiFile:
    """The tracks of a type 2 file are played one after another."""
    if file.format != 2:
        return file
    whole = events.Track()
    for track in file.tracks:
        whole.notes += [[a + whole.end, b + whole.end, *rest] for a, b, *rest in track.notes]
        whole.metas += [(tick + whole.end, kind, data) for tick, kind, data in track.metas]
        whole.programs = track.programs | whole.programs
        whole.end += track.end
    return file._replace(tracks=[whole])


def _metas(file: events.MidiFile, kind: int, size: int) -> list[tuple[int, bytes]]:
    """The meta events of a kind that have at least `size` bytes, in order of time."""
    metas = (meta for track in file.tracks for meta in track.metas)
    found = [(tick, data) for tick, which, data in metas if which == kind and len(data) >= size]
    return sorted(found, key=lambda meta: meta[0])


def _tempo(data: bytes) -> float:
    tempo = _MICROSECONDS_A_MINUTE / max(int.from_bytes(data[:3]), 1)
    return round(min(tempo, limits.MAX_TEMPO), 2)


def _division(file: events.MidiFile) -> float:
    """Ticks a crotchet. SMPTE time is in frames a second, so it goes by the first tempo."""
    if file.division > 0:
        return file.division
    tempos = _metas(file, events.TEMPO, 3)
    tempo = _tempo(tempos[0][1]) if tempos else _DEFAULT_TEMPO
    return -(file.division >> 8) * (file.division & 0xFF) * 60 / tempo


def _tick(time: int, division: float) -> int:
    return round(time / division * SETTING_STEPS) * (RESOLUTION // SETTING_STEPS)


def _metres(file: events.MidiFile, division: float) -> Iterator[tuple[int, Metre]]:
    for time, data in _metas(file, events.TIME_SIGNATURE, 2):
        if data[0] and 1 << data[1] <= limits.MAX_METRE_NUMBER // 2:
            yield _tick(time, division), Metre(data[0], 1 << data[1])


def _keys(file: events.MidiFile, division: float) -> Iterator[tuple[int, tuple[int, bool]]]:
    """Each key signature's sharps, and whether it is minor. Of two at once, the first is kept."""
    for time, data in reversed(_metas(file, events.KEY_SIGNATURE, 2)):
        sharps = int.from_bytes(data[:1], signed=True)
        if abs(sharps) <= 7:
            yield _tick(time, division), (sharps, data[1] == 1)


def _unstated_signature(notes: Notes, *, default: bool) -> int:
    """The likely signature, which must clearly beat a sequencer's `default` C major."""
    sharps = likely_signature(notes, spelled=False)
    inside = [np.mean((7 * notes.midi - signature + 1) % 12 < 7) for signature in (0, sharps)]
    return 0 if default and inside[1] < inside[0] + _SPARED_SHARE else sharps


def _tempos(
    file: events.MidiFile, division: float, start: int, end: int
) -> tuple[float | None, list[Marking]]:
    """The tempo at the first note, and the lasting changes after it."""
    tempos = {
        max(_tick(time, division), start): _tempo(data)
        for time, data in _metas(file, events.TEMPO, 3)
    }
    changes, current = [], round(tempos.get(start, _DEFAULT_TEMPO))
    for tick, until in pairwise([*tempos, end]):
        tempo = round(tempos[tick])
        if min(until, end) - tick >= _BRIEFEST_TEMPO * RESOLUTION and tempo != current:
            changes.append(Marking("tempo", tick, number=tempo))
            current = tempo
    return tempos.get(start), changes
