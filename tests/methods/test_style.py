import json
import pickle
import zipfile
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from random_scores import random_score

import contrafact as cf
from contrafact.methods import style as style_module
from contrafact.methods.style import pack_tables
from contrafact.score import Key, Marking, Metre, Part

from helpers import lines_of, rows_of, run

FROZEN = Path(__file__).with_name("format-1.style")


def rewritten(folder, changes):
    """The frozen style with some entries changed."""
    with zipfile.ZipFile(FROZEN) as old, zipfile.ZipFile(folder / "odd.style", "w") as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name, bytes)(old.read(name)))
    return folder / "odd.style"


def test_a_style_saved_in_format_1_still_opens():
    style = cf.learn(FROZEN)
    waltz, air = style.pieces
    written = lines_of("A4 D5:3/2 E5:1/2 F#5:1 D5:2", "r D3+A3:3 D3:2", metre="3/4", start=-1)
    assert rows_of(waltz) == rows_of(written)
    assert rows_of(air) == rows_of(lines_of("G4:1/3 A4 Bb4 G4:3"))
    assert (waltz.title, waltz.key, waltz.tempo) == ("Petite valse à deux", Key(2), 96)
    assert (waltz.metre, waltz.bars.number.tolist()) == (Metre(3, 4), [0, 1, 2])
    assert waltz.parts[1] == Part("Piano", "F4", joined=True, program=0)
    assert waltz.markings == (Marking("slur", 0, length=4), Marking("repeat-end", 12))
    assert (style.name, style.credit) == ("frozen", "Written for the tests.")
    assert style.models["retired-model-1"]["counts"].tolist() == [0, 1, 2]
    assert cf.read(FROZEN / "air") == air


def test_a_saved_style_composes_as_its_folder_does_and_fits_nothing(
    mazurkas, tmp_path, monkeypatch
):
    folder, saved = tmp_path / "dances", tmp_path / "dances.style"
    for piece in mazurkas.pieces[:4]:
        cf.write(piece.opening(16), folder / f"{piece.name}.musicxml")
    assert run("learn", folder, "-o", saved).code == 0
    assert "--force" in run("learn", folder, "-o", saved).err
    expected = cf.compose(folder, bars=8, seed=3)
    monkeypatch.setattr(style_module, "recall", lambda path: pytest.fail(f"needed {path.name}"))
    assert cf.compose(saved, bars=8, seed=3).score == expected.score
    assert expected.score.title == "After dances, no. 3"


def test_a_style_is_not_saved_over_a_score(tmp_path):
    with pytest.raises(cf.ContrafactError, match=r"piece\.style"):
        cf.save_style(FROZEN, tmp_path / "piece.krn", force=True)


@pytest.mark.parametrize(
    ("entry", "change", "words"),
    [
        ("style.json", lambda data: json.dumps(json.loads(data) | {"format": 2}), "Upgrade"),
        ("style.json", lambda data: json.dumps(json.loads(data) | {"pieces": 0}), "damaged"),
        ("style.json", lambda data: b"[]", "damaged"),
        ("pieces/0", lambda data: data[:-8], "damaged"),
        ("models/retired-model-1.npz", lambda _: pickle.dumps({"counts": 1}), "damaged"),
    ],
)
def test_a_style_that_cannot_be_trusted_is_refused_by_name(tmp_path, entry, change, words):
    with pytest.raises(cf.ContrafactError, match=rf"odd\.style.*{words}"):
        cf.learn(rewritten(tmp_path, {entry: change}))


def test_no_changed_byte_gives_other_notes(tmp_path):
    whole, pieces = FROZEN.read_bytes(), cf.learn(FROZEN).pieces
    refusals = 0
    for at in range(0, len(whole), 3):
        (tmp_path / "odd.style").write_bytes(whole[:at] + bytes([whole[at] ^ 65]) + whole[at + 1 :])
        try:
            assert cf.learn(tmp_path / "odd.style").pieces == pieces
        except cf.ContrafactError:
            refusals += 1
    assert refusals > len(whole) / 6


def test_tables_hold_no_objects():
    with pytest.raises(ValueError, match="allow_pickle"):
        pack_tables({"objects": np.array([{}])})


def test_tables_are_fitted_once_for_the_same_pieces(cache):
    fits = []

    def fit():
        fits.append(1)
        return {"count": np.array([len(fits)])}

    styles = [cf.learn([random_score(seed, 2)]) for seed in (0, 0, 1)]
    assert [style.fitted("test-1", fit)["count"][0] for style in styles] == [1, 1, 2]
    assert styles[0].fitted("test-2", fit)["count"][0] == 3


def test_related_metres_are_pooled_only_when_needed():
    def style_of(*metres):
        return cf.learn([lines_of("C4", metre=metre) for metre in metres])

    few = style_of("3/4", "3/2", "6/8", "4/4")
    assert few.in_metre(Metre(3, 4)) == {0: 1, 1: Fraction(1, 2)}
    assert list(style_of(*["3/4"] * 12, "3/2").in_metre(Metre(3, 4))) == list(range(12))
    with pytest.raises(cf.ContrafactError, match=r"no other pieces in 5/4 .* has 3/4, 3/2"):
        few.in_metre(Metre(5, 4))


def test_a_style_is_narrowed_by_name():
    style = cf.learn([replace(random_score(0, 2), name=name) for name in ("a", "b.6", "c", "a")])
    assert [p.name for p in style.only(["a-2", "c.KRN", "b.6"]).pieces] == ["b.6", "c", "a-2"]
    assert len(style.only("b.6")) == 1
    with pytest.raises(cf.ContrafactError, match=r"no piece 'b\.7'"):
        style.only(["b.7"])
