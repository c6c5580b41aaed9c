import warnings
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest

import contrafact as cf
from contrafact.corpus.built_in import built_in_files
from contrafact.formats.musicxml_write import musicxml_bytes
from contrafact.formats.reading import parse_scores
from contrafact.score import Key, Metre
from contrafact.support.progress import collecting_notices

from helpers import DATA, lines_of, needs_data, rows_of

SUITE = DATA / "formats" / "musicxml" / "xmlFiles"
#: Where music21 departs from the specification or from our conventions: (onset, pitch) expected.
DISAGREEMENTS = {
    "02e": [(-1, "C5"), (0, "A4"), (0, "E3")],  # A note with no staff is not doubled.
    "21f": [(0, "A4"), (0, "D4"), (0, "F#4")],  # Directions do not break a chord.
    "32c": [(0, "A4"), (1, "A4"), (2, "A4")],  # <alter> gives the pitch, not <accidental>.
    "33i": [(0, "C5"), (4, "C5"), (8, "C5"), (12, "C5")],  # A tie needs both its ends.
}
MICROTONAL, MALFORMED = ("01d", "01f"), "32ad"


def note(name, duration, extra=""):
    pitch = (
        f"<pitch><step>{name[0]}</step><octave>{name[1]}</octave></pitch>" if name else "<rest/>"
    )
    return f"<note>{pitch}<duration>{duration}</duration>{extra}</note>"


def attributes(divisions=1, metre="4/4", extra=""):
    top, _, bottom = metre.partition("/")
    time = f"<time><beats>{top}</beats><beat-type>{bottom}</beat-type></time>" if metre else ""
    return f"<attributes><divisions>{divisions}</divisions>{time}{extra}</attributes>"


def read(*parts, head="", metre=None):
    """Each part is a list of the contents of its measures."""
    body = "".join(
        f'<part id="P{index}">'
        + "".join(f'<measure number="{n}">{bar}</measure>' for n, bar in enumerate(bars, 1))
        + "</part>"
        for index, bars in enumerate(parts)
    )
    return parse_scores(f"<score-partwise>{head}{body}</score-partwise>".encode(), "a.xml", metre)[
        0
    ]


def music21_notes(path):
    import music21

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        score = music21.converter.parse(path, forceSource=True, storePickle=False).toSoundingPitch()
    attacks, length = Counter(), Fraction(0)
    for part in score.parts:
        for event in part.flatten().notes:
            if event.quarterLength and not isinstance(event, music21.harmony.Harmony):
                for one in event.notes if event.isChord else [event]:
                    if one.isNote:
                        length += Fraction(event.quarterLength)
                        if not one.tie or one.tie.type not in ("stop", "continue"):
                            name = one.nameWithOctave.replace("-", "b")
                            attacks[Fraction(event.offset), name] += 1
    return attacks, length


def assert_like_music21(path):
    attacks, length = music21_notes(path)
    score = cf.read(path)
    rows, start = rows_of(score), score.crotchets(score.start)
    assert Counter((onset - start, name) for onset, _, name, _ in rows) == attacks, path.name
    assert sum(row[1] for row in rows) == length, path.name


@needs_data
def test_the_musicxml_test_suite():
    paths = [path for path in sorted(SUITE.iterdir()) if path.suffix.endswith(("xml", "mxl"))]
    assert len(paths) > 140
    for path in paths:
        label = path.name.split("-")[0]
        if label == MALFORMED:
            with pytest.raises(cf.ContrafactError, match="line 141: not well-formed"):
                cf.read(path)
        elif label in MICROTONAL:
            with collecting_notices() as notices:
                cf.read(path)
            assert "microtones" in notices[0]
        elif label in DISAGREEMENTS:
            assert sorted(row[0:3:2] for row in rows_of(cf.read(path))) == DISAGREEMENTS[label]
        else:
            assert_like_music21(path)


def test_chorales_agree_with_music21():
    for path in built_in_files("bach-chorales")[::60]:
        assert_like_music21(path)


def test_every_chorale_is_read(chorales):
    assert (len(chorales.pieces), chorales.skipped) == (365, ())


def test_markings_survive_writing_and_reading():
    score = cf.read(Path(__file__).parent / "samples" / "air.abc")
    again = parse_scores(musicxml_bytes(score), "air.xml")[0]
    assert set(again.markings) == set(score.markings)
    assert (again.bars, again.key, again.tempo) == (score.bars, Key.parse("D dorian"), 90)
    assert (again.title, again.composer, again.tempo_text) == ("Café air", "Trad.", "Andante")
    assert [part.joined for part in again.parts] == [False, True]


def test_timewise_is_read_as_partwise():
    top, low = (
        [attributes() + note("E5", 4), note("D5", 4)],
        [attributes() + note("C3", 4), note("G2", 4)],
    )
    body = "".join(
        f'<measure number="{n}"><part id="P0">{a}</part><part id="P1">{b}</part></measure>'
        for n, (a, b) in enumerate(zip(top, low, strict=True), 1)
    )
    assert parse_scores(f"<score-timewise>{body}</score-timewise>".encode(), "a.xml") == [
        read(top, low)
    ]


