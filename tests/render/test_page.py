"""The self-contained web page."""

from dataclasses import replace
from fractions import Fraction

import pytest
from lxml import html

import contrafact as cf
from contrafact.api.writing import encode
from contrafact.methods.composition import Composition, Source
from contrafact.patterns.form import Form, Span

from browser import PHONE, chromium, needs_browser, visiting
from helpers import lines_of

HOSTILE = '</title><img src=x onerror="alert(1)"> {{ 7 * 7 }}'


@pytest.fixture(scope="module")
def piece():
    score = lines_of("C5 E5 G5 E5 D5 F#5 A5 F#5", tempo=120, title=HOSTILE)
    form = Form(((Span(Fraction(0), Fraction(4)), Span(Fraction(4), Fraction(8), 2, 1)),))
    sources = (Source(Fraction(0), Fraction(4), HOSTILE, 7),)
    return Composition(score, sources, form, notices=("Loosened.",), seed=5, method="racchman")


def test_the_page_tells_of_form_and_sources_and_keeps_words_as_text(piece):
    page = html.fromstring(encode(piece, ".html"))
    assert page.findtext(".//h1") == HOSTILE
    assert page.find(".//img") is None
    assert all(link.startswith("data:") for link in page.xpath("//@src | //a/@href | //link/@href"))
    assert "2 (+2)" in page.get_element_by_id("form").text_content()
    assert f"{HOSTILE} bar 7" in page.get_element_by_id("sources").text_content()
    assert "Not checked" in page.get_element_by_id("copying").text_content()
    assert "Loosened." in page.text_content()


def test_a_copy_of_a_known_piece_is_reported(chorales):
    style = chorales.only(piece.name for piece in chorales.pieces[:120:10])
    copy = replace(style.pieces[0].opening(8), name="", tempo=400)
    page = html.fromstring(encode(Composition(copy, method="voices", style=style), ".html"))
    assert f"{style.pieces[0].name}, bar" in page.get_element_by_id("copying").text_content()


@needs_browser
def test_clicking_a_bar_plays_from_there_on_a_phone(piece, tmp_path):
    cf.write(piece, tmp_path / "piece.html")
    with (
        chromium() as browser,
        visiting(browser, (tmp_path / "piece.html").as_uri(), PHONE) as page,
    ):
        page.click("#bar-1 .cover")
        page.wait_for_selector("#bar-1 .playing", state="attached")
        assert page.evaluate("document.querySelector('audio').currentTime") >= 2
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
