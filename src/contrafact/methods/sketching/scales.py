"""Moving notes within a scale."""

from contrafact.score import Notes
from contrafact.score.pitch import natural_midi, signature_alteration
from contrafact.support.arrays import Ints


def moved_in_scale(notes: Notes, steps: int, signature: int) -> Notes:
    """The notes some degrees higher in the scale of a key signature.

    A sharpened or flattened note stays so, where its new degree has room for that.
    """
    step = notes.step + steps
    alter = notes.midi - _in_scale(notes.step, signature)
    midi = _in_scale(step, signature)
    room = midi + alter != _in_scale(step + alter, signature)
    return notes.replace(step=step, midi=midi + alter * (room | (steps % 7 == 0)))


def _in_scale(step: Ints, signature: int) -> Ints:
    return natural_midi(step) + signature_alteration(step, signature)
