"""The studio's HTTP API, on a real server."""

import json
import multiprocessing
import re
import subprocess
import threading
from fractions import Fraction

import pytest
from studio import Client, musicxml, waltz, waltzes

import contrafact as cf
from contrafact.support.progress import track
from contrafact.web.studio import actions
from contrafact.web.studio.app import studio_app

from browser import serving
from helpers import ROOT, run

AWKWARD = "-it's $HOME; `x` <b>é"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("studio") / "Ann's $work"


@pytest.fixture(scope="module")
def client(folder):
    with serving(studio_app(folder, 1)) as url, Client(url) as client:
        yield client


@pytest.fixture(scope="module")
def style(client):
    return client.upload("style", "Waltzes", waltzes())["result"]["id"]


@pytest.fixture(scope="module")
def first_take(client, style):
    client.make("compose", style=style, length=4)


@pytest.fixture
def take(client, style):
    return client.make("compose", style=style, seed=3)


def in_bars(notes, bars, parts="12"):
    return {n for n in notes if Fraction(n[0]) // 3 + 1 in bars and n[3] in parts}


def sources(take, bars, layer=None):
    return [s for s in take["sources"] if s["bar"] in bars and layer in (None, s["layer"])]


def rework(client, take, **body):
    return client.make(f"takes/{take['number']}/rework", **{"seed": 1} | body)


def refusal(client, path, **body):
    job = client.finish(client.post(path, json=body))
    assert job["state"] == "failed"
    return job["error"]


def assert_command_remakes(client, take, tmp_path, monkeypatch):
    """A real shell splits the words, so the quoting is tested too."""
    monkeypatch.chdir(tmp_path)
    script = "contrafact() { printf '%s\\0' \"$@\"; echo; }\n" + take["command"]
    printed = subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True)
    lines = [line.split("\0")[:-1] for line in printed.stdout.splitlines()]
    assert lines == [words[1:] for words in take["commands"]]
    for words in lines:
        result = run(*words)
        assert result.code == 0, result.err
    own = client.get(f"takes/{take['number']}/file.musicxml").content
    assert (tmp_path / f"take-{take['number']}.musicxml").read_bytes() == own


def test_the_commands_remake_a_piece_reworked_three_times(client, style, tmp_path, monkeypatch):
    added = client.upload("score", "Mine", {f"{AWKWARD}.musicxml": musicxml(waltz(99))})["result"]
    template = {"collection": added["id"], "piece": added["pieces"][0]}
    assert template["piece"] == AWKWARD
    settings = {"key": "Eb major", "tempo": 100.5, "keep": ["harmony"], "adventure": 0, "seed": 2}
    take = client.make("compose", style=style, template=template, length=12, **settings)
    take = rework(client, take, redo={"bars": [5, 6, 9]})
    take = rework(client, take, redo={"parts": ["2"]})
    second = client.result(f"takes/{take['number']}/rework", extend=4, count=2)["takes"][1]
    take = client.take(second)
    assert [words[1] for words in take["commands"]] == ["compose", "fill", "fill", "fill"]
    assert_command_remakes(client, take, tmp_path, monkeypatch)


@pytest.mark.parametrize(
    "settings",
    [{}, {"form": "A4 A4' B4"}, {"length": 20, "loop": True}, {"method": "racchman", "length": 4}],
)
def test_the_command_remakes_a_new_piece(client, style, settings, tmp_path, monkeypatch):
    take = client.make("compose", style=style, seed=0, **settings)
    view = client.get(f"takes/{take['number']}/view").json()
    assert view["bar_count"] == settings.get("length", 12 if settings else 16)
    assert_command_remakes(client, take, tmp_path, monkeypatch)


