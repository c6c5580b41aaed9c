"""The key of a whole score."""

from contrafact.analysis.harmony import Harmony, analyse_harmony
from contrafact.analysis.regions import in_doubt, likeliest_home
from contrafact.score import Key, Score
from contrafact.score.pitch import class_name


def home_key(score: Score, harmony: Harmony | None = None) -> Key:
    """The stated key; failing that, the one that best opens, fills and closes the score.

    A stated major or minor key is overruled if the whole piece is plainly in another, as are
    many that were written with one sharp or flat fewer than today.
    """
    if score.key is not None and not in_doubt(score):
        return score.key
    if harmony is None:
        harmony = analyse_harmony(score)
    key = 12 * harmony.minor + harmony.tonic % 12
    home = likeliest_home(key, int(harmony.root[-1]), partial=score.partial)
    found = harmony.key(int((key == home).argmax()))
    plain = key[0] == key[-1] == home and (harmony.root[-1] - found.tonic) % 12 == 0
    return (
        found
        if score.key is None or (plain and found.pitch_class != score.key.pitch_class)
        else score.key
    )


def short_name(key: Key) -> str:
    """A key as analysts abbreviate it: `Bb` is major, and `f#` minor."""
    return class_name(key.tonic).lower() if key.minor else class_name(key.tonic)
