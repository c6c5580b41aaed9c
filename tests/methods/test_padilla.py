import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import contrafact as cf
from contrafact.analysis.viewpoints import describe
from contrafact.corpus.built_in import built_in_files
from contrafact.formats.kern import parse_kern
from contrafact.methods.padilla.duos import REST, Duo, outer_lines, slice_duo
from contrafact.methods.padilla.model import Model, style_table, tabulate
from contrafact.methods.padilla.search import preferred
from contrafact.score.lines import split_voices
from contrafact.support.errors import RequestError, SearchError

from helpers import lines_of, rows_of

BENEDICTUS = "Benedictus_19_a"
NO_CUTS = np.zeros(0, dtype=np.int64)


def compose(style, template, seed=1, strict=False, **parameters):
    return cf.compose(
        style, template, method="padilla", seed=seed, strict=strict, parameters=parameters
    )


def whole_model(table, pieces):
    return Model(table, np.ones(len(pieces), dtype=bool))


def rhythm(score, notes):
    return [(score.crotchets(t), score.crotchets(d)) for t, d, *_ in notes.rows()]


def tiny_style(*duos):
    return cf.learn([lines_of(*duo, name=f"duo{index}") for index, duo in enumerate(duos)])


def test_table_1(palestrina):
    movements = {re.sub(r"_[a-z]$", "", piece.name) for piece in palestrina.pieces}
    assert len(movements) == 717
    assert Counter(name.split("_")[0] for name in movements) == {
        "Agnus": 186, "Benedictus": 99, "Credo": 98, "Gloria": 101, "Kyrie": 129, "Sanctus": 104,
    }  # fmt: skip


@pytest.fixture(scope="module")
def as_written():
    """The outer spines with every written event a note: ties undone, and rests on the lowest C."""
    pieces = []
    for path in built_in_files("palestrina"):
        rows = (row.split(b"\t") for row in path.read_bytes().splitlines() if row[:1] != b"!")
        rows = (b"\t".join([row[0], row[-1]]) for row in rows if len(row) > 1)
        undone = (
            r if r[:1] in b"*=" else r.translate(None, b"[]_").replace(b"r", b"CCCC") for r in rows
        )
        pieces.append(replace(parse_kern(b"\n".join(undone), path.name), name=path.stem))
    return pieces


def sounding_only(piece, duo):
    """The slices in which neither voice rests, closed up."""
    kept = ((duo.notes != REST) & (piece.notes.midi[duo.notes] > 12)).all(axis=1)
    return Duo(np.append(0, np.cumsum(np.diff(duo.cuts)[kept])), duo.notes[kept])


def figures(pieces, duos):
    model = whole_model(tabulate(pieces, duos), pieces)
    names = [piece.name for piece in pieces]
    agnus = [names.index(name) for name in ("Agnus_II_69", "Agnus_II_68")]
    return (
        model.counts.sum(),
        np.count_nonzero(model.counts),
        model.successor_counts().max(),
        *(round(model.information(pieces[at], duos[at])[1], 3) for at in agnus),
    )


def test_slice_counts_and_information_with_ties_cut(as_written):
    duos = {at: slice_duo(p, outer_lines(p.notes), NO_CUTS) for at, p in enumerate(as_written)}
    assert figures(as_written, duos) == (218_086, 1824, 203, 4.564, 4.679)
    duos = {at: sounding_only(as_written[at], duo) for at, duo in duos.items()}
    assert figures(as_written, duos) == (133_963, 1515, 210, 4.488, 4.843)


def test_the_model_that_composes_is_close_to_that(palestrina):
    model = whole_model(style_table(palestrina), palestrina.pieces)
    assert model.counts.sum() == pytest.approx(218_086, rel=0.01)
    assert model.information(palestrina.piece("Agnus_II_69"))[1] == pytest.approx(4.564, abs=0.02)


def test_outer_lines_of_a_piano_are_its_top_and_its_bass():
    notes = lines_of("E5+G5:2 F5", "C3+G3:2 D3+A3").notes
    assert [notes.midi[line].tolist() for line in outer_lines(notes)] == [[48, 50], [79, 77]]


@pytest.mark.parametrize("search", ["exact", "backtracking"])
def test_a_duo_keeps_the_rhythm_and_patterns_with_the_moves_of_other_masses(palestrina, search):
    template = palestrina.piece(BENEDICTUS)
    new = compose(palestrina, template, strict=True, search=search)
    voices, given = split_voices(new.score.notes), split_voices(template.notes)[::2]
    assert [rhythm(new.score, v) for v in voices] == [rhythm(template, v) for v in given]
    assert voices[0].midi.tolist() != given[0].midi.tolist()
    spans = [span for repeat in new.form.repeats for span in repeat]
    assert len(spans) > 8
    for span in spans:
        ours, his = (
            describe(
                lines[span.part].starting(s.ticks(span.start), s.ticks(span.end)),
                ["scalestep", "pitch-contour"],
            )
            for s, lines in ((new.score, voices), (template, given))
        )
        assert ours == his
    elsewhere = np.array([piece.work != template.work for piece in palestrina.pieces])
    assert Model(style_table(palestrina), elsewhere).information(new.score)[1] < 6
    assert all(palestrina.piece(source.piece).work != template.work for source in new.sources)
    assert new.score.notes == compose(palestrina, template, search=search).score.notes


