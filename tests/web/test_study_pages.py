"""Each design in a browser, from consent to report."""

import csv
import json
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from studies import small_study

from contrafact.study.manifest import open_study
from contrafact.study.storage import read_sessions
from contrafact.web.study import study_app

from browser import PHONE, chromium, needs_browser, serving, visiting
from helpers import run

pytestmark = needs_browser

MARKUP = "<img src=x onerror=alert(1)> très «bien»"
FORMULA = '=HYPERLINK("x","y")'


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


def at(page, heading):
    expect(page.locator("h1")).to_have_text(heading)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def listen(page):
    for player in page.locator("main .player").all():
        expect(page.locator("main .primary")).to_be_disabled()
        player.get_by_role("button").click()
        expect(player).to_contain_text("Heard")


def choose(page, **values):
    for name, value in values.items():
        page.check(f"[name={name}][value='{value}']")


def go_on(page):
    page.click("main .primary")


def begin(page, folder):
    """From consent to the end of the examples."""
    at(page, "Tunes <b>&</b> tests")
    page.get_by_label("I have read this").check()
    go_on(page)
    at(page, "Sound check")
    study = open_study(folder)
    notes = study.sound_checks[read_sessions(folder, study)[-1][0].plan.pages[0].clips[0]]
    listen(page)
    choose(page, notes=2 + (notes - 1) % 4)
    go_on(page)
    expect(page.get_by_role("alert")).to_contain_text("not the number of notes")
    choose(page, notes=notes)
    go_on(page)
    at(page, "About you")
    expect(page.get_by_label("experts")).to_be_checked()
    go_on(page)
    at(page, "What you will do")
    listen(page)
    go_on(page)


def reported(folder):
    report = folder.parent / "report"
    result = run("study", "report", folder, "-o", report, "--json")
    with (report / "answers.csv").open(encoding="utf-8-sig", newline="") as file:
        return json.loads(result.out), list(csv.DictReader(file)), report / "report.html"


def test_rating_from_consent_to_report_through_a_reload_and_a_restart(browser, tmp_path, cleanup):
    folder = small_study(tmp_path, "cat")

    def rate(number):
        listen(page)
        choose(page, heard_before="no", judged="computer", style=number, pleasure=7)

    with serving(study_app(folder)) as url:
        page = cleanup.enter_context(visiting(browser, f"{url}?training=experts"))
        begin(page, folder)
        at(page, "Warm-up 1 of 1")
        rate(7)
        go_on(page)
        at(page, "The warm-up is over")
        page.get_by_role("button", name="Play Example 2").click()
        go_on(page)
        at(page, "Excerpt 1 of 5")
        rate(1)
        page.fill("[name=comment]", MARKUP)
        page.fill("[name=style_comment]", FORMULA)
        page.reload()
        at(page, "Excerpt 1 of 5")
        expect(page.locator("[name=comment]")).to_have_value(MARKUP)
        listen(page)
    go_on(page)
    expect(page.locator("#connection")).to_be_visible()
    with serving(study_app(folder), urlsplit(url).port):
        for number in range(2, 6):
            at(page, f"Excerpt {number} of 5")
            rate(number)
            go_on(page)
        at(page, "Thank you")
        code = page.locator(".code").inner_text()

    document, rows, report = reported(folder)
    assert [(row["position"], row["style"]) for row in rows] == [(n, n) for n in "12345"]
    assert all(float(row["seconds"]) > float(row["deciding_seconds"]) > 0 for row in rows)
    assert (rows[0]["comment"], rows[0]["style_comment"]) == (MARKUP, f"'{FORMULA}")
    assert [(each["code"], each["group"]) for each in document["listeners"]] == [(code, "experts")]
    with visiting(browser, report.as_uri()) as page:
        expect(page.locator("#comments td:last-child")).to_have_text([FORMULA, MARKUP])
        expect(page.locator("#anova")).to_contain_text("Too few answers")


def test_choosing_on_a_phone_from_consent_to_report_and_on_another_device(browser, tmp_path):
    folder = small_study(tmp_path, "original")

    def pick(page, number):
        at(page, f"Round {number} of 2")
        listen(page)
        choose(page, choice=number, confidence=number + 2, heard_before="yes")
        go_on(page)

    with serving(study_app(folder)) as url:
        with visiting(browser, f"{url}?training=experts", PHONE) as page:
            begin(page, folder)
            pick(page, 1)
            at(page, "Round 2 of 2")
            link = page.locator(".link").text_content()
        with visiting(browser, link, PHONE) as page:
            pick(page, 2)
            at(page, "Thank you")
            document, rows, _ = reported(folder)
            page.on("dialog", lambda dialog: dialog.accept())
            page.get_by_role("button", name="Withdraw").click()
            at(page, "You have withdrawn")
    for number, row in enumerate(rows, 1):
        assert row["stimulus"] == row["order"].split()[number]
        assert row["correct"] == str(int(row["chosen"] == "Masters"))
    assert [row["confidence"] for row in rows] == ["3", "4"]
    assert "at least 5 listeners" in document["too_few"]["identification"][0]
    assert not read_sessions(folder, open_study(folder))
