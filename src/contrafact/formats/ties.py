"""Joining written notes that are tied into the notes that sound."""

from collections.abc import Iterable, Sequence

from contrafact.score import Notes

TIE_START = 1
TIE_STOP = 2


def merge_ties(rows: Iterable[Sequence[int]]) -> Notes:
    """Merge rows of (onset, duration, midi, step, part, voice, tie flags).

    A tie ends on the same key, however it is spelled, where its first note stops. Among several
    it prefers its own voice, then its own staff. A tie with one end missing is ignored.
    """
    notes: list[Sequence[int]] = []
    tied: list[Sequence[int]] = []
    for row in rows:
        if row[6]:
            tied.append(row)
        else:
            notes.append(row[:6])
    tied.sort(key=lambda row: row[0])
    waiting: dict[tuple[int, int], list[tuple[list[int], int, int]]] = {}
    strays = []
    for index, (onset, duration, midi, step, part, voice, tie) in enumerate(tied):
        strays.append(([onset, duration, midi, step, part, voice], tie))
        if index + 1 < len(tied) and tied[index + 1][0] == onset:
            continue
        for closeness in (2, 1, 0):
            strays = [stray for stray in strays if not _continue(waiting, *stray, closeness)]
        for note, flags in strays:
            notes.append(note)
            if flags & TIE_START:
                waiting.setdefault((onset + note[1], note[2]), []).append((note, note[4], note[5]))
        strays = []
    return Notes.from_rows(notes)


def _continue(
    waiting: dict[tuple[int, int], list[tuple[list[int], int, int]]],
    written: list[int],
    tie: int,
    closeness: int,
) -> bool:
    """Lengthen a waiting note that shares the first `closeness` of (part, voice), if any."""
    if not tie & TIE_STOP:
        return False
    onset, duration, midi, _, part, voice = written
    candidates = waiting.get((onset, midi), [])
    for index, (note, *place) in enumerate(candidates):
        if place[:closeness] == [part, voice][:closeness]:
            del candidates[index]
            note[1] += duration
            if tie & TIE_START:
                waiting.setdefault((onset + duration, midi), []).append((note, part, voice))
            return True
    return False
