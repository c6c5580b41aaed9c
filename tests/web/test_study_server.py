"""What listeners can and cannot do over HTTP, and that their answers survive."""

import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest
from studies import SECRETS, SimulatedListener, small_study

from contrafact.study.answers import study_answers
from contrafact.study.manifest import audio_path, open_study
from contrafact.study.storage import read_sessions
from contrafact.web.server import listen
from contrafact.web.study import study_app

from browser import serving
from helpers import run

PATIENCE_SECONDS = 120


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    home = tmp_path_factory.mktemp("studies")
    return {design: small_study(home, design) for design in ("cat", "original")}


@pytest.fixture
def folder(made, tmp_path, request):
    return shutil.copytree(made[getattr(request, "param", "cat")], tmp_path / "study")


@pytest.fixture
def url(folder):
    with serving(study_app(folder)) as url:
        yield url


def sessions(folder):
    return read_sessions(folder, open_study(folder))


@pytest.mark.parametrize("folder", ["cat", "original"], indirect=True)
def test_nothing_fetched_tells_one_stimulus_from_another_but_its_sound(folder, url):
    study, listener = open_study(folder), SimulatedListener(url, PATIENCE_SECONDS)
    assert len(listener.advance(listener.enrol())["code"]) == 8
    files = {audio_path(folder, each.id).read_bytes(): each for each in study.in_role("main")}
    heard = [(headers, content) for _, headers, content in listener.replies if content in files]
    assert len(heard) == len(files) == len(study.in_role("main"))
    assert len({str(headers | {"date": ""}) for headers, _ in heard}) == 1
    assert len({len(content) for _, content in heard}) == 1
    assert not any(content.startswith(b"ID3") or content[-128:-125] == b"TAG" for content in files)
    hidden = [*SECRETS, *(f'"{each.id}"' for each in study.stimuli), "simulated "]
    for path, headers, content in listener.replies:
        assert not [word for word in hidden if word.encode() in content + str(headers).encode()], (
            path
        )
    for path in ("../study.json", "../answers.sqlite", "../audio/s01.mp3", "../openapi.json"):
        assert listener.ask("GET", path)[0] == 404


def test_only_the_current_pages_recordings_are_given_and_only_to_their_listener(url):
    listener = SimulatedListener(url)
    assert listener.ask("GET", "pages/0/audio/0")[0] == 401
    listener.enrol()
    assert listener.ask("GET", "pages/5/audio/0")[0] == 409
    assert listener.ask("GET", "pages/0/audio/-1")[0] == 404
    assert listener.ask("GET", "examples/0")[0] == 404
    assert listener.ask("PUT", "pages/4/answer", {"seconds": 1})[0] == 409


def test_the_real_warm_up_joins_the_examples_only_once_disclosed(url):
    listener = SimulatedListener(url)
    view = listener.advance(listener.enrol(), until="practice")
    assert (view["examples"], listener.ask("GET", "examples/1")[0]) == (1, 404)
    view = listener.advance(view, until="briefing")
    assert (view["disclosed"], listener.ask("GET", "examples/1")[0]) == (1, 200)


def test_an_answer_needs_listening_and_is_kept_once(folder, url):
    listener = SimulatedListener(url)
    view = listener.advance(listener.enrol(), until="practice")
    path, (answer,) = f"pages/{view['page']}/answer", listener.answers(view)
    assert listener.ask("PUT", path, answer) == (
        400,
        {"error": "Listen to the end before you answer."},
    )
    listener.listen(view)
    for fault in ({"style": 8}, {"style": "3"}, {"judged": "x"}, {"comment": "x" * 5001}, {"a": 1}):
        assert listener.ask("PUT", path, answer | fault)[0] == 400
    assert listener.ask("PUT", path, answer) == listener.ask("PUT", path, answer)
    assert listener.ask("PUT", path, answer | {"pleasure": 1})[0] == 409
    assert listener.enrol()["page"] == view["page"] + 1
    ((_, answers),) = sessions(folder)
    assert (len(answers), answers[-1]["pleasure"]) == (view["page"] + 1, 4)


