"""What the methods share in reading a request: frames, forms and parameters."""

from dataclasses import dataclass

import pytest

from contrafact import ContrafactError
from contrafact.formats.reading import parse_scores
from contrafact.methods.frames import frame_of, without_stray_upbeat
from contrafact.methods.outline import parse_form
from contrafact.methods.parameters import configured

# Bar 2 is split by the repeat sign; bars 5 and 6 are first and second endings.
TUNE = b"X:1\nT:Old\nM:3/4\nL:1/4\nK:C\nG|!f!c3|e2:|:g|f3|d3|[1 c2g:|[2 c3||G3|c3|]\n"


@pytest.mark.parametrize(
    ("bars", "signs"),
    [
        ((1, 4), ["repeat-end"]),
        ((3, 5), ["repeat-end"]),
        ((3, 6), ["ending", "ending", "repeat-end"]),
        ((6, 8), ["barline"]),
        ((1, 8), ["barline", "ending", "ending", "repeat-end", "repeat-end", "repeat-start"]),
    ],
)
def test_a_frame_keeps_only_the_signs_that_can_be_followed(bars, signs):
    template = parse_scores(TUNE, "old.abc")[0].excerpt(*bars)
    frame = frame_of(template, template.notes)
    assert sorted(mark.kind for mark in frame.markings) == signs
    assert (frame.title, frame.bars.number_at(0)) == ("", 1)


def test_only_an_upbeat_into_a_lost_section_is_dropped():
    tune = parse_scores(TUNE, "old.abc")[0]
    trimmed = without_stray_upbeat(tune.excerpt(1, 2))
    assert (trimmed.notes.midi.tolist(), trimmed.crotchets(trimmed.end)) == ([67, 72, 76], 5)
    for whole in (tune, tune.excerpt(1, 3), tune.excerpt(0, 0)):
        assert without_stray_upbeat(whole) == whole


def test_forms_in_letters():
    assert parse_form("A4 a’, B″6-A8'") == (("A", 4, 0), ("A", 4, 1), ("B", 6, 2), ("A", 8, 1))
    assert parse_form("AB") == (("A", 8, 0), ("B", 8, 0))


@pytest.mark.parametrize("text", ["", "8", "A1", "A8 (B8)", "A4001", "A12345678"])
def test_bad_forms_are_refused(text):
    with pytest.raises(ContrafactError, match="form"):
        parse_form(text)


@dataclass(frozen=True)
class Settings:
    c_term: int = 1
    share: float = 0.5
    backward: bool = True


def test_parameters_are_read_as_their_types():
    given = {"C-Term": " 3", "share": 1, "backward": "off"}
    assert configured(Settings(), given) == Settings(3, 1.0, backward=False)


@pytest.mark.parametrize(
    "given", [{"c_term": "1.5"}, {"share": "nan"}, {"backward": "2"}, {"x": 1}]
)
def test_bad_parameters_are_refused_by_name(given):
    with pytest.raises(ContrafactError, match=next(iter(given))):
        configured(Settings(), given)
