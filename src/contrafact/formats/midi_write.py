"""Writing standard MIDI files: a conductor track, then one track a staff.

A pickup follows silence that fills its bar, so that downbeats fall on a sequencer's barlines. The
halves of a split bar are joined. Any other bar of odd length gets a time signature of its own, and
so does a pickup of over half a bar, which after silence would pass for a full one.
"""

import io
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import count
from typing import Any

import mido
import numpy as np

from contrafact.formats.notation.instruments import program_of
from contrafact.formats.notation.tempo import Clock
from contrafact.score import Metre, Score
from contrafact.score.pitch import class_name, pitch_name, writable_signature
from contrafact.support.arrays import Ints
from contrafact.support.errors import WriteError
from contrafact.support.progress import notify

#: A tick, an order among messages at that tick, and a message.
type Timed = tuple[int, int, Any]

PLAIN_VELOCITY = 80

_LOUDNESS = {
    "pppp": 24, "ppp": 34, "pp": 46, "p": 58, "mp": 70, "mf": 80, "f": 94, "ff": 106, "fff": 116,
    "ffff": 122, "fp": 58,
}  # fmt: skip
_CHANNELS = tuple(channel for channel in range(16) if channel != 9)  # The tenth is for drums.
_USUAL_TICKS, _MOST_TICKS, _ROUNDED_TICKS = 480, 32767, 30240
_CLOCKS_A_CROTCHET = 24
_SUSTAIN = 64
_SETTING, _RELEASE, _STRIKE = range(3)


def midi_bytes(score: Score, velocities: Ints | None = None, *, lead_in: bool = True) -> bytes:
    """A type 1 MIDI file. Without `lead_in`, a pickup starts at once."""
    notes = score.notes
    for onset, _, midi, step, *_ in notes[(notes.midi < 0) | (notes.midi > 127)].rows():
        raise WriteError(
            f"{score.label}, bar {score.bars.number_at(onset)}: {pitch_name(midi, step)} is "
            "outside the range of MIDI, C-1 to G9. Transpose it, or write a note list."
        )
    division = _division(score)
    silence = int(score.bars.offset[0])
    origin = score.start - (silence if lead_in and silence >= score.bars.length[0] else 0)
    if velocities is None:
        velocities = marked_velocities(score)

    def track_of(events: Iterable[Timed]) -> Any:
        track, now = mido.MidiTrack(), 0
        closing = (score.end, _STRIKE, mido.MetaMessage("end_of_track"))
        for tick, _, message in sorted([*events, closing], key=lambda event: event[:2]):
            when = max(tick - origin, 0) * division // score.resolution
            message.time, now = when - now, when
            track.append(message)
        return track

    tracks = [track_of(_conduct(score, origin))]
    copies = _unison_copies(score)
    channels = _channels(score, copies)
    for part in range(len(score.parts)):
        tracks.append(track_of(_play(score, part, origin, velocities, copies, channels[part])))
    buffer = io.BytesIO()
    mido.MidiFile(ticks_per_beat=division, charset="utf-8", tracks=tracks).save(file=buffer)
    return buffer.getvalue()


def marked_velocities(score: Score) -> Ints:
    """How hard each note is struck, by the last dynamic of its instrument."""
    notes = score.notes
    instrument = _instrument_numbers(score)
    marks = sorted(mark for mark in score.marked("dynamic") if mark.text in _LOUDNESS)
    velocities = np.full(len(notes), PLAIN_VELOCITY)
    for number in np.unique(instrument):
        own = [mark for mark in marks if instrument[mark.part] == number]
        levels = np.array([PLAIN_VELOCITY, *(_LOUDNESS[mark.text] for mark in own)])
        played = instrument[notes.part] == number
        since = np.searchsorted([mark.onset for mark in own], notes.onset[played], side="right")
        velocities[played] = levels[since]
    return velocities


def _instrument_numbers(score: Score) -> Ints:
    """For each staff, a number that it shares with the other staves of its instrument."""
    return np.cumsum([not part.joined for part in score.parts])


