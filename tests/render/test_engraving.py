"""Engraved pages: what they show, and where."""

import io
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from lxml import etree
from matplotlib.image import imread
from pypdf import PdfReader

import contrafact as cf
from contrafact.api.writing import encode
from contrafact.render.engraving import engrave, page_size
from contrafact.render.marks import Mark
from contrafact.score import Part

from helpers import lines_of

HOSTILE = '</text><script>alert("x")</script> & ]]>'


def tune(bars, **fields):
    return lines_of("C5 E5 G4 B4 " * bars, **fields)


def by_id(page):
    return {element.get("id"): element for element in etree.fromstring(page).iter()}


def test_ids_lead_from_heads_and_bars_back_to_the_score():
    score = lines_of("C5:3 E5:2 G5:3", "C4:8")
    found = by_id(engrave(score)[0])
    heads = {name for name in found if name and name.startswith("note-")}
    assert heads == {"note-0", "note-0-1", "note-1", "note-2", "note-2-1", "note-3"}
    assert found["bar-1"] in found["note-3"].iterancestors()

    def height(name):
        return -int(re.search(r", (\d+)\)", found[name].find(".//{*}use").get("transform"))[1])

    assert height("note-0") < height("note-1") < height("note-2") < height("note-3")


def test_marks_colour_every_head_of_their_notes_and_label_the_first():
    page = engrave(lines_of("C5:3 E5:2 G5:3"), [Mark([1], "red", "theme")])[0]
    colours = [by_id(page)[f"note-{name}"].get("fill") for name in ("0", "1", "1-1")]
    assert colours == [None, "#FF0000", "#FF0000"]
    assert ">theme<" in page


@pytest.mark.parametrize("mark", [Mark([9], "red"), Mark([0], '"><script>')])
def test_a_bad_mark_is_refused(mark):
    with pytest.raises(cf.ContrafactError):
        engrave(tune(1), [mark])


def test_users_words_stay_text():
    words = dict.fromkeys(("title", "composer", "rights", "tempo_text"), HOSTILE)
    score = lines_of("C5", "C4", parts=(Part(HOSTILE), Part("B")), tempo=90, **words)
    root = etree.fromstring(encode(score, ".svg", marks=[Mark([0], "red", HOSTILE)]))
    assert root.find(".//{*}script") is None
    assert ["".join(text.itertext()) for text in root.iter("{*}text")].count(HOSTILE) == 6


def test_a_metronome_mark_needs_no_music_font():
    page = engrave(tune(1, metre="2/2", tempo=120, tempo_text="Allegro"))[0]
    assert "Leipzig" not in page
    mark = etree.fromstring(page).find(".//{*}g[@class='tempo']")
    assert [part.text for part in mark] == ["Allegro", None, "=", "60"]


def test_a_narrow_page_has_more_systems():
    wide, narrow = (engrave(tune(16), width=width)[0] for width in (1200, 400))
    assert (page_size(wide)[0], page_size(narrow)[0]) == (1200, 400)
    assert narrow.count('class="system"') > 2 * wide.count('class="system"')


def test_threads_get_the_same_pages():
    scores = [tune(bars) for bars in (1, 2, 3, 4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(engrave, scores)) == list(map(engrave, scores))


def test_one_picture_holds_a_piece_of_several_pages():
    score = tune(90)
    pages = engrave(score, width=240)
    picture = imread(io.BytesIO(encode(score, ".png", width=240)))
    assert len(pages) > 1
    tall = sum(page_size(page)[1] for page in pages)
    assert picture.shape[0] / picture.shape[1] == pytest.approx(tall / 240, rel=0.01)
    assert all((band[..., 0] < 0.5).any() for band in np.array_split(picture, 20))


def test_a_long_piece_fills_several_sheets_of_pdf():
    score = tune(150, title="Étude (1) \\ <b>")
    document = PdfReader(io.BytesIO(encode(score, ".pdf")))
    assert len(document.pages) > 1
    assert [round(side) for side in document.pages[1].mediabox[2:]] == [595, 842]
    assert document.metadata.title == score.title
    assert score.title in document.pages[0].extract_text()
    letter = PdfReader(io.BytesIO(encode(tune(1), ".pdf", paper="letter")))
    assert [round(side) for side in letter.pages[0].mediabox[2:]] == [612, 792]


def test_a_notebook_shows_the_opening_of_a_long_score():
    assert 'id="bar-3"' in tune(4)._repr_html_()
    shown = tune(70)._repr_html_()
    assert "64 of 70 bars" in shown
    assert 'id="bar-64"' not in shown