def test_rounded_tuplets_are_made_exact():
    ratio = "<actual-notes>7</actual-notes><normal-notes>4</normal-notes>"
    seventh = note("C5", 69, f"<type>16th</type><time-modification>{ratio}</time-modification>")
    back = "<backup><duration>483</duration></backup>"
    score = read([attributes(480, "1/4") + seventh * 7 + back + note("C4", 480), note("D5", 480)])
    assert [row[:2] for row in rows_of(score)] == sorted(
        [(0, 1), (1, 1), *((Fraction(n, 7), Fraction(1, 7)) for n in range(7))]
    )


def test_cues_take_time_but_do_not_sound():
    cue = note("G4", 2).replace("<note>", "<note><cue/>")
    assert rows_of(read([attributes() + cue + note("C4", 2)])) == [(2, 2, "C4", 0)]


def test_percussion_is_left_out_with_a_notice():
    unpitched = attributes() + "<note><unpitched/><duration>4</duration></note>"
    pitched = attributes(extra="<clef><sign>percussion</sign></clef>") + note("F4", 4)
    with collecting_notices() as notices:
        score = read([unpitched], [attributes() + note("C4", 4)], [pitched])
    assert rows_of(score) == [(0, 4, "C4", 0)]
    assert notices == ["a.xml: unpitched percussion is left out (part 1, part 3)."]


def test_a_transposing_part_gives_the_concert_signature():
    clarinet = "<key><fifths>2</fifths></key><transpose><chromatic>-2</chromatic></transpose>"
    score = read([attributes(extra=clarinet) + note("C5", 4)])
    assert (rows_of(score), score.bars.signature[0]) == ([(0, 4, "Bb4", 0)], 0)


def test_the_upper_voice_of_each_staff_is_the_first():
    back = "<backup><duration>4</duration></backup>"
    placed = [("E4", 1, 1), ("C5", 2, 1), ("G3", 5, 2), ("C3", 6, 2)]
    bar = back.join(note(n, 4, f"<voice>{v}</voice><staff>{s}</staff>") for n, v, s in placed)
    notes = read([attributes() + bar]).notes
    assert (notes.part.tolist(), notes.voice.tolist()) == ([1, 1, 0, 0], [1, 0, 1, 0])


def test_overlong_rests_do_not_stretch_a_bar():
    rests = [attributes() + note("", 4) * 2, note("C3", 4)]
    assert read([attributes() + note("C5", 4), note("C5", 4)], rests).bars.length.tolist() == [4, 4]


def test_tablature_does_not_double_its_staff():
    head = attributes(extra='<staves>2</staves><clef number="2"><sign>TAB</sign></clef>')
    below = "<backup><duration>4</duration></backup>" + note("E3", 4, "<staff>2</staff>")
    assert len(read([head + note("E3", 4) + below]).notes) == 1


def test_a_missing_metre_is_supplied_or_measured():
    bars = [attributes(metre="") + note("C4", 3), note("C4", 3)]
    assert read(bars, metre=Metre(6, 8)).metre == (6, 8)
    with collecting_notices() as notices:
        assert read(bars).metre == (3, 4)
    assert "3/4 is assumed" in notices[0]


@pytest.mark.parametrize(
    ("movement", "title", "work"),
    [
        ("", "Suite", ""),
        ("Suite", "Suite", ""),
        ("Gigue", "Gigue", "Suite"),
        ("a.mxl", "Suite", ""),
    ],
)
def test_only_a_movement_has_a_work(movement, title, work):
    head = f"<work><work-title>Suite</work-title></work><movement-title>{movement}</movement-title>"
    score = read([attributes() + note("C4", 4)], head=head)
    assert (score.title, score.work) == (title, work)


@pytest.mark.parametrize(("last", "key"), [("C4", Key(0)), ("A3", None)])
def test_a_default_major_is_not_believed_of_a_minor_close(last, key):
    major = "<key><fifths>0</fifths><mode>major</mode></key>"
    assert read([attributes(extra=major) + note(last, 4)]).key == key


def test_a_fault_is_placed_by_bar_and_line():
    with pytest.raises(cf.ContrafactError, match=r"a.xml, bar 2 \(line 2\): <step> holds 'H'"):
        read([attributes() + note("C4", 4), "\n" + note("H4", 4)])


def test_scores_pass_to_music21_and_back():
    score = lines_of("G4 C5:1/3 D5 E5 F#5:5 Bb4:1", "r C3+G3:4 D3:3", start=-1, title="Air")
    stream = cf.to_music21(score)
    assert [pitch.nameWithOctave for pitch in stream.parts[0].pitches][:2] == ["G4", "C5"]
    again = cf.from_music21(stream)
    assert (rows_of(again), again.title) == (rows_of(score), "Air")


def test_a_bare_music21_stream_is_barred_and_left_alone():
    import music21

    stream = music21.stream.Stream()
    stream.repeatAppend(music21.note.Note("E-4", quarterLength=2), 3)
    score = cf.from_music21(stream, metre="3/4")
    assert (score.metre, score.title, len(stream)) == ((3, 4), "", 3)
    assert rows_of(score) == [(onset, 2, "Eb4", 0) for onset in (0, 2, 4)]
    for convert in (cf.from_music21, cf.to_music21):
        with pytest.raises(cf.ContrafactError, match="not int"):
            convert(3)
