import json
import os
import socket
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import contrafact as cf
from contrafact.corpus import built_in, download
from contrafact.support.progress import collecting_notices

from helpers import DATA, needs_data, run

NAME = "mozart-sonatas"
STYLE = built_in.BUILT_IN[NAME]
SCORES = {
    "one.krn": b"**kern\n*M2/4\n=1\n4c\n4e\n==\n*-\n",
    "two.krn": b"**kern\n*M2/4\n=1\n4d\n4f\n==\n*-\n",
}


class MirrorHandler(BaseHTTPRequestHandler):
    """Serves `state.files`, after using up the failures in `state.failures[name]`."""

    def do_GET(self):
        state = self.server.state
        name = self.path.removeprefix(f"/{STYLE.source}/{STYLE.commit}/kern/")
        state.requests.append(name)
        body = state.files.get(name, b"")
        length = {"Content-Length": len(body)}
        failures = state.failures.get(name)
        match failures.pop(0) if failures else None:
            case None:
                self.send_reply(200 if name in state.files else 404, length, body)
            case int(status):
                self.send_reply(status, {})
            case (status, retry_after):
                self.send_reply(status, {"Retry-After": retry_after})
            case "disconnect":
                pass
            case "stall-headers":
                self.rfile.read()  # Returns when the client times out and disconnects.
            case "stall-body":
                self.send_reply(200, length, body[:10])
                self.rfile.read()
            case "truncate":
                self.send_reply(200, length, body[:10])
            case "truncate-without-length":
                self.send_reply(200, {}, body[:10])

    def send_reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(cache, tmp_path, monkeypatch):
    """Serve a style of two scores on loopback. Retry delays are recorded instead of slept."""
    state = SimpleNamespace(files=dict(SCORES), failures={}, requests=[], delays=[])
    clock = SimpleNamespace(
        sleep=lambda delay: delay and state.delays.append(delay), time=lambda: 0
    )
    monkeypatch.setattr("urllib3.util.retry.time", clock)
    monkeypatch.setattr(download, "time", clock)
    lines = [f"{sha256(data).hexdigest()}  {name}\n" for name, data in SCORES.items()]
    (tmp_path / f"{NAME}.txt").write_text("".join(lines))
    monkeypatch.setattr(built_in, "_CHECKSUMS", tmp_path)
    monkeypatch.delenv("CONTRAFACT_DATA")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), MirrorHandler) as server:
        server.state = state
        monkeypatch.setenv("CONTRAFACT_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        server.shutdown()


def test_a_style_is_downloaded_once_with_its_credit(mirror):
    assert not built_in.is_available_offline(NAME)
    first, second = run("styles", NAME, "--json"), run("styles", NAME, "--json")
    assert [piece["name"] for piece in json.loads(first.out)["pieces"]] == ["one", "two"]
    assert "Craig Stuart Sapp; CC BY-NC-SA 4.0" in first.err
    assert (second.out, mirror.requests) == (first.out, list(SCORES))
    assert built_in.is_available_offline(NAME)


@pytest.mark.parametrize(("served", "cause"), [(b"**kern\n4g\n*-\n", "checksum"), (None, "404")])
def test_a_bad_download_is_refused_and_the_next_try_goes_on(mirror, cache, served, cause):
    mirror.files = {"one.krn": SCORES["one.krn"]} | ({"two.krn": served} if served else {})
    with pytest.raises(cf.ContrafactError, match=rf"two\.krn: .*{cause}.*CONTRAFACT_DATA"):
        cf.learn(NAME)
    assert [path.name for path in cache.glob("downloads/*/*")] == ["one.krn"]
    mirror.files = SCORES
    mirror.requests.clear()
    assert len(cf.learn(NAME)) == 2
    assert mirror.requests == ["two.krn"]


def read_downloads():
    return {path.name: path.read_bytes() for path in built_in.built_in_files(NAME)}


@pytest.mark.parametrize(
    ("failures", "expected_delays"),
    [
        ([(429, "7")], [7]),
        ([(503, "Thu, 01 Jan 1970 00:00:30 GMT")], [30]),
        ([(429, "86400")], [120]),
        ([(429, "soon"), (429, "1.5")], [2]),
        ([429, 500, 502, 503, 504, 408], [2, 4, 8, 16, 32]),
        (["disconnect", "disconnect"], [2]),
        (["truncate", "truncate-without-length"], [1, 2]),
        ([(429, "3"), "truncate", (429, "5")], [3, 1, 5]),
    ],
    ids=str,
)
def test_transient_failures_are_retried_after_a_delay(mirror, failures, expected_delays):
    mirror.failures["two.krn"] = list(failures)
    assert read_downloads() == SCORES
    assert mirror.delays == expected_delays
    assert mirror.requests == ["one.krn"] + ["two.krn"] * (len(failures) + 1)


@pytest.mark.parametrize("failure", ["stall-headers", "stall-body"])
def test_a_stalled_response_times_out_and_is_retried(mirror, monkeypatch, failure):
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", 0.3)
    mirror.failures["one.krn"] = [failure]
    assert read_downloads() == SCORES
    assert mirror.requests[:2] == ["one.krn", "one.krn"]


def test_a_rate_limit_delay_is_reported(mirror):
    mirror.failures["one.krn"] = [(429, "7")]
    with collecting_notices() as notices:
        read_downloads()
    assert "The server returned HTTP 429. Retrying in 7 s." in notices


@pytest.mark.parametrize(
    ("failure", "request_count", "cause"),
    [
        ((429, "1"), 7, "HTTP 429"),
        (403, 1, "HTTP 403"),
        ("disconnect", 4, "connection failed"),
        ("truncate", 4, "truncated"),
    ],
)
def test_retries_are_bounded_and_a_rerun_resumes(mirror, failure, request_count, cause):
    mirror.failures["two.krn"] = [failure] * request_count
    result = run("styles", NAME)
    assert result.code != 0
    assert cause in result.err and "1 of 2 files are missing" in result.err
    assert read_downloads() == SCORES
    assert mirror.requests == ["one.krn"] + ["two.krn"] * (request_count + 1)


def test_an_unreachable_or_invalid_mirror_is_an_error(mirror, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        monkeypatch.setenv("CONTRAFACT_MIRROR", f"http://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(cf.ContrafactError, match="connection failed"):
            read_downloads()
    monkeypatch.setenv("CONTRAFACT_MIRROR", "no-scheme")
    with pytest.raises(cf.ContrafactError, match="URL is invalid"):
        read_downloads()
    assert mirror.delays == [2, 4]


def test_the_proxy_environment_variable_is_honoured(mirror, monkeypatch):
    address = os.environ["CONTRAFACT_MIRROR"]
    monkeypatch.setenv("http_proxy", address)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(cf.ContrafactError, match="HTTP 404"):
        read_downloads()
    assert mirror.requests[0].startswith(address)  # Only a proxy is sent the absolute URL.


def test_a_download_that_was_damaged_later_is_fetched_again(mirror, cache):
    before = cf.learn(NAME)
    next(cache.glob("downloads/*/one.krn")).write_bytes(SCORES["two.krn"])
    assert cf.learn(NAME).pieces == before.pieces


def test_a_local_folder_stands_in_for_the_download(mirror, tmp_path, monkeypatch):
    (tmp_path / NAME).mkdir()
    (tmp_path / NAME / "two.krn").write_bytes(SCORES["two.krn"])
    monkeypatch.setenv("CONTRAFACT_DATA", str(tmp_path))
    assert cf.read(f"{NAME}/two").notes.midi.tolist() == [62, 65]
    assert (cf.learn(NAME).credit, mirror.requests) == (STYLE.credit, [])


@needs_data
@pytest.mark.parametrize("name", [name for name, s in built_in.BUILT_IN.items() if s.commit])
def test_the_pinned_checksums_are_those_of_the_sources(name):
    files = (DATA / name).glob("*.krn")
    assert built_in._checksums(name) == {f.name: sha256(f.read_bytes()).hexdigest() for f in files}


def test_the_styles_from_music21_are_whole(chorales, palestrina):
    assert (len(chorales), {len(piece.parts) for piece in chorales.pieces}) == (365, {4})
    assert len(palestrina) == len(built_in.built_in_files("palestrina")) > 1300
    assert chorales.skipped == palestrina.skipped == ()
    assert chorales.in_voices
    assert palestrina.in_voices


def test_the_list_says_what_works_offline(cache, monkeypatch):
    monkeypatch.delenv("CONTRAFACT_DATA")
    listed = json.loads(run("styles", "--json").out)["styles"]
    offline = [style["name"] for style in listed if style["offline"]]
    assert offline == ["palestrina", "bach-chorales", "fiddle-tunes"]
    assert all(style["credit"] in run("styles").out for style in listed)
