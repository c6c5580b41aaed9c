"""The studio in Chromium, from a click to the frame that shows its result."""

import atexit
import itertools
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import contrafact as cf

from harness import SERVERS, Work, case, long_score, score_folder, top_staff

_STYLE = "chopin-mazurkas"
_SERVE = [sys.executable, "-m", "contrafact", "studio", "--no-open", "--port=0", "--folder=studio"]
_OPEN = "#upload [value=sketch]"
#: Clicks, then waits until a frame has been drawn in which `until` finds something.
_CLICK = """async ([target, until]) => {
  document.querySelector(target).dispatchEvent(new MouseEvent("click", { bubbles: true }));
  const frame = () => new Promise(requestAnimationFrame);
  const deadline = performance.now() + 120_000;
  do {
    await frame();
    if (performance.now() > deadline) throw new Error(`${until} never appeared`);
    const error = document.querySelector("[role=alert]");
    if (error) throw new Error(error.textContent);
  } while (!document.querySelector(until));
  await frame();
}"""


def _page(style: str = _STYLE) -> Any:
    """The page of a studio that runs in its own process, once it has learned a style."""
    sys.path.append(str(Path(__file__).parents[2] / "tests"))
    from browser import chromium, visiting

    stack = ExitStack()
    atexit.register(stack.close)
    server = stack.enter_context(subprocess.Popen(_SERVE, stdout=subprocess.PIPE, text=True))
    SERVERS.append(server.pid)
    stack.callback(server.send_signal, signal.SIGINT)
    page = stack.enter_context(visiting(stack.enter_context(chromium()), server.stdout.readline()))
    page.set_default_timeout(120_000)
    page.select_option("[name=style]", style)
    page.wait_for_selector("#style-about:has-text('Learned')")
    page.click("#more summary")
    return page


def _making(page: Any, button: str, first: int = 1) -> Work:
    takes = itertools.count(first)
    return lambda: page.evaluate(_CLICK, [button, f"#paper[data-take='{next(takes)}']"])


def _offer(page: Any, score: cf.Score) -> None:
    """Pick a file, and stop at the question of what to do with it."""
    cf.write(score, "piece.musicxml")
    page.set_input_files("#file-picker", "piece.musicxml")
    page.wait_for_selector(_OPEN)


def _with_piece(bars: int) -> Any:
    page = _page()
    if bars > 16:
        _offer(page, long_score(_STYLE, bars))
        page.click(_OPEN)
    else:
        page.fill("[name=seed]", "1")
        page.click("#compose")
    page.wait_for_selector("#paper[data-take='1']")
    return page


def _selecting(page: Any) -> Work:
    bars = itertools.cycle([3, 9, 6, 12])

    def work() -> None:
        bar = f"#score [data-number='{next(bars)}']"
        page.evaluate(_CLICK, [bar, f"{bar} .selected"])

    return work


@case("Compose 16 bars, click to score", "studio", guide_seconds=1, repeats=9)
def compose() -> Work:
    return _making(_page(), "#compose")


@case("Compose 16 bars of a chorale, click to score", "studio", guide_seconds=1, repeats=9)
def compose_chorale() -> Work:
    return _making(_page("bach-chorales"), "#compose")


@case("Compose 250 bars, click to score", "studio", large=True, repeats=2)
def compose_long() -> Work:
    page = _page()
    page.fill("[name=length]", "250")
    return _making(page, "#compose")


@case("Redo four bars of 16, click to score", "studio", guide_seconds=0.7, repeats=9)
def redo() -> Work:
    page = _with_piece(16)
    page.fill("#bars", "5-8")
    return _making(page, "#redo-bars", first=2)


@case("Redo four bars of 250, click to score", "studio", large=True, repeats=3)
def redo_in_long() -> Work:
    page = _with_piece(250)
    page.fill("#bars", "5-8")
    return _making(page, "#redo-bars", first=2)


@case("Continue 16 bars for 8, click to score", "studio")
def extend() -> Work:
    return _making(_with_piece(16), "#continue", first=2)


@case("Harmonise a chorale melody of 21 bars, click to score", "studio", repeats=0)
def harmonise() -> Work:
    page = _page("bach-chorales")
    _offer(page, top_staff(cf.read("bach-chorales/bwv269")))
    _making(page, _OPEN)()
    return _making(page, "#harmonise", first=2)


def open_piece(bars: int) -> Work:
    page = _page()
    _offer(page, long_score(_STYLE, bars))
    return _making(page, _OPEN)


def show_patterns(bars: int) -> Work:
    page = _with_piece(bars)
    return lambda: page.evaluate(_CLICK, ["#views [value=patterns]", "#legend li"])


def play(bars: int) -> Work:
    page = _page()
    _offer(page, long_score(_STYLE, bars))
    _making(page, _OPEN)()

    def work() -> None:
        page.click("#play")
        page.wait_for_selector("#clock:has-text('0:01 /')")

    return work


def export(bars: int) -> Work:
    page = _with_piece(bars)

    def work() -> None:
        page.click("#export")
        with page.expect_download() as download:
            page.click("#exporting [value=pdf]")
        download.value.path()

    return work


def learn(files: int) -> Work:
    paths = sorted(score_folder(files).iterdir())
    page = _page("starter")
    page.set_input_files("#file-picker", paths)

    def work() -> None:
        page.click("#upload [value=style]")
        page.wait_for_selector(f"#style-about:has-text('Learned from {files} pieces')")

    return work


for bars, files, large in ((16, 12, False), (250, 120, True)):
    once = partial(case, interface="studio", large=large, repeats=0)
    once(f"Open {bars} bars, click to score")(partial(open_piece, bars))
    once(f"Show the patterns of {bars} bars")(partial(show_patterns, bars))
    once(f"Play the first second of {bars} bars")(partial(play, bars))
    once(f"Export {bars} bars as PDF")(partial(export, bars))
    once(f"Learn {files} MusicXML files", cold=True)(partial(learn, files))


@case("Select a bar of 250 while they play", "studio", guide_seconds=0.1, repeats=20)
def select_in_long() -> Work:
    page = _with_piece(250)
    page.click("#play")
    page.wait_for_selector("#clock:has-text('0:01 /')")
    return _selecting(page)


@case("Select a bar while Palestrina is learned", "studio", guide_seconds=0.1, repeats=20)
def select_while_learning() -> Work:
    os.environ["CONTRAFACT_CACHE"] = str(Path("cache").resolve())  # So that there is work to do.
    page = _with_piece(16)
    page.select_option("[name=style]", "palestrina")
    page.wait_for_selector("#activity :text('Learning palestrina')")
    select = _selecting(page)

    def work() -> None:
        select()
        assert "Learning" in page.inner_text("#activity")

    return work


@case("Start the studio and a browser, learn the first style and compose", "studio", cold=True)
def first_visit() -> Work:
    os.environ["CONTRAFACT_DATA"] = ""  # As a new user has it, with nothing downloaded.
    return lambda: _making(_page("starter"), "#compose")()
