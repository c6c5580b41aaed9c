"""The singers: how many, their ranges, and their names and clefs."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from contrafact.methods.voices.canvas import LEAST_REACH, Canvas
from contrafact.methods.voices.kernels.records import ATTACK, BEAT, HOLD, REST
from contrafact.score import Part
from contrafact.support.arrays import Bools, Ints

#: No voice is planned outside E2 to A5, unless its model was.
LOWEST_SUNG, HIGHEST_SUNG = 40, 81
CHOIR_CENTRE = 61
#: Each kind of voice, the MIDI number from which its centre lies, and its clef.
_KINDS = (("Bass", -12, "F4"), ("Tenor", 56, "G2-8"), ("Alto", 62, "G2"), ("Soprano", 68, "G2"))
_HIGHEST_BASS_CENTRE = 58
#: A choir that lies this much too high or low still has the usual kinds of voice.
_SEMITONES_OFF = 2
_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII")
_CHOIR_PROGRAM = 52
#: The heights, from 0 at the bottom to 1 at the top, of the voices that are doubled in turn.
_DOUBLED = (0.34, 1.0, 0.66, 0.0, 0.34, 1.0, 0.66)
#: An added voice enters this long after the one that it doubles.
_LAG = 4 * BEAT
_LEAST_PHRASE = 6 * BEAT


def choose_voices(have: int, want: int) -> Ints:
    """For each of `want` voices from the lowest, which of `have` it is modelled on."""
    if want <= have:
        return np.linspace(0, have - 1, want).round().astype(np.int64)
    doubled = np.round(np.resize(_DOUBLED, want - have) * (have - 1)).astype(np.int64)
    return np.sort(np.concatenate([np.arange(have), doubled]))


def revoice(piece: Canvas, count: int, usual: Ints) -> tuple[Canvas, Bools]:
    """The outline of a piece for another number of voices, and which of them are its own.

    An added voice follows its model at a distance, except where the voices start together. The
    phrases of a dropped voice go to one that rests, wherever they would leave a hole. Where a piece
    has fewer voices than the style's `usual` ranges, all of them take those.
    """
    models = choose_voices(piece.voices, count)
    other = piece.part(voices=models)
    own = np.diff(models, prepend=-1) > 0
    own[models == models[-1]] = False
    own[-1] = True
    for voice in np.flatnonzero(~own).tolist():
        rank = int((~own & (models == models[voice]))[: voice + 1].sum())
        _follow(other, voice, piece.entering.sum(axis=1) > 1, _LAG * rank)
    _spread(other, models, own)
    if piece.voices < min(count, len(usual)):
        ranges = singable(usual[choose_voices(len(usual), count)], 0)
        octaves = np.round((ranges - other.compass)[:, 1] / 12).astype(np.int16)
        other.pitch[:] += 12 * octaves * (other.pitch > REST)
        other.compass[:] = ranges
    for dropped in np.setdiff1d(np.arange(piece.voices), models).tolist():
        for start, stop in piece.phrases(dropped):
            _hand_over(other, piece, dropped, start, stop)
    return other, own


def _spread(piece: Canvas, models: Ints, own: Bools) -> None:
    """Move each added voice a little towards the next one, so that the two do not coincide."""
    for voice in np.flatnonzero(~own).tolist():
        piece.compass[voice] += -2 if models[voice] == models[-1] else 2


def _follow(piece: Canvas, voice: int, together: Bools, lag: int) -> None:
    for start, stop in piece.phrases(voice):
        if not together[start] and stop - start >= lag + _LEAST_PHRASE:
            for grid in (piece.pitch, piece.attack):
                tail = grid[stop - _LEAST_PHRASE // 2 : stop, voice].copy()
                grid[start + lag : stop, voice] = grid[start : stop - lag, voice].copy()
                grid[start : start + lag, voice], grid[stop - len(tail) : stop, voice] = REST, tail


def _hand_over(piece: Canvas, old: Canvas, dropped: int, start: int, stop: int) -> None:
    if (np.count_nonzero(piece.pitch[start:stop], axis=1) >= 2).mean() > 0.7:
        return
    distances = np.abs(piece.compass[:, 1] - old.compass[dropped, 1])
    for voice in np.argsort(distances, kind="stable").tolist():
        busy = piece.pitch[max(start - 1, 0) : stop + BEAT, voice] != REST
        end = min(stop, (max(start - 1, 0) + int(busy.argmax())) - BEAT) if busy.any() else stop
        if end - start >= _LEAST_PHRASE:
            octaves = 12 * round((piece.compass[voice, 1] - old.compass[dropped, 1]) / 12)
            piece.pitch[start:end, voice] = old.pitch[start:end, dropped] + octaves
            piece.attack[start:end, voice] = old.attack[start:end, dropped]
            return


def close_holes(piece: Canvas, longest: int) -> None:
    """Let the last voice heard sing on through each general rest of more than `longest` cells."""
    silent = ~piece.pitch.any(axis=1)
    changes = np.flatnonzero(np.diff(silent, prepend=False, append=False))
    for start, stop in zip(changes[::2].tolist(), changes[1::2].tolist(), strict=True):
        if stop - start > longest and stop < len(piece):
            edge = start - 1 if start else stop
            voice = int(piece.pitch[edge].argmax())
            piece.pitch[start:stop, voice] = piece.pitch[edge, voice]
            piece.attack[start:stop, voice] = HOLD
            piece.attack[start:stop:BEAT, voice] = ATTACK


def singable(compass: Ints, shift: int) -> Ints:
    """Ranges moved by some semitones, but no further out than voices go."""
    low, high = min(LOWEST_SUNG, int(compass.min())), max(HIGHEST_SUNG, int(compass.max()))
    moved = compass + shift
    moved[:, 1] = moved[:, 1].clip(low + LEAST_REACH, high - LEAST_REACH)
    moved[:, 0] = np.minimum(moved[:, 0], moved[:, 1] - LEAST_REACH)
    moved[:, 2] = np.maximum(moved[:, 2], moved[:, 1] + LEAST_REACH)
    return moved.clip(low, high)


def name_parts(centres: Sequence[int], names: Sequence[str] = ()) -> tuple[Part, ...]:
    """A staff for each voice from the top, with its clef. Voices with no name get their kind's."""
    lift = np.clip(np.mean(centres) - CHOIR_CENTRE, -_SEMITONES_OFF, _SEMITONES_OFF)
    lift *= len(centres) > 3 and not names
    kinds = [[kind for kind in _KINDS if centre - lift >= kind[1]][-1] for centre in centres]
    lowest = int(np.argmin(centres))
    if centres[lowest] <= _HIGHEST_BASS_CENTRE and len(centres) > 2:
        kinds[lowest] = _KINDS[0]
    if not (names and all(names)):
        names = [kind[0] for kind in kinds]
    counts, seen, parts = Counter(names), Counter[str](), []
    for name, (_, _, clef) in zip(names, kinds, strict=True):
        numbered = f"{name} {_NUMERALS[seen[name]]}" if counts[name] > 1 else name
        seen[name] += 1
        parts.append(Part(numbered, clef, program=_CHOIR_PROGRAM))
    return tuple(parts)