def test_an_uploaded_tune_is_harmonised_and_kept(client, style, tmp_path, monkeypatch):
    added = client.upload("score", "Tune", {"tune.musicxml": musicxml(waltz(98), 1)})["result"]
    tune = client.post("takes", json={"collection": added["id"], "piece": "tune"}).json()
    assert "no style yet" in refusal(client, f"takes/{tune['number']}/rework", voices=2)
    take = rework(client, tune, style=style, voices=2)
    notes, given = client.notes(take["number"]), client.notes(tune["number"])
    assert in_bars(notes, range(17), "1") == given
    assert in_bars(notes, [1], "2")
    assert not sources(take, range(17), "melody")
    assert_command_remakes(client, take, tmp_path, monkeypatch)


def test_redone_bars_change_alone_and_the_rest_keep_their_sources(client, take):
    redone, others = [5, 6, 7, 8], [*range(1, 5), *range(9, 17)]
    new = rework(client, take, redo={"bars": redone})
    before, after = client.notes(take["number"]), client.notes(new["number"])
    assert in_bars(after, others) == in_bars(before, others)
    assert (
        new["changed"] == [b for b in redone if in_bars(after, [b]) != in_bars(before, [b])] != []
    )
    assert sources(new, others) == sources(take, others) != []
    assert sources(new, redone) != sources(take, redone)
    assert {source["bar"] for source in new["sources"]} == set(range(1, 17))


def test_locks_hold_and_are_inherited(client, take):
    locks, path = {"bars": [1, 2, 3, 4], "parts": ["1"]}, f"takes/{take['number']}"
    assert client.put(f"{path}/locks", json=locks).status_code == 204
    new = rework(client, take, redo={})
    before, after = client.notes(take["number"]), client.notes(new["number"])
    assert after != before
    assert in_bars(after, locks["bars"]) == in_bars(before, locks["bars"])
    assert in_bars(after, range(17), "1") == in_bars(before, range(17), "1")
    assert sources(new, range(17), "melody") == sources(take, range(17), "melody") != []
    assert new["locks"] == locks
    assert "All of that is locked" in refusal(client, f"{path}/rework", redo={"bars": [2]})
    assert "no bar 40" in client.put(f"{path}/locks", json={"bars": [40]}).json()["error"]


def test_repeats_are_not_redone_over_a_lock(client, style):
    added = client.upload("score", "A", {"a.musicxml": musicxml(waltz(97))})["result"]
    number = client.post("takes", json={"collection": added["id"], "piece": "a"}).json()["number"]
    body = {"style": style, "redo": {"bars": [1, 2, 3, 4]}, "redo_repeats": True, "seed": 1}
    assert 10 in client.make(f"takes/{number}/rework", **body)["changed"]
    client.put(f"takes/{number}/locks", json={"bars": [10]})
    assert "bar 10, which is locked" in refusal(client, f"takes/{number}/rework", **body)


def test_a_source_can_be_seen_and_heard(client, take):
    source = take["sources"][0]
    query = {"collection": source["style"], "piece": source["piece"], "length": 1}
    query["first_bar"] = source["source_bar"]
    view = client.get("excerpt/view", params=query).json()
    assert [bar["number"] for bar in view["bars"]] == [source["source_bar"]]
    assert client.get("excerpt/file.wav", params=query).content.startswith(b"RIFF")


def test_a_file_may_hold_only_some_bars(client, take):
    path = f"takes/{take['number']}/file.musicxml"
    assert client.get(path, params={"begin": 2, "stop": 5}).text.count("<measure ") == 3
    assert "must rise" in client.get(path, params={"begin": 5, "stop": 5}).json()["error"]


def test_the_synthesiser_gives_the_same_sound_recovers_and_ends(client, take, folder):
    path, others = f"takes/{take['number']}/file.wav", set(multiprocessing.active_children())
    with serving(studio_app(folder)) as url, Client(url) as second:
        assert second.get(path).content == client.get(path).content
        (synthesiser,) = set(multiprocessing.active_children()) - others
        synthesiser.kill()
        assert "Try again" in second.get(path).json()["error"]
        assert second.get(path).content == client.get(path).content
    assert set(multiprocessing.active_children()) <= others


