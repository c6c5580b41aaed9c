"""Each of a musician's jobs in a browser. The offline style is replaced by a few made-up tunes."""

import base64
import re
import shutil
import threading
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from studio import Client, musicxml, waltz, waltzes

import contrafact as cf
from contrafact.api.writing import encode
from contrafact.corpus.built_in import BUILT_IN
from contrafact.support.progress import track
from contrafact.web.studio import actions
from contrafact.web.studio.app import studio_app

from browser import DESKTOP, TABLET, chromium, needs_browser, serving, visiting
from helpers import lines_of

pytestmark = needs_browser

MARKUP = "<img src=x onerror=alert(1)> très"
DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) {
    dataTransfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
  }
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""

#: Notes the length of each sound that starts, and the second that it starts from.
HEARING = """() => {
  const { prototype } = AudioBufferSourceNode;
  const start = prototype.start;
  window.heard = [];
  prototype.start = function (when, offset) {
    heard.push([this.buffer.duration, offset]);
    start.call(this, when, offset);
  };
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module", autouse=True)
def offline(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "fiddle-tunes"
    folder.mkdir()
    for name, data in waltzes(staves=1).items():
        (folder / name).write_bytes(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("contrafact.api.composing.secrets.randbelow", lambda _: 5)  # Drawn seeds.
        patch.setenv("CONTRAFACT_DATA", str(folder.parent))
        patch.setitem(
            BUILT_IN, folder.name, BUILT_IN[folder.name]._replace(suffixes=(".musicxml",))
        )
        yield


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A studio's folder with a piano style, which is chosen, and one take."""
    folder = tmp_path_factory.mktemp("prepared")
    with serving(studio_app(folder, 1)) as url, Client(url) as client:
        style = client.upload("style", "Waltzes", waltzes())["result"]["id"]
        template = {"collection": style, "piece": "waltz 1"}
        client.make("compose", style=style, template=template, seed=3, tempo=240)
        client.put("session", json={"settings": {"style": style}})
    return folder


@pytest.fixture
def start(browser, prepared, tmp_path):
    """Start a server, on a copy of the prepared folder or on none, and open its page."""
    with ExitStack() as stack:

        def start(device=DESKTOP, new=False):
            if not new:
                shutil.copytree(prepared, tmp_path / "studio")
            url = stack.enter_context(serving(studio_app(tmp_path / "studio", 1)))
            page = stack.enter_context(visiting(browser, url, device))
            if not new:
                showing(page, 1)
            return SimpleNamespace(page=page, client=stack.enter_context(Client(url)))

        yield start


