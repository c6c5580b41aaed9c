import json
from dataclasses import replace

import pytest
from lxml import etree

import contrafact as cf
from contrafact.render.plots import piano_roll

from helpers import lines_of, run

CHORALE = "bach-chorales/bwv269"
WALTZ = (
    "F#5:1 D5:3 C#5 B4 D5 C#5 B4",
    "r:1 " + "B2 F#3+D4 F#3+D4 F#2 A#3+E4 A#3+E4 B2 F#3+D4 F#3+D4 " * 2,
)


@pytest.fixture
def waltz(tmp_path):
    cf.write(lines_of(*WALTZ, metre="3/4", start=-1), tmp_path / "waltz.csv")
    return tmp_path / "waltz.csv"


def test_json(waltz):
    report = json.loads(run("analyse", waltz, "--metre", "3/4", "--json").out)
    assert report["key"] == "B minor"
    assert report["harmony"][2] == {
        "onset": "3", "bar": 2, "beat": 1, "key": "B minor", "root": "F#",
        "quality": "dominant seventh", "bass": "F#", "numeral": "V7",
    }  # fmt: skip
    assert report["harmony"][0]["beat"] == 3
    assert report["phrases"][-1]["cadence"] == "perfect authentic"
    exact = [(r["bar"], r["source"]) for r in report["form"]["repeats"] if r["kind"] == "exact"]
    assert exact == [(4, 1), (5, 2), (6, 3)]
    assert report == cf.analyse(waltz, metre="3/4").to_dict()


def test_the_table(waltz):
    rows = [line.split() for line in run("analyse", waltz, "--metre", "3/4").out.splitlines()]
    assert ["2", "V7", "F#"] in rows
    assert ["4-6", "1-3", "exact"] in rows


def test_a_reference_style_adds_attributes(waltz):
    report = json.loads(run("analyse", CHORALE, "--against", waltz, "--json").out)
    assert report["attributes"]["pitch_centre"] > 0


def test_pictures_and_the_annotated_score(tmp_path):
    svg, pdf, staves = (tmp_path / name for name in ("a.svg", "a.PDF", "a.musicxml"))
    result = run("analyse", CHORALE, "--bars", "1-4", "-o", svg, "-o", pdf, "--annotate", staves)
    assert result.code == 0
    assert pdf.read_bytes().startswith(b"%PDF")
    for title in ("Keyscape", "repeated patterns", "Range profile", "Likelihood profile"):
        assert title in svg.read_text()
    assert {"G:I", "V"} <= {mark.text for mark in cf.read(staves).marked("lyric")}


def test_a_title_stays_text_and_a_picture_is_reproducible():
    score = replace(lines_of("C4"), title=r"$\frac$ <script>--></script> 曲")
    drawn = piano_roll(score, (), ".svg")
    assert not etree.fromstring(drawn).findall(".//{*}script")
    assert drawn == piano_roll(score, (), ".svg")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "a.mid"], ".png"),
        (["-o", "a.png", "--picture", "pie"], "keyscape"),
        (["--picture", "roll"], "-o"),
        (["-o", "a.png", "--annotate", "a.png"], "twice"),
        (["-o", "kept.png"], "--force"),
        (["--bars", "900-901"], "no bars"),
    ],
)
def test_bad_requests_write_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept.png").write_text("mine")
    result = run("analyse", CHORALE, *options)
    assert (result.code, result.out) == (1, "")
    assert message in result.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_silent_bars_are_refused():
    with pytest.raises(cf.ContrafactError, match="no notes"):
        cf.analyse(lines_of("C4:4 r C4"), bars="2")