def test_unreadable_files_are_skipped_by_name_and_alone_are_an_error(client):
    job = client.upload("style", "Mixed", waltzes(2) | {"bad.mid": b"no", "notes.txt": b"x"})
    assert job["result"]["pieces"] == ["waltz 1", "waltz 2"]
    assert [("bad.mid" in text, "notes.txt" in text) for text in job["notices"]] == [(1, 0), (0, 1)]
    assert "bad.mid" in client.upload("score", "Bad", {"bad.mid": b"no"})["error"]
    assert client.upload("style", "Bad", {"b.style": b"no"})["error"].startswith("b.style is not")


def test_a_saved_style_can_be_uploaded_and_removed(client, tmp_path):
    for name, data in waltzes(3).items():
        (tmp_path / name).write_bytes(data)
    cf.save_style(cf.learn(tmp_path), tmp_path / "three.style")
    files = {"three.style": (tmp_path / "three.style").read_bytes()}
    added = client.upload("style", "Three", files)["result"]["id"]
    assert len(client.result(f"shelf/{added}/learn")["pieces"]) == 3
    assert client.delete(f"shelf/{added}").status_code == 204
    assert added not in [style["id"] for style in client.get("studio").json()["styles"]]
    assert client.delete("shelf/palestrina").status_code == 400


def test_no_request_reads_or_writes_a_path(client, style, folder, tmp_path):
    (tmp_path / "secret.musicxml").write_bytes(musicxml(waltz(1)))
    for name in (str(tmp_path), f"../shelf/{style}"):
        assert "no style or score" in refusal(client, "compose", style=name)
        assert client.get("excerpt", params={"collection": name, "piece": "x"}).status_code == 404
    template = {"collection": style, "piece": str(tmp_path / "secret.musicxml")}
    assert "has no piece" in refusal(client, "compose", style=style, template=template)
    job = client.upload("score", "../up", {"../../out.musicxml": musicxml(waltz(1))})
    assert job["result"]["pieces"] == ["out"]
    assert list(folder.parent.iterdir()) == [folder]
    assert all(re.fullmatch(r"\w+-\w{12}\.style", p.name) for p in (folder / "shelf").iterdir())


def test_other_pages_and_large_uploads_are_refused(client, style, monkeypatch, tmp_path):
    for headers in ({"Origin": "http://elsewhere.invalid"}, {"Host": "elsewhere.invalid"}):
        assert client.post("compose", json={"style": style}, headers=headers).status_code == 403
    monkeypatch.setattr("contrafact.web.studio.app.MAX_FILE_BYTES", 2048)
    with serving(studio_app(tmp_path, 1)) as url, Client(url) as small:
        reply = small.post("shelf?kind=score&name=a", files={"files": ("a.mid", bytes(4096))})
    assert (reply.status_code, "limit of 2 kB" in reply.json()["error"]) == (413, True)