def showing(page, take):
    expect(page.locator("#paper")).to_have_attribute("data-take", str(take))
    expect(page.get_by_role("alert")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def bar(page, number, score="#score"):
    return page.locator(f"{score} [data-number='{number}']")


def click_bar(page, number, **options):
    bar(page, number).locator(".cover").click(force=True, **options)


def cursor_reaches(page, number, score="#score"):
    """Bars last under a second, so this looks on every frame."""
    page.wait_for_function(
        "selector => document.querySelector(selector)",
        arg=f"{score} [data-number='{number}']:has(.playhead) .sounding",
    )


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def add_file(page, name, data, purpose):
    page.set_input_files("#file-picker", {"name": name, "mimeType": "text/xml", "buffer": data})
    page.get_by_role("dialog").get_by_role("button", name=purpose).click()


def test_a_long_take_plays_from_a_stretch_and_goes_on_with_the_whole_sound(start):
    page, held = start().page, []
    page.route("**/takes/2/file.wav", lambda route: held.append(route))
    slow = replace(lines_of("C4 D4 E4 F4 " * 60), tempo=120.0)
    add_file(page, "slow.musicxml", encode(slow, ".musicxml"), "Open it")
    showing(page, 2)
    page.evaluate(HEARING)
    click_bar(page, 9)
    cursor_reaches(page, 10)
    held[0].continue_()
    page.wait_for_function("() => heard.length === 2")
    (short, into_stretch), (whole, into_piece) = page.evaluate("heard")
    assert short < 30 and into_stretch == 0 and whole > 120 and into_piece >= 18
    expect(page.locator("#play")).to_have_attribute("aria-label", "Pause")


def test_one_click_composes_shows_and_plays_offline(start):
    page, requested = start(new=True).page, []
    page.on("request", lambda request: requested.append(request.url))
    press(page, "Compose and play")
    showing(page, 1)
    expect(page.locator("#credits")).to_contain_text("16 bars")
    expect(page.locator("#clock")).not_to_contain_text("0:00 /")
    expect(page.locator("#score .playhead")).to_have_count(1)
    expect(page.locator("[name=style]")).to_have_value("starter")
    assert all(url.startswith(page.url) for url in requested)


def test_learning_from_dropped_files_with_a_template_and_settings(start):
    page = start().page
    files = waltzes() | {"broken.mid": b"no"}
    page.evaluate(DROP, [(name, base64.b64encode(data).decode()) for name, data in files.items()])
    page.fill("#upload [name=name]", MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#style-about")).to_contain_text("Learned from 8 pieces")
    expect(page.locator("#messages")).to_contain_text("broken.mid")
    expect(page.locator("[name=style] :checked")).to_have_text(MARKUP)

    page.select_option("[name=template]", label="waltz 2 (3/4, 16 bars)")
    expect(page.locator("#template-form")).to_contain_text("C major · 3/4 · 16 bars")
    expect(page.locator("#template-form .sections span").first).to_have_text("A")
    press(page, "Show")
    expect(page.locator("#preview .measure")).to_have_count(16)
    page.keyboard.press("Escape")

    page.click("#more summary")
    page.select_option("[name=key]", "Eb major")
    page.select_option("[name=method]", "layers")
    for name, value in {"length": "8", "tempo": "90", "seed": "7", "voices": "3"}.items():
        page.fill(f"#settings [name={name}]", value)
    press(page, "Compose")
    expect(page.get_by_role("alert")).to_contain_text("has no “Voices”")
    page.fill("[name=voices]", "")
    press(page, "Compose")
    showing(page, 2)
    expect(page.locator("#credits")).to_have_text(
        "Take 2 · E♭ major · 3/4 · 8 bars · form of waltz 2 · layers, seed 7"
    )
    expect(page.locator("#clock")).to_contain_text("/ 0:16")
    expect(page.locator("img[src=x]")).to_have_count(0)


def test_playing_looping_sources_and_patterns(start):
    page = start().page
    click_bar(page, 9)
    cursor_reaches(page, 10)
    press(page, "Pause")
    paused = page.input_value("#timeline input")
    page.wait_for_timeout(400)
    assert page.input_value("#timeline input") == paused

    page.fill("#bars", "3-4")
    press(page, "Loop")
    press(page, "Play")
    for number in (4, 3, 4):
        cursor_reaches(page, number)

    expect(page.locator("#sources h2")).to_have_text("Where bar 3 came from")
    source = page.locator("#sources .entry").first
    name = source.get_attribute("title")
    source.click()
    expect(page.locator("#preview h2")).to_have_text(name)
    number = name.rpartition(" ")[2]
    expect(bar(page, number, "#preview").locator(".selected")).to_have_count(1)
    cursor_reaches(page, number, "#preview")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")
    page.keyboard.press("Escape")

    press(page, "Patterns")
    shared = page.locator("#legend li", has_text="in both").first
    colour = re.search("#\\w+", shared.locator("b").get_attribute("style"))[0]
    coloured = f".note[color='{colour}']"
    first, last = map(int, re.search(r"(\d+)[-–](\d+)", shared.inner_text()).groups())
    listed = (f"#score [data-number='{number}'] {coloured}" for number in range(first, last + 1))
    for notes in (f"#template-paper {coloured}", ", ".join(listed)):
        expect(page.locator(notes).first).to_be_visible()
    left, right = (page.locator(paper).bounding_box() for paper in ("#template-paper", "#paper"))
    assert (left["y"], left["x"] + left["width"] < right["x"]) == (right["y"], True)


def test_copying_and_faults_are_marked_on_the_score(start):
    page = start().page
    add_file(page, "copy.musicxml", musicxml(waltz(5), title=MARKUP), "Open it")
    showing(page, 2)
    expect(page.locator("#paper h1")).to_have_text(MARKUP)
    page.fill("#bars", "16")
    press(page, "Redo bar 16")
    showing(page, 3)
    page.click("#views [value=check]")
    expect(page.locator("#findings")).to_contain_text("Like waltz 5")
    expect(page.locator("#score")).to_contain_text("waltz 5, bar")

    fifths = lines_of("E5:2 G5 A5 G5 E5:4", "C5:2 C5 D5 B4 C5:4")
    add_file(page, "fifths.musicxml", encode(fifths, ".musicxml"), "Open it")
    showing(page, 4)
    expect(page.locator("#findings .entry")).to_contain_text("Parallel fifths")
    expect(page.locator("#score")).to_contain_text("parallel fifths")
    expect(page.locator("#badge")).to_have_text("1")


def test_locking_redoing_comparing_and_undoing(start):
    studio = start()
    page = studio.page
    bar(page, 7).locator(".cover").drag_to(bar(page, 12).locator(".cover"), force=True)
    expect(page.locator("#bars")).to_have_value("7-12")
    press(page, "Lock the selected bars")
    press(page, "Lock Lower staff")
    expect(page.locator("#locks")).to_contain_text("Locked: bars 7-12; Lower staff.")
    click_bar(page, 3)
    click_bar(page, 14, modifiers=["Shift"])
    expect(page.locator("#bars")).to_have_value("3-14")
    press(page, "3 ways")
    showing(page, 2)
    options = page.locator("#alternatives .segments button")
    expect(options).to_have_text(["Before", "Take 2", "Take 3", "Take 4"])
    options.nth(2).click()
    showing(page, 3)
    changed = studio.client.take(3)["changed"]
    assert set() < set(changed) <= {3, 4, 5, 6, 13, 14}
    assert {note[3] for note in studio.client.notes(3) ^ studio.client.notes(1)} == {"1"}
    expect(page.locator("#score .changed")).to_have_count(len(changed))
    press(page, "Keep this one")
    expect(page.locator("#alternatives")).to_be_hidden()
    press(page, "Undo")
    showing(page, 1)
    expect(page.locator("#undo")).to_be_disabled()
    press(page, "Redo")
    showing(page, 3)


def test_a_sketch_is_filled_harmonised_and_continued_on_a_tablet(start):
    studio = start(TABLET)
    page, bars = studio.page, waltz(96)[:8]
    bars[2:4] = [("r:3", "r:3")] * 2
    add_file(page, "sketch.musicxml", musicxml(bars, 1), "Open it")
    showing(page, 2)
    page.tap("#toggle-settings")
    page.select_option("[name=style]", "starter")
    page.tap("#toggle-settings")
    page.tap("#fill")
    showing(page, 3)
    assert studio.client.take(3)["changed"] == [3, 4]
    page.select_option("#rework-style", label="Waltzes")
    page.fill("#harmony-voices", "2")
    page.tap("#harmonise")
    showing(page, 4)
    expect(bar(page, 1).locator(".staff")).to_have_count(2)
    page.tap("#continue")
    showing(page, 5)
    expect(page.locator("#score .measure")).to_have_count(16)
    assert studio.client.notes(2) < studio.client.notes(4)
    page.tap("#pick")
    for number in (2, 4):
        bar(page, number).locator(".cover").tap(force=True)
    expect(page.locator("#redo-bars")).to_have_text("Redo bars 2, 4")


def test_the_keyboard_and_exporting(start, tmp_path):
    studio = start()
    page = studio.page
    page.focus("#score")
    for key in ("ArrowRight", "ArrowRight", "Shift+ArrowRight", "r"):
        page.keyboard.press(key)
    showing(page, 2)
    assert "--redo-bars 2-3" in studio.client.take(2)["command"]
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_attribute("aria-label", "Play")
    page.keyboard.press("Control+z")
    showing(page, 1)
    page.keyboard.press("Control+Shift+z")
    showing(page, 2)

    for name, sign in {
        "MusicXML": b"<?xml",
        "MIDI": b"MThd",
        "PDF": b"%PDF",
        "WAV": b"RIFF",
    }.items():
        press(page, "Export…")
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        download.value.save_as(saved := tmp_path / download.value.suggested_filename)
        assert saved.read_bytes().startswith(sign)
    assert len(cf.read(tmp_path / "take-2.musicxml").notes) == len(studio.client.notes(2))
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, "Export…")
    press(page, "Copy the command")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == studio.client.take(2)["command"]


def test_work_survives_a_reload_and_a_restart(browser, prepared, tmp_path):
    folder = shutil.copytree(prepared, tmp_path / "studio")

    def is_as_left(page):
        showing(page, 2)
        expect(page.locator("#locks")).to_contain_text("Locked: Upper staff.")
        expect(page.locator("[name=tempo]")).to_have_value("77")
        expect(page.locator("#undo")).to_be_enabled()

    with ExitStack() as first, ExitStack() as pages:
        url = first.enter_context(serving(studio_app(folder, 1)))
        page = pages.enter_context(visiting(browser, url))
        showing(page, 1)
        page.fill("[name=tempo]", "77")
        press(page, "Lock Upper staff")
        press(page, "Redo the rest")
        showing(page, 2)
        expect(page.locator("#badge")).not_to_be_empty()
        page.reload()
        is_as_left(page)
        first.close()
        press(page, "Compose")
        expect(page.get_by_role("alert")).to_contain_text("not answering")
        with serving(studio_app(folder, 1)) as url:
            page.goto(url)
            is_as_left(page)


def test_learning_shows_progress_leaves_the_page_usable_and_can_be_cancelled(start, monkeypatch):
    release, stopped = threading.Event(), threading.Event()

    def slow(style):
        try:
            for step in track(range(10), "Counting", 10):
                if step >= 4:
                    release.wait(60)
        except cf.ContrafactError:
            stopped.set()
            raise

    monkeypatch.setattr(actions, "make_ready", slow)
    page = start().page
    row = page.locator("#activity > div", has_text="Learning Waltzes: counting")
    expect(row.locator("progress")).to_have_attribute("value", "4")
    click_bar(page, 5)
    cursor_reaches(page, 6)
    row.get_by_role("button", name="Cancel").click()
    expect(row).to_have_count(0)
    release.set()
    assert stopped.wait(60)
    showing(page, 1)


def test_a_template_with_restarted_bar_numbers_offers_a_choice_of_numbering(start, monkeypatch):
    score = lines_of("C4:4 D4 E4 F4 G4 A4")
    score = replace(score, bars=score.bars.replace(number=[1, 2, 3, 1, 2, 3]))
    monkeypatch.setattr(actions.Shelf, "piece", lambda shelf, place: score)
    monkeypatch.setattr(type(score), "numbering_count", 2)
    page = start().page
    expect(page.get_by_label("In numbering")).to_be_hidden()
    page.locator("[name=template]").select_option(label="waltz 1 (3/4, 16 bars)")
    expect(page.get_by_role("alert")).to_contain_text("Bar 1 of the score is ambiguous")
    with page.expect_response(re.compile(r"/excerpt\?.*numbering=2")) as response:
        page.get_by_label("In numbering").fill("2")
        page.get_by_label("In numbering").blur()
    assert response.value.json()["bar_count"] == 3