def test_each_slice_stands_in_its_source_bar(palestrina):
    new = compose(palestrina, palestrina.piece(BENEDICTUS))
    assert all(a.end == b.start for a, b in pairwise(new.sources))

    def slices(score):
        duo = slice_duo(score, outer_lines(score.notes))
        bars = score.bars.number[score.bars.index_at(duo.cuts[:-1])]
        lengths = np.diff(duo.cuts) / score.resolution
        return np.column_stack([bars, lengths, duo.pitches(score.notes)]).tolist()

    for source, (_, *ours) in zip(new.sources, slices(new.score), strict=True):
        assert [source.bar, *ours] in slices(palestrina.piece(source.piece))


def test_the_upper_third_and_the_lower_half():
    chances = np.array([0.1, 0.4, 0.05, 0.2, 0.15, 0.1])
    assert np.flatnonzero(preferred(chances, "low")).tolist() == [1, 3]
    assert np.flatnonzero(preferred(chances, "high")).tolist() == [0, 2, 5]
    assert preferred(chances[:1], "low").all() and preferred(chances[:1], "high").all()


@pytest.mark.parametrize(("information", "centre"), [("low", 4.61), ("high", 5.70)])
def test_the_two_clusters_of_figure_11(palestrina, information, centre):
    model = whole_model(style_table(palestrina), palestrina.pieces)
    pieces = cf.compose_many(
        palestrina,
        "palestrina/Agnus_II_69",
        count=30,
        method="padilla",
        seed=1,
        parameters={"information": information},
    )
    mean = np.mean([model.information(new.score)[1] for new in pieces])
    assert mean == pytest.approx(centre, abs=0.12)


def test_every_template_gives_a_piece_and_strict_fails_just_where_it_backs_off(palestrina):
    backed_off = 0
    for template in palestrina.pieces[::45]:
        new = compose(palestrina, template)
        assert len(new.score.notes) == sum(map(len, outer_lines(template.notes)))
        if new.notices:
            backed_off += 1
            with pytest.raises(SearchError, match=r"No piece exists.* bars? \d+"):
                compose(palestrina, template, strict=True)
    assert 3 <= backed_off <= 15


def test_backing_off_gives_up_one_move_and_says_where():
    style = tiny_style(("E4:4 F4 G4", "C4:4 A3 G3"), ("G4:2 A4", "G3:2 F3"))
    template = lines_of("C5:4 B4 A4 D5:2", "C3:4 D3 F3 D3:2", name="mine")
    new = compose(style, template)
    assert [row[2] for row in rows_of(new.score) if row[3] == 0] == ["E4", "F4", "G4", "A4"]
    assert new.notices == (
        "The paper's chain has no solution here, so bar 4 took a move that the style has only with "
        "other durations.",
    )
    with pytest.raises(SearchError, match="bars 3-4 of mine, under its rhythm alone"):
        compose(style, template, strict=True)


def test_rests_and_held_notes_that_the_style_lacks_are_still_kept():
    style = tiny_style(("E4:4 F4 G4", "C4:4 A3 G3"))
    template = lines_of("C5:3 r:1 A4:4", "r:1 C3:1 D3 r D3:1 E3:3")
    new = compose(style, template)
    assert sorted((*r[:2], r[3]) for r in rows_of(new.score)) == sorted(
        (*r[:2], r[3]) for r in rows_of(template)
    )
    assert "a move that the style lacks" in new.notices[-1]


def test_a_template_in_halved_note_values_is_read_in_the_style_s(palestrina):
    template = palestrina.piece(BENEDICTUS)
    halved = replace(
        template, bars=template.bars.replace(bottom=4), resolution=2 * template.resolution
    )
    new = compose(palestrina, halved, strict=True).score
    assert new.notes.midi.tolist() == compose(palestrina, template).score.notes.midi.tolist()


@pytest.mark.parametrize(
    ("level", "viewpoint"), [("pitch", "pitch"), ("scalestep", "scalestep"), ("duration", None)]
)
def test_figure_9_keeps_the_lower_voice_at_three_levels(palestrina, level, viewpoint):
    melody = lines_of("D3:4 F3:2 E3 D3:4 A3:6 G3:2 F3 E3 D3:8", metre="4/2")
    pieces = [
        compose(palestrina, melody, seed, strict=True, lower=level).score for seed in range(4)
    ]
    for score in pieces:
        upper, lower = split_voices(score.notes)
        assert rhythm(score, lower) == rhythm(melody, melody.notes)
        assert score.crotchets(upper.duration.sum()) == 32
        assert not viewpoint or describe(lower, [viewpoint]) == describe(melody.notes, [viewpoint])
    lowers = {tuple(split_voices(score.notes)[1].midi) for score in pieces}
    assert (len(lowers) == 1) == (level == "pitch")
    assert max(len(split_voices(score.notes)[0]) for score in pieces) > len(melody.notes)


def test_figure_9_restarts_or_stops_at_a_move_that_the_style_lacks(palestrina):
    leaping = lines_of("D3:8 G2 F#4 G3", metre="4/2", name="mine")
    assert "bar" in compose(palestrina, leaping, lower="pitch").notices[0]
    with pytest.raises(SearchError, match="bar 3 of mine"):
        compose(palestrina, leaping, strict=True, lower="pitch")
    with pytest.raises(SearchError, match="bar 2"):
        compose(palestrina, lines_of("D3:8 C7", metre="4/2"), lower="pitch")


def test_what_cannot_be_done_is_refused(palestrina):
    tune = lines_of("D3:4 F3 E3 D3", metre="4/2")
    with pytest.raises(RequestError, match="lower=pitch"):
        compose(palestrina, tune)
    with pytest.raises(RequestError, match="two voices"):
        compose(tiny_style(("C4 D4 G4 E4",)), palestrina.piece(BENEDICTUS))
    with pytest.raises(RequestError, match="exact, backtracking"):
        compose(palestrina, tune, search="greedy")
