"""Spelling MIDI numbers, and choosing a key signature.

The local key is followed along the line of fifths, after Temperley (2001), and each note takes
the name that is commonest in that key. A chromatic note is then named by its chord and by the
note it moves to.
"""

import numpy as np

from contrafact.analysis.viterbi import cheapest_path
from contrafact.score import Notes, Score
from contrafact.score.lines import last_bass
from contrafact.score.pitch import MODES, spell
from contrafact.score.slices import slice_notes
from contrafact.support.arrays import Floats, Ints, expand_ranges

#: How common each degree is, in per cent, in a major and a minor key on C.
_DEGREES = {
    "Fb": (0.002, 0.03), "Cb": (0.005, 0.05), "Gb": (0.02, 0.15), "Db": (0.1, 1.3), "Ab": (0.4, 8),
    "Eb": (0.4, 14), "Bb": (1, 4), "F": (10, 10), "C": (19, 19), "G": (19, 19), "D": (13, 11),
    "A": (10, 2), "E": (15, 1.3), "B": (9, 6), "F#": (2, 1.5), "C#": (0.8, 0.2), "G#": (0.7, 0.02),
    "D#": (0.5, 0.01), "A#": (0.1, 0.002), "E#": (0.02, 0.001),
}  # fmt: skip
_LOWEST_DEGREE = -list(_DEGREES).index("C")
_PROFILES = np.log(np.array(list(_DEGREES.values())).T / 100)
_TONICS = np.arange(-9, 13)
_SIGNATURES = np.concatenate([_TONICS, _TONICS - MODES["minor"]])

_NOTES_A_SEGMENT = 8
_KEY_CHANGE_COST = 3.5
_COST_A_FIFTH = 0.4
_SIGNATURE_PULL = 0.05
#: Fifths from the signature within which a key costs nothing more for being remote.
_NEAR_KEYS = 4
_REMOTE_PULL = 0.25
_LEADING_BONUS = 1.6
_CHORD_COST = 0.7
_CLOSING_BONUS = 0.12
_MODAL_MAJORITY = 3


def _degree_fit(minor: Ints, degree: Ints) -> Floats:
    index = degree - _LOWEST_DEGREE
    inside = np.clip(index, 0, _PROFILES.shape[1] - 1)
    fit: Floats = _PROFILES[minor, inside] - np.abs(index - inside)
    return fit


def _key_tables() -> tuple[Floats, Ints]:
    """For each key and pitch class: the fit of its best name, and that name in fifths."""
    names = (7 * np.arange(12) % 12)[:, None] + 12 * np.arange(-2, 3)
    minor, tonic = np.divmod(np.arange(2 * len(_TONICS)), len(_TONICS))
    fit = _degree_fit(minor[:, None, None], names - _TONICS[tonic][:, None, None])
    return fit.max(axis=2), names[np.arange(12), fit.argmax(axis=2)]


_FITS, _NAMES = _key_tables()


def likely_signature(notes: Notes, *, spelled: bool = True) -> int:
    """The key signature that suits some notes. Their spelling, if any, decides F# against Gb."""
    counts = np.bincount(notes.midi % 12, minlength=12)
    closes = (np.tile(_TONICS, 2) - last_bass(notes)) % 12 == 0
    sharps = int(_SIGNATURES[(_FITS @ counts / len(notes) + _CLOSING_BONUS * closes).argmax()])
    for side, dropped, taken in ((1, sharps - 1, sharps + 6), (-1, sharps + 5, sharps - 2)):
        if counts[7 * taken % 12] > _MODAL_MAJORITY * counts[7 * dropped % 12] + 1:
            sharps += side
            break
    centre = float(np.median(notes.fifths)) - 2 if spelled else -0.5
    return min((s for s in range(-7, 8) if (s - sharps) % 12 == 0), key=lambda s: abs(s - centre))


def respell(score: Score) -> Score:
    """Spell the notes afresh from their MIDI numbers, near the score's key signatures."""
    notes = score.notes
    if not len(notes):
        return score
    key = _local_keys(notes, score.bars.signature[score.bars.index_at(notes.onset)])
    place = _NAMES[key, notes.midi % 12]
    for _ in range(2):
        place = _in_context(notes, key, place)
    return score.with_notes(notes.replace(step=spell(notes.midi, place)))


def _local_keys(notes: Notes, signature: Ints) -> Ints:
    """Each note's key, as an index into `_SIGNATURES`."""
    attack = np.searchsorted(notes.onset, notes.onset)
    _, first, segment = np.unique(
        attack // _NOTES_A_SEGMENT, return_index=True, return_inverse=True
    )
    counts = np.bincount(12 * segment + notes.midi % 12, minlength=12 * len(first)).reshape(-1, 12)
    distance = np.abs(_SIGNATURES - signature[first, None])
    gain = counts @ _FITS.T - _SIGNATURE_PULL * distance
    gain -= _REMOTE_PULL * np.maximum(distance - _NEAR_KEYS, 0)
    change = _KEY_CHANGE_COST + _COST_A_FIFTH * np.abs(_SIGNATURES[:, None] - _SIGNATURES)
    np.fill_diagonal(change, 0)
    gain[0] -= _COST_A_FIFTH * distance[0]
    return cheapest_path(-gain, [change] * (len(gain) - 1))[segment]


def _in_context(notes: Notes, key: Ints, place: Ints) -> Ints:
    """Rename the notes that then sit better in their chord, or lead to their next note."""
    minor, tonic = np.divmod(key, len(_TONICS))
    options = place[:, None] + np.array([0, -12, 12])
    fit = _degree_fit(minor[:, None], options - _TONICS[tonic][:, None])
    fit -= 100 * (np.abs(options - 2) > 17)  # Beyond double sharps and double flats.

    attacks = np.unique(notes.onset)
    slices = slice_notes(notes, np.append(attacks, attacks[-1] + 1))
    own = np.searchsorted(attacks, notes.onset)
    begin = slices.first[own]
    note, entry = expand_ranges(begin, np.minimum(slices.first[own + 1], begin + 16))
    other = slices.members[entry]
    apart = np.abs(options[note] - place[other, None]) * (other != note)[:, None]
    np.subtract.at(fit, note, _CHORD_COST * (apart > 6) + _CHORD_COST * (apart > 10))

    code = notes.onset * 256 + notes.midi
    then = attacks[np.minimum(np.searchsorted(attacks, notes.end), len(attacks) - 1)]
    for semitone in (1, -1):
        wanted = then * 256 + notes.midi + semitone
        found = np.minimum(np.searchsorted(code, wanted), len(code) - 1)
        moves = (code[found] == wanted) & (then >= notes.end)
        fit += _LEADING_BONUS * (moves[:, None] & (options - place[found, None] == 5 * semitone))
    chosen: Ints = options[np.arange(len(options)), fit.argmax(axis=1)]
    return chosen