def _division(score: Score) -> int:
    """Ticks a crotchet: the usual 480 if that is exact, or else the nearest that is."""
    if score.resolution > _MOST_TICKS:
        notify(f"MIDI cannot hold the times of {score.label} exactly, so they are rounded.")
        return _ROUNDED_TICKS
    common = int(np.lcm(score.resolution, _USUAL_TICKS))
    return (
        common if common <= _MOST_TICKS else score.resolution * -(-_USUAL_TICKS // score.resolution)
    )


def _text(kind: str, field: str, text: str) -> Any:
    return mido.MetaMessage(kind, **{field: text.encode(errors="replace").decode()})


def _conduct(score: Score, origin: int) -> Iterator[Timed]:
    yield origin, _SETTING, _text("text", "text", "Written by contrafact")
    if score.title:
        yield origin, _SETTING, _text("track_name", "name", score.title)
    if score.rights:
        yield origin, _SETTING, _text("copyright", "text", score.rights)
    bars, metre, signature = score.whole_bars().rows(), None, None
    for index, (start, length, _, _, top, bottom, sharps) in enumerate(bars):
        if index == 0:
            start, length = origin, start + length - origin
        actual = _metre_of(score.crotchets(length), Metre(top, bottom), index == len(bars) - 1)
        if actual != metre:
            metre = actual
            yield start, _SETTING, _time_signature(metre)
        if sharps != signature:
            signature = sharps
            yield start, _SETTING, mido.MetaMessage("key_signature", key=_key_name(score, sharps))
    clock = Clock.of(score)
    for tick, tempo in zip([origin, *clock.ticks[1:].tolist()], clock.tempi.tolist(), strict=True):
        yield tick, _SETTING, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(tempo))


def _time_signature(metre: Metre) -> Any:
    click = min(int(_CLOCKS_A_CROTCHET * metre.beat_crotchets), 255)
    return mido.MetaMessage(
        "time_signature", numerator=metre.top, denominator=metre.bottom, clocks_per_click=click
    )


def _metre_of(crotchets: Fraction, printed: Metre, is_last: bool) -> Metre:
    """The time signature that gives a bar its real length, if MIDI has one."""
    if is_last and crotchets <= printed.crotchets:
        return printed
    for bottom in (printed.bottom << halvings for halvings in range(6)):
        top = crotchets * bottom / 4
        if top.denominator == 1 and top < 256:
            return Metre(int(top), bottom)
    return printed


def _key_name(score: Score, sharps: int) -> str:
    minor = (
        score.key is not None and score.key.signature == sharps and score.key.tonic == sharps + 3
    )
    sharps = writable_signature(sharps)
    return f"{class_name(sharps + 3)}m" if minor else class_name(sharps)


def _unison_copies(score: Score) -> list[int]:
    """For each note, how many of the same pitch its staff is already sounding.

    A channel can sound a key only once, so each copy needs another.
    """
    busy_until: dict[tuple[int, int, int], int] = {}
    copies = []
    for onset, duration, midi, _, part, _ in score.notes.rows():
        copy = next(n for n in count() if busy_until.get((part, midi, n), onset) <= onset)
        busy_until[part, midi, copy] = onset + duration
        copies.append(copy)
    return copies


def _channels(score: Score, copies: list[int]) -> list[list[int]]:
    """The channels of each staff. When they run out, staves with one program share."""
    needed = np.ones(len(score.parts), dtype=np.int64)
    np.maximum.at(needed, score.notes.part, np.array(copies, dtype=np.int64) + 1)
    programs = [program_of(score, part) for part in range(len(score.parts))]
    wishes = sorted((copy, part) for part, most in enumerate(needed) for copy in range(most))
    if len(score.parts) > len(_CHANNELS):
        # Serve the first staff of each program first, so that every program has a channel.
        wishes.sort(key=lambda wish: (wish[0], programs.index(programs[wish[1]]) != wish[1]))
    channels: list[list[int]] = [[] for _ in score.parts]
    given: dict[int, list[int]] = {}
    for order, (_, part) in enumerate(wishes):
        alike = given.setdefault(programs[part], [])
        if order < len(_CHANNELS):
            alike.append(_CHANNELS[order])
        pool = alike or _CHANNELS
        channels[part].append(alike[-1] if order < len(_CHANNELS) else pool[order % len(pool)])
    return channels


def _play(
    score: Score, part: int, origin: int, velocities: Ints, copies: list[int], channels: list[int]
) -> Iterator[Timed]:
    def message(kind: str, channel: int, **fields: int) -> Any:
        return mido.Message(kind, skip_checks=True, channel=channel, **fields)

    if name := score.parts[part].name:
        yield origin, _SETTING, _text("track_name", "name", name)
    instrument = _instrument_numbers(score)
    pedals = [mark for mark in score.marked("pedal") if instrument[mark.part] == instrument[part]]
    for channel in channels:
        yield origin, _SETTING, message("program_change", channel, program=program_of(score, part))
        for mark in pedals:
            for tick, order, value in (
                (mark.onset, _STRIKE, 127),
                (mark.onset + mark.length, _RELEASE, 0),
            ):
                if mark.length:
                    yield (
                        tick,
                        order,
                        message("control_change", channel, control=_SUSTAIN, value=value),
                    )
    own = np.flatnonzero(score.notes.part == part)
    for index, (onset, duration, midi, *_) in zip(
        own.tolist(), score.notes[own].rows(), strict=True
    ):
        channel, velocity = channels[copies[index]], int(velocities[index])
        yield onset, _STRIKE, message("note_on", channel, note=midi, velocity=velocity)
        yield onset + duration, _RELEASE, message("note_off", channel, note=midi, velocity=0)
