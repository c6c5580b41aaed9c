"""The guards and errors of the shared server, over a real socket on loopback."""

import httpx
import pytest
from fastapi import Request

from contrafact.support.errors import RequestError
from contrafact.web.application import create_app, mount_pages
from contrafact.web.server import listen

from browser import serving

LIMIT = 2048


def application(folder, **options):
    app = create_app("Test", max_body_bytes=LIMIT, **options)

    @app.post("/echo")
    async def echo(request: Request, times: int = 1):
        return {"bytes": times * len(await request.body()), "client": request.client}

    @app.get("/refuse")
    def refuse():
        raise RequestError("Choose another.")

    @app.get("/fail")
    def fail():
        raise KeyError("a secret")

    (folder / "pages").mkdir()
    (folder / "pages" / "index.html").write_text("<p>Welcome")
    (folder / "private.txt").write_text("private")
    mount_pages(app, folder / "pages")
    return app


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        serving(application(tmp_path_factory.mktemp("site"))) as url,
        httpx.Client(base_url=url, trust_env=False) as client,
    ):
        yield client


def test_pages_come_with_security_headers_and_nothing_outside_them_is_served(client):
    reply = client.get("/")
    assert reply.text == "<p>Welcome"
    assert "default-src 'self'" in reply.headers["content-security-policy"]
    assert "server" not in reply.headers
    assert client.get("/%2e%2e/private.txt").status_code == 404


def test_own_page_and_programs_are_served_and_routes_see_no_address(client):
    for headers in ({}, {"origin": str(client.base_url).rstrip("/")}, {"host": "localhost:1"}):
        reply = client.post("/echo", content=b"abc", headers=headers)
        assert reply.json() == {"bytes": 3, "client": None}


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "localhost.other.example"},
        {"host": "192.0.2.1"},
        {"host": "[oops"},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"},
    ],
)
def test_other_names_and_pages_are_refused(client, headers):
    assert client.post("/echo", headers=headers).status_code == 403


def test_another_site_may_link_but_not_embed(client):
    for use, status in (("document", 200), ("iframe", 403), ("audio", 403)):
        headers = {"sec-fetch-site": "cross-site", "sec-fetch-dest": use}
        assert client.get("/", headers=headers).status_code == status


def test_a_public_server_answers_to_numbers_and_its_given_names(tmp_path):
    with serving(application(tmp_path, names=["Study.example"], public=True)) as url:
        for host, status in (("192.0.2.1:80", 200), ("study.example", 200), ("x.example", 403)):
            assert httpx.get(url, headers={"host": host}, trust_env=False).status_code == status


def test_large_bodies_are_refused_whether_announced_or_not(client):
    assert client.post("/echo", content=bytes(LIMIT)).status_code == 200
    for content in (bytes(LIMIT + 1), iter([bytes(LIMIT), b"x"])):
        reply = client.post("/echo", content=content)
        assert (reply.status_code, "2 kB" in reply.json()["error"]) == (413, True)


def test_errors_are_plain_sentences(client):
    assert client.get("/refuse").json() == {"error": "Choose another."}
    assert client.post("/echo?times=x").json()["error"].startswith("query.times: ")
    reply = client.get("/fail")
    assert reply.status_code == 500
    assert "secret" not in reply.json()["error"]


def test_a_busy_or_impossible_port_is_explained():
    with listen(0) as taken, pytest.raises(RequestError, match=r"in use.*--port"):
        listen(taken.getsockname()[1])
    with pytest.raises(RequestError, match="not a port"):
        listen(70000)