@pytest.mark.parametrize(
    ("request_line", "body", "status", "words"),
    [
        ("POST compose", {"style": "x", "sed": 1}, 422, "sed"),
        ("POST compose", {"style": "x", "count": 99}, 422, "count"),
        ("POST shelf?kind=style&name=a", None, 400, "files"),
        ("GET takes/9999", None, 404, "no take 9999"),
        (f"GET takes/{'9' * 400}/view", None, 404, "no take"),
        ("GET takes/1/file.exe", None, 404, "not a format"),
        ("GET takes/1/view?width=1", None, 400, "pixels wide"),
        ("GET jobs/none", None, 404, "Ask for it again"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_requests_are_explained(client, first_take, request_line, body, status, words):
    reply = client.request(*request_line.split(), json=body)
    assert (reply.status_code, words in reply.json()["error"]) == (status, True)


def test_cancelling_stops_the_work_and_keeps_no_take(client, style, monkeypatch):
    begun, cancelled, stopped, steps = threading.Event(), threading.Event(), threading.Event(), []

    def slow(*arguments, **options):
        try:
            for step in track(range(10), "Thinking", 10):
                steps.append(step)
                begun.set()
                cancelled.wait(60)
        finally:
            stopped.set()

    monkeypatch.setattr(actions, "compose_many", slow)
    takes = client.get("studio").json()["takes"]
    path = f"jobs/{client.post('compose', json={'style': style}).json()['id']}"
    assert begun.wait(60)
    assert client.get(path).json()["progress"][-1] == {"label": "Thinking", "done": 0, "total": 10}
    assert client.delete(path).json()["state"] == "cancelled"
    cancelled.set()
    assert stopped.wait(60)
    assert (steps, client.get(path).json()["state"]) == ([0], "cancelled")
    assert client.get("studio").json()["takes"] == takes


def test_a_removed_take_leaves_its_successor_whole_and_its_number_unused(client, style, take):
    new = rework(client, take, redo={"bars": [2]})
    client.delete(f"takes/{take['number']}")
    assert client.take(new["number"]) == new
    client.delete(f"takes/{new['number']}")
    assert client.make("compose", style=style)["number"] == new["number"] + 1


def test_a_damaged_take_is_reported_and_hides_no_other(client, style, take, folder):
    damaged = client.make("compose", style=style)["number"]
    record = folder / "takes" / str(damaged) / "take.json"
    record.write_bytes(record.read_bytes()[:50])
    with serving(studio_app(folder, 1)) as url, Client(url) as second:
        studio = second.get("studio").json()
        assert second.notes(take["number"]) == client.notes(take["number"])
    record.unlink()
    assert studio["takes"][0]["number"] == take["number"]
    assert studio["problems"] == [f"{record} is damaged. Restore it from a backup, or delete it."]


def test_the_command_refuses_a_folder_that_it_cannot_use(tmp_path):
    session = tmp_path / "studio-session.json"
    session.write_text(later := json.dumps({"format": 99}))
    assert "later contrafact" in run("studio", "--no-open", "--port", 0, "--folder", tmp_path).err
    assert session.read_text() == later
    assert "Cannot write" in run("studio", "--no-open", "--port", 0, "--folder", session).err


def test_the_command_serves_its_folder(tmp_path, monkeypatch):
    served = []

    def serve(app, listener):
        with listener, serving(app) as url, Client(url) as client:
            served.extend([listener.getsockname(), client.get("studio").json()["folder"]])

    monkeypatch.setattr("contrafact.web.server.serve", serve)
    result = run("studio", "--no-open", "--port", 0, "--jobs", 1, "--folder", tmp_path)
    assert result.out == f"http://127.0.0.1:{served[0][1]}/\n"
    assert (served[0][0], served[1]) == ("127.0.0.1", str(tmp_path))


def test_the_starter_style_is_learned_ahead_and_its_commands_work(tmp_path, monkeypatch):
    monkeypatch.setenv("CONTRAFACT_DATA", str(tmp_path))
    monkeypatch.setattr("contrafact.web.studio.shelf.is_available_offline", lambda _: False)
    with serving(studio_app(tmp_path / "studio", 1, warm=True)) as url, Client(url) as client:
        studio = client.get("studio").json()
        assert studio["default_style"] == "starter"
        assert studio["jobs"] or (tmp_path / "studio" / "shelf" / "starter.style").exists()
        assert len(client.result("shelf/starter/learn")["pieces"]) == 16
        take = client.make("compose", style="starter", seed=1)
        assert_command_remakes(client, take, tmp_path, monkeypatch)


def test_the_manual_lists_exactly_the_routes(tmp_path):
    def shape(path):
        return re.sub(r"\{\w+\}", "{}", path)

    paths = studio_app(tmp_path).openapi()["paths"]
    routes = {(verb.upper(), shape(path)) for path, verbs in paths.items() for verb in verbs}
    manual = (ROOT / "docs" / "http.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `([A-Z]+) (/api/[^`?]*)", manual, re.MULTILINE)
    assert {(verb, shape(path)) for verb, path in listed} == routes
