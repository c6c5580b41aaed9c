import pytest
from hypothesis import given
from hypothesis import strategies as st

from contrafact import ContrafactError
from contrafact.score import Key, Metre, pitch

SCALE = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))


@given(st.sampled_from("CDEFGAB"), st.integers(-2, 2), st.integers(-1, 9))
def test_names_numbers_and_fifths_agree(letter, sharps, octave):
    name = f"{letter}{'#' * sharps}{'b' * -sharps}{octave}"
    midi, step = pitch.parse_pitch(name)
    assert midi == 12 * (octave + 1) + SCALE[letter] + sharps
    assert pitch.pitch_name(midi, step) == name
    assert pitch.alteration(midi, step) == sharps
    assert pitch.fifths(midi, step) == "FCGDAEB".index(letter) - 1 + 7 * sharps
    assert pitch.spell(midi, pitch.fifths(midi, step)) == step


@given(st.integers(0, 127), st.integers(-9, 12))
def test_spelling_stays_near_its_centre(midi, centre):
    assert centre - 5 <= pitch.fifths(midi, pitch.spell_near(midi, centre)) <= centre + 6


@given(st.integers(-14, 14))
def test_a_shift_of_fifths_is_the_smallest_such_interval(shift):
    semitones, steps = pitch.interval_of(shift)
    assert abs(semitones) <= 6
    assert pitch.fifths(60 + semitones, 28 + steps) == shift


@pytest.mark.parametrize(
    ("text", "name", "signature"),
    [
        ("F# minor", "F# minor", 3),
        ("Bb", "Bb major", -2),
        ("bb", "Bb minor", -5),
        ("b", "B minor", 2),
        ("E flat major", "Eb major", -3),
        ("C-sharp Minor", "C# minor", 4),
        ("Am", "A minor", 0),
        ("G dor", "G dorian", -1),
        ("E♭ mixolydian", "Eb mixolydian", -4),
    ],
)
def test_keys_as_people_write_them(text, name, signature):
    key = Key.parse(text)
    assert (str(key), key.signature) == (name, signature)


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        *((Key.parse, text) for text in ("", "H", "C mi", "C blues")),
        *((Metre.parse, text) for text in ("", "3", "0/4", "3/5", "3/4/5")),
        *((pitch.parse_pitch, text) for text in ("", "C", "H4", "C44")),
    ],
)
def test_nonsense_is_refused_with_an_example(parse, text):
    with pytest.raises(ContrafactError, match="Write it like"):
        parse(text)


def test_related_metres_divide_alike():
    families = [["2/2", "4/2", "C", "2/4"], ["3/4", "3/2", "3/8"], ["6/8", "12/8", "6/4"], ["9/8"]]
    family = {Metre.parse(text): at for at, texts in enumerate(families) for text in texts}
    for one in family:
        for other in family:
            assert one.related(other) == (family[one] == family[other])
