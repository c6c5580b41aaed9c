"""Finding the written note that each slur, fermata, syllable and grace note belongs to."""

from collections.abc import Sequence
from itertools import groupby

from contrafact.formats.notation.beams import join
from contrafact.formats.notation.rhythm import VALUE_NAMES, Value
from contrafact.formats.notation.written import Event, Head, Line
from contrafact.score import Marking

_POWERS = {name: power for power, name in VALUE_NAMES.items()}


def attach_signs(bars: Sequence[Sequence[Line]], markings: Sequence[Marking]) -> None:
    """Hang the note markings of a staff on its events. One with no note to hang on is left out."""
    starting: dict[int, list[tuple[int, Event]]] = {}
    for lines in bars:
        for line in lines:
            for written in line.events:
                starting.setdefault(written.onset, []).append((line.layer, written))

    def find(onset: int, voice: int, *, rest_will_do: bool = False) -> Event | None:
        found = [entry for entry in starting.get(onset, ()) if entry[1].heads or rest_will_do]
        found.sort(key=lambda entry: (entry[0] != voice, not entry[1].heads))
        return found[0][1] if found else None

    graces: dict[tuple[int, int], list[Marking]] = {}
    for mark in markings:
        if mark.kind == "grace":
            graces.setdefault((mark.onset, mark.voice), []).append(mark)
            continue
        event = find(mark.onset, mark.voice, rest_will_do=mark.kind in ("fermata", "lyric"))
        if event is None:
            continue
        if mark.kind == "slur":
            last = find(mark.onset + mark.length, mark.voice)
            if last is None or last is event:
                continue
            last.slur_ends.append(mark)
        event.hidden = False
        event.signs.append(mark)
    for (onset, voice), marks in graces.items():
        if event := find(onset, voice, rest_will_do=True):
            event.graces += _grace_chords(marks)
        elif onset == bars[-1][0].events[-1].end:
            line = next((line for line in bars[-1] if line.layer == voice), bars[-1][0])
            line.closing_graces += _grace_chords(marks)


def _grace_chords(marks: Sequence[Marking]) -> list[Event]:
    chords = []
    in_order = sorted(marks, key=lambda mark: (mark.number, mark.midi))
    for _, members in groupby(in_order, key=lambda mark: mark.number):
        notes = list(members)
        value = Value(_POWERS.get(notes[0].text.rstrip("/"), -1))
        heads = [Head(note.midi, note.step) for note in notes]
        slashed = notes[0].text.endswith("/")
        chords.append(Event(notes[0].onset, 0, value, heads, slashed=slashed, stem="up"))
    if all(chord.flags for chord in chords):
        join(chords)
    return chords
