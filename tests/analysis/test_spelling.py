import pytest

from contrafact.analysis.spelling import likely_signature, respell

from helpers import lines_of, rows_of


def unspelled(score):
    return score.with_notes(score.notes.replace(step=0))


@pytest.mark.parametrize(
    ("line", "signature"),
    [
        ("C4 E4 G4 F#4 G4 Bb4 A4 C#5 D5 B4 C5", 0),
        ("C4 E4 G4 C5 G4 G#4 A4 F4 C4 Ab4 G4 E4 C4", 0),
        ("G#4 B4 D#5 C#5 B4 A#4 G#4 F##4 G#4", 5),
        ("F4 Ab4 C5 Db5 E4+G4+Bb4+Db5 F4+Ab4+C5", -4),
    ],
)
def test_notes_are_named_by_key_chord_and_direction(line, signature):
    score = lines_of(line, signature=signature)
    assert rows_of(respell(unspelled(score))) == rows_of(score)


@pytest.mark.parametrize(
    ("line", "signature"),
    [
        ("A4 B4 C5 D5 E5 F5 E5 G#4 A4", 0),
        ("D4 F4 A4 B4 C5 B4 A4 G4 F4 E4 D4", 0),
        ("Gb4 Bb4 Db5 Cb5 Eb5 Ab4 F4 Gb4", -6),
        ("F#4 A#4 C#5 B4 D#5 G#4 E#4 F#4", 6),
    ],
)
def test_a_signature_suits_the_notes(line, signature):
    assert likely_signature(lines_of(line).notes) == signature


def test_mazurkas_are_respelled_almost_as_printed(mazurkas):
    pieces = mazurkas.pieces[1::4]
    wrong = sum(len(set(rows_of(s)) - set(rows_of(respell(unspelled(s))))) for s in pieces)
    assert wrong < 0.03 * sum(len(score.notes) for score in pieces)