def test_an_answer_sooner_than_the_recording_lasts_is_refused(folder):
    manifest = folder / "study.json"
    manifest.write_text(manifest.read_text().replace('"seconds": 0.4', '"seconds": 600'))
    with serving(study_app(folder)) as url:
        listener = SimulatedListener(url)
        view = listener.advance(listener.enrol(), until="examples")
        listener.listen(view)
        assert listener.ask("PUT", f"pages/{view['page']}/answer", {"seconds": 601})[0] == 400


def test_no_identifier_is_stored_and_withdrawing_erases_the_answers(folder, url):
    listener = SimulatedListener(url)
    listener.advance(listener.enrol(), until="briefing")
    stored = (folder / "answers.sqlite").read_bytes()
    assert b"simulated " + listener.token[:8].encode() in stored
    assert listener.token.encode() not in stored
    assert b"127.0.0.1" not in stored
    assert listener.ask("DELETE", "listener")[0] == 200
    assert listener.ask("GET", "page")[0] == 401
    assert not any(listener.token[:8].encode() in f.read_bytes() for f in folder.glob("answers*"))


def test_a_study_with_listeners_is_never_replaced(made, folder, url):
    SimulatedListener(url).enrol()
    result = run("study", "new", made["cat"].with_suffix(".toml"), "-o", folder, "--force")
    assert (result.code, "never replaced" in result.err) == (1, True)
    assert len(sessions(folder)) == 1


def test_serving_explains_a_busy_port_and_a_missing_recording(folder):
    with listen(0) as taken:
        command = "study", "serve", folder, "--port", taken.getsockname()[1]
        assert "is in use" in run(*command).err
        audio_path(folder, "s02").unlink()
        assert "s02.mp3 is missing" in run(*command).err


@contextmanager
def server_process(folder, port=0):
    """`study serve` in a process of its own, which is killed without warning at the end."""
    command = [sys.executable, "-m", "contrafact", "study", "serve", folder, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def test_100_simulated_listeners_lose_and_double_nothing_when_the_server_is_killed(folder):
    def stored():
        found = {}
        for listener, answers in sessions(folder):
            for page, answer in enumerate(answers):
                if "comment" in answer:
                    assert found.setdefault(answer["comment"], (listener.number, page)) == (
                        listener.number,
                        page,
                    )
        return found

    def acknowledged():
        answers = [answer for each in crowd for answer in list(each.acknowledged.values())]
        return {answer["comment"] for answer in answers if "comment" in answer}

    with ThreadPoolExecutor(100) as pool:
        with server_process(folder) as url:
            assert urlsplit(url).hostname == "127.0.0.1"
            crowd = [SimulatedListener(url, PATIENCE_SECONDS) for _ in range(100)]
            jobs = [pool.submit(lambda each: each.advance(each.enrol()), each) for each in crowd]
            while len(acknowledged()) < 250 and not all(job.done() for job in jobs):
                time.sleep(0.02)
        midway = acknowledged()
        assert 250 <= len(midway) < 600
        assert midway <= stored().keys()
        with server_process(folder, urlsplit(url).port):
            codes = {job.result()["code"] for job in jobs}
    assert len(codes) == len(sessions(folder)) == 100
    assert acknowledged() == stored().keys()
    assert len(stored()) == 600
    assert sum(each.retries for each in crowd) > 0
    with closing(sqlite3.connect(folder / "answers.sqlite")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    answers = study_answers(folder)
    assert answers.simulated
    assert answers.rows.groupby("stimulus").size().tolist() == [100] * 5
    assert answers.rows.groupby("listener")["stimulus"].sum().nunique() > 40
    assert sorted(answers.rows["question_order"].value_counts()) == [165, 165, 170]
