"""No method learns from the template's own work, and `voices` fits each fold only once."""

from dataclasses import replace

import numpy as np
import pytest

import contrafact as cf
from contrafact.methods.style import Style
from contrafact.methods.voices import cross_fitting
from contrafact.methods.voices.cross_fitting import get_model, get_training_mask
from contrafact.support.errors import RequestError
from contrafact.support.parallel import workers

from helpers import lines_of

CONTROLS = {"seed": 1, "guard": False, "parameters": {"particles": 30}}


@pytest.fixture(scope="module")
def style(chorales):
    """Six chorale openings in 4/4, of six works."""
    first_indices = np.unique(chorales.works, return_index=True)[1]
    pieces = [chorales.pieces[index] for index in first_indices]
    pieces = [piece.opening(6) for piece in pieces if str(piece.metre) == "4/4"]
    return Style("openings", tuple(pieces[:6]))


@pytest.fixture(scope="module")
def template(style):
    return style.pieces[0]


@pytest.fixture(scope="module")
def style_without_fold(style, template):
    return style.subset(get_training_mask(style, [template]))


@pytest.mark.parametrize("piece_count", [2, 12, 100, 365])
def test_the_training_mask_excludes_the_work_and_keeps_the_other_folds(chorales, piece_count):
    style = chorales.subset(np.arange(len(chorales)) < piece_count)
    masks = set()
    for index in range(0, piece_count, 1 + piece_count // 12):
        piece = style.pieces[index]
        for score in (piece, piece.opening(1), replace(piece.transposed(2, 1), name="renamed")):
            mask = get_training_mask(style, [score])
            assert not mask[style.works == style.works[index]].any()
            assert mask.mean() > 0.35
            masks.add(mask.tobytes())
    assert 2 <= len(masks) <= 4


def test_a_score_from_outside_the_style_excludes_nothing(style, palestrina):
    assert get_training_mask(style, [palestrina.piece("Benedictus_19_a")]).all()


def test_scores_from_several_folds_exclude_just_their_works(style):
    assert get_training_mask(style, style.pieces[:5]).tolist() == [False] * 5 + [True]


def test_every_table_equals_that_of_a_style_without_the_fold(style, template, style_without_fold):
    tables = get_model(style, held_out=[template], harmonising=True).tables
    expected = get_model(style_without_fold, harmonising=True).tables
    assert tables.keys() == expected.keys()
    assert [name for name in tables if not np.array_equal(tables[name], expected[name])] == []


@pytest.mark.parametrize("operation", ["compose", "redo", "harmonise"])
def test_the_notes_and_sources_owe_nothing_to_the_template(
    style, template, style_without_fold, operation
):
    def generate(style):
        if operation == "compose":
            return cf.compose(style, template, **CONTROLS)
        if operation == "redo":
            return cf.fill(style, template, redo_parts="2-4", **CONTROLS)
        tune = template.with_notes(template.notes[template.notes.part == 0])
        return cf.fill(style, tune, **CONTROLS)

    piece = generate(style)
    assert piece.score.notes == generate(style_without_fold).score.notes
    assert piece.sources and template.label not in {source.piece for source in piece.sources}


def test_the_template_of_imitative_entries_is_held_out(palestrina, monkeypatch):
    def record_mask(style, training_mask, *_):
        masks.append(training_mask)
        return model

    style, masks = palestrina.only(["Benedictus_19_a", "Agnus"]), []
    template, subject = style.piece("Benedictus_19_a"), lines_of("D4:4 A4:2 G4 F4 E4", metre="4/2")
    model = get_model(style, held_out=[template])
    monkeypatch.setattr(cross_fitting, "_get_or_fit", record_mask)
    piece = cf.fill(style, subject, template=template, **CONTROLS)
    assert masks and all(np.array_equal(mask, style.others(template)) for mask in masks)
    assert {source.piece for source in piece.sources} == {"Agnus"}


@pytest.mark.parametrize("method", ["racchman", "racchmaninof", "padilla"])
def test_the_papers_methods_give_the_notes_of_a_style_without_the_work(chorales, method):
    style = chorales.subset(np.arange(len(chorales)) % 3 == 0)
    template = style.pieces[5].opening(4)
    parameters = {} if method == "padilla" else {"preset": "B"}
    actual, expected = (
        cf.compose(source, template, method=method, seed=1, parameters=parameters)
        for source in (style, style.subset(style.others(template)))
    )
    assert actual.score.notes == expected.score.notes
    assert actual.sources == expected.sources


def test_a_saved_style_composes_on_any_of_its_pieces_without_fitting(style, tmp_path, monkeypatch):
    cf.save_style(style, tmp_path / "openings.style")
    monkeypatch.setenv("CONTRAFACT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(cross_fitting, "calibrate", lambda *_, **__: pytest.fail("refitted"))
    with workers(1):
        pieces = list(cf.compose_many(tmp_path / "openings.style", count=12, bars=2, **CONTROLS))
    masks = {get_training_mask(style, [piece.template]).tobytes() for piece in pieces}
    assert len(masks) > 1


def test_a_style_of_only_the_templates_work_is_refused(template):
    style = Style("one work", (template,))
    with pytest.raises(RequestError, match="template's own work"):
        cf.compose(style, template, **CONTROLS)
    with pytest.raises(RequestError, match="template's own work"):
        cf.fill(style, template, redo_bars="2", **CONTROLS)
