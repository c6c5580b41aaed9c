"""Small studies whose recordings last a moment, and a listener that speaks HTTP."""

import http.client
import json
import secrets
import time
from urllib.parse import urlsplit

import contrafact as cf
from contrafact.study.building import new_study

from helpers import lines_of

SECONDS = 0.4
SECRETS = ("Masters", "Amateurs", "Machine", "tune-")

_TUNES = [
    "C4:1 E4 G4 C5", "D4:1/2 E4 F4 G4 A4:2", "G4:3 F#4:1", "E5:1 C5 A4:1/2 B4 C5:1",
    "F4:1/4 G4 A4 Bb4 C5:1 A4 F4", "B4:2 E4", "A4:1 A4 E5 D5:1/2 C5", "C5:1/2 G4 E4 G4 C4:2",
    "Eb4:1 G4:3/2 Ab4:1/2 Bb4:1", "D5:1 B4:1/2 G4 D4:1 G4",
]  # fmt: skip
_COMMON = """
title = "Tunes <b>&</b> tests"
style = "tunes"
genre = "Folk tune"
seed = 1
contact = "the study's organiser"
examples = ["tune-0"]
warm_up = "tune-1"
group_by = "training"
sound = {length = 4, tempo = 600}
questions = [
    {name = "training", text = "Trained?", choices = ["experts", "others"], required = true},
    {name = "remarks", text = "Anything else?"},
]
"""
_SOURCES = {
    "cat": """sources = [
    {name = "Masters", category = "style", scores = ["tune-2", "tune-3"]},
    {name = "Amateurs", category = "human", scores = ["tune-4"]},
    {name = "Machine", category = "computer", scores = ["tune-5", "tune-6"]},
]""",
    "original": """sources = [
    {name = "Masters", category = "style", scores = ["tune-2", "tune-3"]},
    {name = "Amateurs", category = "human", scores = ["tune-4", "tune-7"]},
    {name = "Machine", category = "computer", scores = ["tune-5", "tune-6"]},
]""",
}


def small_recipe(folder, design):
    """Write ten one-bar tunes and a recipe that uses them, and return the recipe's path."""
    for index, tune in enumerate(_TUNES):
        cf.write(lines_of(tune), folder / "tunes" / f"tune-{index}.musicxml", force=True)
    path = folder / f"{design}.toml"
    path.write_text(f'design = "{design}"{_COMMON}{_SOURCES[design]}')
    return path


def small_study(folder, design):
    """Make a small study, and return its folder."""
    new_study(small_recipe(folder, design), folder / design)
    return folder / design


class SimulatedListener:
    """Goes through a study over HTTP. While the server is away it tries again, for `patience`."""

    def __init__(self, url, patience=0):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
        self.token, self.deadline = secrets.token_hex(16), time.monotonic() + patience
        self.replies, self.acknowledged, self.retries = [], {}, 0

    def ask(self, method, path, body=None):
        """The status and content of a reply."""
        data = None if body is None else json.dumps(body).encode()
        while True:
            try:
                headers = {"Authorization": f"Bearer {self.token}"}
                self.connection.request(method, f"/api/{path}", data, headers)
                reply = self.connection.getresponse()
                content = reply.read()
                break
            except OSError, http.client.HTTPException:
                self.connection.close()
                self.retries += 1
                if time.monotonic() > self.deadline:
                    raise
                time.sleep(0.5)
        self.replies.append((path, dict(reply.headers), content))
        is_json = "json" in reply.headers["content-type"]
        return reply.status, json.loads(content) if is_json else content

    def enrol(self):
        """Consent, and return the first page."""
        self.design = self.ask("GET", "study")[1]["design"]
        return self.ask("PUT", "listener?simulated=true")[1]

    def listen(self, view):
        """Fetch a page's recordings, and wait as long as they last."""
        for slot in range(view["clips"]):
            assert self.ask("GET", f"pages/{view['page']}/audio/{slot}")[0] == 200
        time.sleep(SECONDS * view["clips"] * (view["kind"] != "sound"))

    def answers(self, view):
        """Answers to a page, one of which is right. Comments say whose and which they are."""
        if view["kind"] == "sound":
            return [{"seconds": 1, "notes": count} for count in range(2, 6)]
        if view["kind"] == "background":
            return [{"seconds": 1, "background": {"training": "experts"}}]
        if view["kind"] in ("examples", "briefing"):
            return [{"seconds": 1}]
        own = {"judged": "style", "style": 1 + view["page"] % 7, "pleasure": 4}
        own = own if self.design == "cat" else {"choice": 1, "confidence": 3}
        timing = {"seconds": 2.5, "deciding_seconds": 1, "plays": 1}
        comment = f"simulated {self.token[:8]} {view['page']}"
        return [own | timing | {"heard_before": False, "comment": comment}]

    def advance(self, view, until="done"):
        """Listen and answer up to a kind of page, and return that page."""
        while view["kind"] != until:
            self.listen(view)
            for answer in self.answers(view):
                status, reply = self.ask("PUT", f"pages/{view['page']}/answer", answer)
                if status == 200:
                    break
            assert status == 200, reply
            self.acknowledged[view["page"]], view = answer, reply
        return view
